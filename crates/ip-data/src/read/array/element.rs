//! The types of an array's values.

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Class {
    Boolean,
    Unsigned,
    Signed,
    Float,
    /// Text of one byte a character, and of four, padded with zeros.
    Bytes,
    Unicode,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Element {
    pub class: Class,
    /// In bytes.
    pub size: usize,
    pub big_endian: bool,
}

impl Element {
    pub const BYTE: Self = Self {
        class: Class::Unsigned,
        size: 1,
        big_endian: false,
    };

    pub fn is_text(self) -> bool {
        matches!(self.class, Class::Bytes | Class::Unicode)
    }

    /// Whether every number of this type is exact as an `f32`.
    pub fn fits_single(self) -> bool {
        match self.class {
            Class::Float => self.size <= size_of::<f32>(),
            _ => self.size <= size_of::<u16>(),
        }
    }

    fn bits(self, bytes: &[u8]) -> u64 {
        let shift_in = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
        if self.big_endian {
            bytes.iter().fold(0, shift_in)
        } else {
            bytes.iter().rfold(0, shift_in)
        }
    }

    fn signed(self, bits: u64) -> i64 {
        let spare = 64 - 8 * self.size as u32;
        (bits << spare) as i64 >> spare
    }

    /// Appends the numbers in `bytes`, with every NaN the same.
    pub fn push_numbers(self, bytes: &[u8], out: &mut Vec<f64>) {
        fn each<const N: usize>(
            element: Element,
            bytes: &[u8],
            out: &mut Vec<f64>,
            number: impl Fn(u64) -> f64,
        ) {
            let numbers = bytes
                .as_chunks::<N>()
                .0
                .iter()
                .map(|bytes| number(element.bits(bytes)));
            out.extend(numbers.map(|number| if number.is_nan() { f64::NAN } else { number }));
        }
        let integer = |bits: u64| {
            if self.class == Class::Signed {
                self.signed(bits) as f64
            } else {
                bits as f64
            }
        };
        match (self.class, self.size) {
            (Class::Float, 2) => each::<2>(self, bytes, out, |bits| {
                half::f16::from_bits(bits as u16).to_f64()
            }),
            (Class::Float, 4) => {
                each::<4>(self, bytes, out, |bits| f32::from_bits(bits as u32).into())
            }
            (Class::Float, _) => each::<8>(self, bytes, out, f64::from_bits),
            (_, 1) => each::<1>(self, bytes, out, integer),
            (_, 2) => each::<2>(self, bytes, out, integer),
            (_, 4) => each::<4>(self, bytes, out, integer),
            _ => each::<8>(self, bytes, out, integer),
        }
    }

    /// One value as text.
    pub fn text(self, bytes: &[u8]) -> String {
        let text = match self.class {
            Class::Bytes => String::from_utf8_lossy(bytes).into_owned(),
            Class::Unicode => bytes
                .chunks(4)
                .map(|code| char::from_u32(self.bits(code) as u32).unwrap_or('\u{FFFD}'))
                .collect(),
            // A double would round the longest.
            Class::Signed => self.signed(self.bits(bytes)).to_string(),
            Class::Unsigned => self.bits(bytes).to_string(),
            _ => {
                let mut number = Vec::new();
                self.push_numbers(bytes, &mut number);
                (number[0] + 0.0).to_string()
            }
        };
        text.trim_end_matches('\0').trim().into()
    }
}

use ndarray::{Array2, ArrayBase, ArrayView1, Data, Ix2};

/// The bytes that a processor fetches from memory at once.
const CACHE_LINE: usize = 64;

/// Rows of numbers that a model reads a few at a time, so that a set is never copied whole.
pub trait Inputs: Sync {
    /// The number of rows.
    fn row_count(&self) -> usize;

    /// The number of values in each row.
    fn width(&self) -> usize;

    /// Writes one row into `out`, which is [`Inputs::width`] long.
    fn read_row(&self, row: usize, out: &mut [f32]);

    /// How many categories a column has, if its values are indices of categories. Networks do not
    /// ask.
    fn categories(&self, _column: usize) -> Option<usize> {
        None
    }

    /// The group of a row, if the rows have groups. In training, a posterior hides a row from the
    /// other rows of its group.
    fn group(&self, _row: usize) -> Option<u32> {
        None
    }

    /// Says that these rows are about to be read, in case they can be fetched faster together.
    fn prefetch(&self, _rows: &[usize]) {}

    /// [`Inputs::read_row`] in double precision, for sources that have it.
    fn read_row_f64(&self, row: usize, out: &mut [f64]) {
        let mut single = vec![0.0; out.len()];
        self.read_row(row, &mut single);
        convert(ArrayView1::from(&single), out, f64::from);
    }
}

#[inline(always)]
fn convert<T: Copy, U>(row: ArrayView1<T>, out: &mut [U], to: impl Fn(T) -> U) {
    match row.as_slice() {
        Some(row) => out
            .iter_mut()
            .zip(row)
            .for_each(|(out, &value)| *out = to(value)),
        None => out
            .iter_mut()
            .zip(row)
            .for_each(|(out, &value)| *out = to(value)),
    }
}

/// Rounds to single precision, keeping finite values finite.
pub fn narrow(value: f64) -> f32 {
    if value.is_finite() {
        (value as f32).clamp(f32::MIN, f32::MAX)
    } else {
        value as f32
    }
}

macro_rules! array_inputs {
    ($element:ty, $to_single:expr) => {
        impl<S: Data<Elem = $element> + Sync> Inputs for ArrayBase<S, Ix2, $element> {
            fn row_count(&self) -> usize {
                self.nrows()
            }

            fn width(&self) -> usize {
                self.ncols()
            }

            fn read_row(&self, row: usize, out: &mut [f32]) {
                convert(self.row(row), out, $to_single);
            }

            fn read_row_f64(&self, row: usize, out: &mut [f64]) {
                convert(self.row(row), out, f64::from);
            }
        }
    };
}

array_inputs!(f32, std::convert::identity);
array_inputs!(f64, narrow);

macro_rules! pointer_inputs {
    ($pointer:ty $(, $bound:ident)?) => {
        impl<T: Inputs $(+ $bound)? + ?Sized> Inputs for $pointer {
            fn row_count(&self) -> usize {
                T::row_count(self)
            }

            fn width(&self) -> usize {
                T::width(self)
            }

            fn read_row(&self, row: usize, out: &mut [f32]) {
                T::read_row(self, row, out);
            }

            fn categories(&self, column: usize) -> Option<usize> {
                T::categories(self, column)
            }

            fn group(&self, row: usize) -> Option<u32> {
                T::group(self, row)
            }

            fn prefetch(&self, rows: &[usize]) {
                T::prefetch(self, rows);
            }

            fn read_row_f64(&self, row: usize, out: &mut [f64]) {
                T::read_row_f64(self, row, out);
            }
        }
    };
}

pointer_inputs!(&T);
pointer_inputs!(Box<T>);
pointer_inputs!(std::sync::Arc<T>, Send);

/// Images of one byte a pixel, one image a row, read as values from 0 to 1.
#[derive(Debug, Clone, PartialEq)]
pub struct Pixels(pub Array2<u8>);

impl Inputs for Pixels {
    fn prefetch(&self, rows: &[usize]) {
        // One byte of each cache line, in loads that the processor can overlap.
        let touch = |&row: &usize| {
            let pixels = self.0.row(row).to_slice().unwrap_or_default();
            pixels
                .chunks(CACHE_LINE)
                .fold(0, |bits, line| bits ^ line[0])
        };
        std::hint::black_box(rows.iter().map(touch).fold(0, |bits, row| bits ^ row));
    }

    fn row_count(&self) -> usize {
        self.0.nrows()
    }

    fn width(&self) -> usize {
        self.0.ncols()
    }

    fn read_row(&self, row: usize, out: &mut [f32]) {
        let level = |pixel| f32::from(pixel) * (1.0 / 255.0);
        crate::dispatch!(|_simd| convert(self.0.row(row), out, level));
    }

    fn read_row_f64(&self, row: usize, out: &mut [f64]) {
        let level = |pixel| f64::from(pixel) * (1.0 / 255.0);
        crate::dispatch!(|_simd| convert(self.0.row(row), out, level));
    }
}

/// Chosen rows of other inputs, in the order given.
#[derive(Clone, Copy)]
pub struct Selection<'a> {
    /// Where the rows come from.
    pub inputs: &'a dyn Inputs,
    /// Their indices there.
    pub rows: &'a [usize],
}

impl Inputs for Selection<'_> {
    fn row_count(&self) -> usize {
        self.rows.len()
    }

    fn width(&self) -> usize {
        self.inputs.width()
    }

    fn categories(&self, column: usize) -> Option<usize> {
        self.inputs.categories(column)
    }

    fn group(&self, row: usize) -> Option<u32> {
        self.inputs.group(self.rows[row])
    }

    fn prefetch(&self, rows: &[usize]) {
        let source_rows = Vec::from_iter(rows.iter().map(|&row| self.rows[row]));
        self.inputs.prefetch(&source_rows);
    }

    fn read_row(&self, row: usize, out: &mut [f32]) {
        self.inputs.read_row(self.rows[row], out);
    }

    fn read_row_f64(&self, row: usize, out: &mut [f64]) {
        self.inputs.read_row_f64(self.rows[row], out);
    }
}

//! Cells as numbers.

/// Whether a cell is a number, with either decimal mark.
pub(super) fn is_number(cell: &str) -> bool {
    cell.replacen(',', ".", 1)
        .replacen('−', "-", 1)
        .parse()
        .is_ok_and(f64::is_finite)
}

/// The number of up to four digits that `text` starts with, and its length, if `separator` follows.
/// One with a leading zero may be a code, and is left for the general path.
/// All lengths take the same steps, since they cannot be predicted.
#[inline(always)]
pub(super) fn short_integer(text: &[u8], separator: u8) -> Option<(u32, usize)> {
    let bytes: &[u8; 5] = text.first_chunk()?;
    let digits = u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]) ^ 0x3030_3030;
    let length =
        ((digits | digits.wrapping_add(0x0606_0606)) & 0xF0F0_F0F0).trailing_zeros() as usize / 8;
    let is_padded = (bytes[0] == b'0') & (length > 1);
    ((length > 0) & !is_padded && bytes[length] == separator).then(|| {
        let pairs = (digits << (32 - 8 * length)).wrapping_mul(10 << 8 | 1) >> 8 & 0x00FF_00FF;
        (pairs.wrapping_mul(100 << 16 | 1) >> 16, length)
    })
}

/// A finite number with a decimal point or none.
#[inline(always)]
pub(super) fn plain_number(cell: &[u8]) -> Option<f64> {
    fast_float2::parse(cell)
        .ok()
        .filter(|value: &f64| value.is_finite())
}

/// A finite number with a decimal comma.
pub(super) fn comma_number(cell: &[u8]) -> Option<f64> {
    let mut buffer = [0; 64];
    let copy = buffer.get_mut(..cell.len())?;
    copy.copy_from_slice(cell);
    copy[memchr::memchr(b',', cell)?] = b'.';
    plain_number(copy)
}

/// A quick test that every cell of [`is_digit_code`](crate::read::cells::is_digit_code) passes.
#[inline(always)]
pub(super) fn may_be_digit_code(cell: &[u8], value: f64) -> bool {
    let is_padded = cell
        .first_chunk()
        .is_some_and(|[first, second]| (*first == b'0') & second.is_ascii_digit());
    is_padded | (value >= 1e15)
}

/// The natural logarithm of a probability, even one that is too small for a double.
pub(super) fn log_probability(cell: &str, value: f64) -> Option<f64> {
    match cell.split_once(['e', 'E']).filter(|_| !value.is_normal()) {
        _ if value < 0.0 => None,
        Some((digits, decades)) => Some(
            digits.replacen(',', ".", 1).parse::<f64>().ok()?.abs().ln()
                + decades.parse::<f64>().ok()? * std::f64::consts::LN_10,
        ),
        None => Some(value.abs().ln()),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn short_integers_read_as_the_standard_library_reads_them() {
        let odd = [
            "", "-7", "1.5", "1e2", "12/3", "1:", ":1", "007", " 1", "é", "123a",
        ]
        .map(String::from);
        for cell in (0..12_000).map(|number| number.to_string()).chain(odd) {
            let expected = cell
                .parse::<u16>()
                .ok()
                .filter(|&number| number < 10_000 && number.to_string() == cell)
                .map(|number| (number.into(), cell.len()));
            assert_eq!(
                super::short_integer(format!("{cell},9876").as_bytes(), b','),
                expected,
                "{cell}"
            );
        }
    }
}

//! Cells as numbers.

/// Whether a cell is a number, with either decimal mark.
pub(crate) fn is_number(cell: &str) -> bool {
    cell.replacen(',', ".", 1)
        .replacen('−', "-", 1)
        .parse()
        .is_ok_and(f64::is_finite)
}

/// A finite number with a decimal point or none.
#[inline(always)]
pub(crate) fn plain_number(cell: &[u8]) -> Option<f64> {
    fast_float2::parse(cell)
        .ok()
        .filter(|value: &f64| value.is_finite())
}

/// A finite number with a decimal comma.
pub(crate) fn comma_number(cell: &[u8]) -> Option<f64> {
    let mut buffer = [0; 64];
    let copy = buffer.get_mut(..cell.len())?;
    copy.copy_from_slice(cell);
    copy[memchr::memchr(b',', cell)?] = b'.';
    plain_number(copy)
}

/// A quick test that every cell of [`is_digit_code`](crate::cells::digits::is_digit_code) passes.
#[inline(always)]
pub(crate) fn may_be_digit_code(cell: &[u8], value: f64) -> bool {
    let is_padded = cell
        .first_chunk()
        .is_some_and(|[first, second]| (*first == b'0') & second.is_ascii_digit());
    is_padded | (value >= 1e15)
}

/// The natural logarithm of a probability, even one that is too small for a double.
pub(crate) fn log_probability(cell: &str, value: f64) -> Option<f64> {
    if value < 0.0 {
        return None;
    }
    if !value.is_normal()
        && let Some((mantissa, exponent)) = cell.split_once(['e', 'E'])
    {
        let mantissa: f64 = mantissa.replacen(',', ".", 1).parse().ok()?;
        let exponent: f64 = exponent.parse().ok()?;
        return Some(mantissa.abs().ln() + exponent * std::f64::consts::LN_10);
    }
    Some(value.abs().ln())
}

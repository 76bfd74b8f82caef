//! Text that is made of digits alone.

/// Whole numbers with more digits may share a double.
pub(crate) const EXACT_DIGITS: usize = 15;

/// Whether text is one or more digits, and nothing else.
pub(crate) fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether text is a whole number that a double would respell: `007`, or one of 16 digits or more.
pub(crate) fn is_digit_code(text: &str) -> bool {
    is_digits(text) && (text.len() > EXACT_DIGITS || (text.len() > 1 && text.starts_with('0')))
}

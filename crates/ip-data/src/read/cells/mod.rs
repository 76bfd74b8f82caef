//! What the text of one cell means.

pub(super) mod clock;
pub(super) mod dates;

/// Whether text is one or more digits, and nothing else.
pub(crate) fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

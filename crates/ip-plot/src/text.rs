//! Making any text safe to put in SVG or HTML.

/// The text with a space for each character that XML cannot hold, even escaped.
pub(crate) fn printable(text: &str) -> String {
    let is_forbidden = |letter: char| match letter {
        '\n' => false,
        '\u{FFFE}' | '\u{FFFF}' => true,
        _ => letter.is_control(),
    };
    text.replace(is_forbidden, " ")
}

/// Text for an element or a quoted attribute.
pub(crate) fn escaped(text: &str) -> String {
    html_escape::encode_double_quoted_attribute(&printable(text)).into()
}

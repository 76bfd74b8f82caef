//! Users' own text within a message.

const MOST_QUOTED_CHARACTERS: usize = 40;

/// Up to 40 characters of a user's text, safe to print.
pub fn quoted(text: &str) -> String {
    let printable = |letter: char| {
        if letter.is_control() {
            char::REPLACEMENT_CHARACTER
        } else {
            letter
        }
    };
    let mut letters = text.chars().map(printable);
    let shown = String::from_iter(letters.by_ref().take(MOST_QUOTED_CHARACTERS));
    let ellipsis = if letters.next().is_some() { "…" } else { "" };
    format!("`{shown}{ellipsis}`")
}

/// The first `most` items of a list, for a message.
pub fn some_of(items: impl IntoIterator<Item = String>, most: usize) -> String {
    let mut items = items.into_iter();
    let shown = Vec::from_iter(items.by_ref().take(most)).join(", ");
    match items.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

/// The first `most` names of a list, each quoted.
pub(crate) fn some_names(names: &[String], most: usize) -> String {
    some_of(names.iter().map(|name| quoted(name)), most)
}

/// How many names of columns or sheets a message lists.
pub(crate) const MOST_NAMES: usize = 8;

//! Comparing and ordering the names of columns, classes and categories.

use unicode_normalization::UnicodeNormalization;

/// What is left of a name without the details that people vary by accident.
pub(crate) fn spelling(name: &str) -> String {
    // A column of identifiers has as many names as rows, and most need nothing else.
    if name.bytes().all(|byte| byte.is_ascii_graphic()) {
        return name.trim_end_matches('.').to_ascii_lowercase();
    }
    let visible: String = name
        .nfkc()
        .filter(|&letter| !letter.is_control() && !matches!(letter, '\u{200B}' | '\u{FEFF}'))
        .collect();
    Vec::from_iter(visible.split_whitespace())
        .join(" ")
        .trim_end_matches('.')
        .to_lowercase()
}

/// A label without the zeros of `1.0`, as some programs write the class 1. Three zeros stay, as
/// they could be a thousand.
pub(crate) fn class_name(cell: &str) -> &str {
    match cell.split_once(['.', ',']) {
        Some((whole, zeros))
            if whole.parse::<i64>().is_ok()
                && zeros.len() != 3
                && zeros.bytes().all(|digit| digit == b'0') =>
        {
            whole
        }
        _ => cell,
    }
}

/// Sorts numbers by value, and then text. Returns each name's new place.
pub(crate) fn sort_names(names: &mut Vec<String>) -> Vec<u32> {
    let value = |name: &str| {
        name.parse()
            .ok()
            .filter(|value: &f64| value.is_finite())
            .unwrap_or(f64::INFINITY)
    };
    let mut entries = Vec::new();
    for (old_place, name) in names.drain(..).enumerate() {
        entries.push((value(&name), name, old_place));
    }
    entries.sort_by(|(value, name, _), (other_value, other_name, _)| {
        value
            .total_cmp(other_value)
            .then_with(|| name.cmp(other_name))
    });
    let mut places = vec![0; entries.len()];
    for (_, name, old_place) in entries {
        places[old_place] = names.len() as u32;
        names.push(name);
    }
    places
}

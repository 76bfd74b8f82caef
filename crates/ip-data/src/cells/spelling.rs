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

/// Some programs write the class 1 as `1.0`. Three zeros could be a thousand.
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

/// Numbers by value, then text. Returns each name's new place.
pub(crate) fn sort_names(names: &mut Vec<String>) -> Vec<u32> {
    let value = |name: &str| {
        name.parse()
            .ok()
            .filter(|value: &f64| value.is_finite())
            .unwrap_or(f64::INFINITY)
    };
    let mut order = Vec::from_iter(
        names
            .drain(..)
            .enumerate()
            .map(|(old, name)| (value(&name), name, old)),
    );
    order.sort_by(|a, b| a.0.total_cmp(&b.0).then_with(|| a.1.cmp(&b.1)));
    let mut places = vec![0; order.len()];
    order
        .iter()
        .zip(0..)
        .for_each(|((_, _, old), new)| places[*old] = new);
    names.extend(order.into_iter().map(|(_, name, _)| name));
    places
}

//! Users' text as CSV cells that stay text.

use std::borrow::Cow;
use std::io::{self, Write};

/// Keeps a spreadsheet from running a cell as a formula, by putting an apostrophe first. Numbers
/// are left alone. [`unguard_cell`] undoes it.
pub fn guard_cell(text: &str) -> Cow<'_, str> {
    if needs_guard(text) {
        format!("'{text}").into()
    } else {
        text.into()
    }
}

/// The text that [`guard_cell`] was given.
pub fn unguard_cell(cell: &str) -> &str {
    cell.strip_prefix('\'')
        .filter(|text| needs_guard(text))
        .unwrap_or(cell)
}

/// Text that only looks guarded is guarded too, so that the guard can be undone.
fn needs_guard(text: &str) -> bool {
    let bare = text.trim_start_matches('\'');
    let starts_like_formula =
        bare.starts_with(['\t', '\r']) || bare.trim_start().starts_with(['=', '+', '-', '@']);
    starts_like_formula && !bare.parse().is_ok_and(f64::is_finite)
}

/// Text as one CSV cell: [guarded](guard_cell), and quoted if need be.
pub fn csv_cell(text: &str) -> Cow<'_, str> {
    let text = guard_cell(text);
    // Semicolons and tabs separate cells in some spreadsheets.
    if text.contains([',', ';', '\t', '"', '\n', '\r']) {
        format!("\"{}\"", text.replace('"', "\"\"")).into()
    } else {
        text
    }
}

/// Writes one line of CSV, with each text as a [`csv_cell`].
///
/// # Errors
/// If writing fails.
pub fn write_csv_row(
    mut out: impl Write,
    texts: impl IntoIterator<Item: AsRef<str>>,
) -> io::Result<()> {
    let mut separator = "";
    for text in texts {
        write!(out, "{separator}{}", csv_cell(text.as_ref()))?;
        separator = ",";
    }
    writeln!(out)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formulas_are_guarded_reversibly_and_numbers_are_not() {
        for (text, guarded) in [
            ("=1+1", "'=1+1"),
            ("'=1+1", "''=1+1"),
            ("@x", "'@x"),
            ("-inf", "'-inf"),
            (" =a", "' =a"),
            ("-1", "-1"),
            ("'-1", "'-1"),
            ("'tis", "'tis"),
        ] {
            assert_eq!(guard_cell(text), guarded);
            assert_eq!(unguard_cell(guarded), text);
        }
        assert_eq!(csv_cell("a,\"b\""), "\"a,\"\"b\"\"\"");
    }
}

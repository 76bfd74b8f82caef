//! The names that the data's own columns have among predictions.

use std::borrow::Cow;
use std::collections::HashSet;

use crate::cells::digits::is_digits;
use crate::cells::spelling::spelling;
use crate::table::IdColumn;

pub(crate) const PREDICTION_HEADING: &str = "prediction";

/// The headings of the ends of an amount's interval.
pub const INTERVAL_HEADINGS: [&str; 2] = ["low", "high"];

const QUANTILE_PREFIX: &str = "q_";

/// The heading of an amount's quantile, such as `q_0.9`.
pub fn quantile_heading(level: f64) -> String {
    format!("{QUANTILE_PREFIX}{level}")
}

/// The level of the quantiles under a heading, if it has those.
pub(crate) fn quantile_level(heading: &str) -> Option<f64> {
    let level = heading
        .to_lowercase()
        .strip_prefix(QUANTILE_PREFIX)?
        .parse()
        .ok()?;
    (level > 0.0 && level < 1.0).then_some(level)
}

const OWN_NAMES: [&str; 6] = [
    "row",
    PREDICTION_HEADING,
    "novelty",
    "is_novel",
    "decision",
    "set",
];

/// A number follows each.
const OWN_PREFIXES: [&str; 3] = ["reason_", "value_", "contribution_"];

/// Whether predictions may have a column of this name. It holds whatever options they were made
/// with, so that a column's heading does not depend on those.
fn is_reserved(name: &str) -> bool {
    let name = spelling(name);
    let is_numbered = |prefix: &&str| name.strip_prefix(prefix).is_some_and(is_digits);
    OWN_NAMES.contains(&&*name) || name.starts_with("p_") || OWN_PREFIXES.iter().any(is_numbered)
}

/// What the label column is called among predictions: its own name, unless that could be taken
/// for one of theirs.
pub fn label_heading(label: &str) -> Cow<'_, str> {
    if is_reserved(label) {
        format!("true_{label}").into()
    } else {
        label.into()
    }
}

/// [`label_heading`] among predicted amounts, which have more columns of their own.
pub(crate) fn amount_heading(label: &str) -> Cow<'_, str> {
    if INTERVAL_HEADINGS.contains(&&*spelling(label)) || quantile_level(label).is_some() {
        format!("true_{label}").into()
    } else {
        label_heading(label)
    }
}

/// What each identifier is called in a file that also has the `others`: its own name, with `id_`
/// before it if it could be taken for one of those or for a column of predictions.
pub fn identifier_headings(identifiers: &[IdColumn], others: &[impl AsRef<str>]) -> Vec<String> {
    let mut taken = HashSet::<String>::from_iter(others.iter().map(|name| spelling(name.as_ref())));
    let heading = |column: &IdColumn| {
        let mut name = column.name.clone();
        while is_reserved(&name) || !taken.insert(spelling(&name)) {
            name.insert_str(0, "id_");
        }
        name
    };
    identifiers.iter().map(heading).collect()
}

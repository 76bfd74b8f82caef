//! Numbers and explanations in plain words.

use std::collections::HashSet;

use ip_pipeline::{Cell, Evidence, Explanation, NovelColumn, TrainingRow};

/// A number is shown with this many significant digits, or more before its point.
const DIGITS: usize = 4;

/// A text is cut after this many letters.
const SHOWN_LETTERS: usize = 70;

/// A share, with one decimal.
pub fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

pub(crate) fn percent_if_any(share: Option<f64>) -> String {
    share.map_or("–".into(), percent)
}

/// A count, with commas between its thousands.
pub fn count(count: usize) -> String {
    match count {
        ..1000 => count.to_string(),
        _ => format!("{},{:03}", self::count(count / 1000), count % 1000),
    }
}

/// A column's or a class's name within a sentence.
pub(crate) fn named(name: &str) -> String {
    format!("“{name}”")
}

/// The first `most` items, joined as in a sentence.
pub(crate) fn listed(mut items: Vec<String>, most: usize) -> String {
    if items.len() > most {
        let others = items.split_off(most).len();
        items.push(format!("{} more", count(others)));
    }
    match items.split_last() {
        Some((last, others @ [_, ..])) => format!("{} and {last}", others.join(", ")),
        _ => items.concat(),
    }
}

fn rounded(number: f64, digits: usize) -> f64 {
    let decimals = digits - 1;
    format!("{number:.decimals$e}").parse().unwrap_or(number)
}

/// A cell for reading: a long number is rounded, a long text is cut, and a gap is named.
pub fn cell(cell: &Cell) -> String {
    match cell {
        Cell::Number(number) if number.abs() >= 10f64.powi(DIGITS as i32 - 1) => {
            Cell::Number(number.round()).to_string()
        }
        Cell::Number(number) => Cell::Number(rounded(*number, DIGITS)).to_string(),
        Cell::Category(name) => name.clone(),
        Cell::Word(word) => named(word),
        Cell::Text(text) => match text.char_indices().nth(SHOWN_LETTERS) {
            Some((end, _)) => format!("{}…", &text[..end]),
            None => text.clone(),
        },
        Cell::Missing => "(missing)".into(),
    }
}

/// An amount for reading.
pub fn amount(amount: f64) -> String {
    cell(&Cell::Number(amount + 0.0))
}

/// A contribution with its sign: to log-odds with two decimals, or else to an amount.
pub fn contribution(size: f64, is_amount: bool) -> String {
    match (is_amount, size < 0.0) {
        (false, _) => format!("{size:+.2}"),
        (true, true) => amount(size),
        (true, false) => format!("+{}", amount(size)),
    }
}

/// A training row's class or amount.
pub fn label(row: &TrainingRow) -> String {
    row.amount.map_or(row.label.clone(), amount)
}

/// A column with the row's value, or a region.
pub fn feature(evidence: &Evidence) -> String {
    match &evidence.value {
        Some(Cell::Missing) => format!("{} is missing", evidence.feature),
        Some(Cell::Word(word)) => format!("{} has {}", evidence.feature, named(word)),
        Some(value) => format!("{} = {}", evidence.feature, cell(value)),
        None => evidence.feature.clone(),
    }
}

/// The strongest reason of each feature. A text has a reason for each of its words.
pub fn one_a_feature(explanation: &Explanation) -> impl Iterator<Item = &Evidence> {
    let mut seen = HashSet::new();
    let reasons = explanation.features.iter();
    reasons.filter(move |evidence| seen.insert(&evidence.feature))
}

/// A column, and why it makes its row novel.
pub fn novel_column(novel: &NovelColumn) -> String {
    format!("{} is {}", novel.column, novel.cause)
}

/// Such as "like about 1,400 training rows, 64% of them default", if the model has a memory.
pub fn neighbourhood(explanation: &Explanation) -> Option<String> {
    let neighbourhood = explanation.neighbourhood?;
    let rows = rounded(neighbourhood.rows, 2).round().max(1.0) as usize;
    let outcome = match neighbourhood.mean {
        Some(mean) => format!("whose mean is {}", amount(mean)),
        None => {
            let percent = 100.0 * neighbourhood.share;
            format!("{percent:.0}% of them {}", explanation.prediction)
        }
    };
    let noun = if rows == 1 { "row" } else { "rows" };
    Some(format!(
        "like about {} training {noun}, {outcome}",
        count(rows)
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_and_lists_read_as_in_a_sentence() {
        assert_eq!(
            [999, 1000, 12_034_005].map(count),
            ["999", "1,000", "12,034,005"]
        );
        let numbers = [0.123456, -2.0, 123456.78, 1e-20, 1e30].map(Cell::Number);
        assert_eq!(
            numbers.each_ref().map(cell),
            ["0.1235", "-2", "123457", "1e-20", "1e30"]
        );
        let letters = || Vec::from(["a", "b", "c"].map(String::from));
        assert_eq!(listed(letters(), 3), "a, b and c");
        assert_eq!(listed(letters(), 1), "a and 2 more");
    }
}

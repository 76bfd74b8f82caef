//! Columns that nothing should be learnt from. In a file sorted by class, an identifier or a date
//! would give the label away.

use std::collections::HashSet;

use ndarray::ArrayView1;

use crate::infer::column_names::{is_named_as_date, is_named_as_identifier};
use crate::infer::selection::Selection;
use crate::message::reason::Reason;

/// With fewer rows, an identifier cannot be told from a measurement.
const LEAST_ROWS: usize = 20;

/// A spreadsheet's days since 1900, or seconds since 1970, are at least this many.
const LEAST_NUMERIC_DATE: f64 = 1e4;

/// How many of a column's first numbers show whether it identifies rows.
const SAMPLE_NUMBERS: usize = 2000;

/// The share of a counter's steps that are small ones in the same direction, in percent.
const LEAST_STEADY_PERCENT: usize = 95;

/// Most serial numbers are at least this large.
const LEAST_SERIAL_NUMBER: f64 = 1e5;

/// A category with this many rows is common. A column needs this many common categories, with one
/// in this many of its cells, to be more than an identifier.
const LEAST_COMMON_ROWS: usize = 5;
const LEAST_COMMON_CATEGORIES: usize = 10;
const COMMON_ONE_IN: usize = 10;

/// The cells that are not missing.
fn observed<T: Copy + Into<f64>>(cells: ArrayView1<'_, T>) -> impl Iterator<Item = f64> {
    cells
        .into_iter()
        .map(|&cell| cell.into())
        .filter(|cell: &f64| !cell.is_nan())
}

/// A column of one value and gaps is not constant: the gaps may tell.
fn is_constant<T: Copy + Into<f64>>(cells: ArrayView1<T>) -> bool {
    let mut cells = cells.iter().map(|&cell| -> f64 { cell.into() });
    let Some(first) = cells.next() else {
        return true;
    };
    cells.all(|cell| cell == first || (cell.is_nan() && first.is_nan()))
}

/// Why a feature with these numbers is useless, if it is.
pub(crate) fn numbers<T: Copy + Into<f64>>(
    cells: ArrayView1<T>,
    selection: &Selection,
    feature: usize,
) -> Option<Reason> {
    if is_constant(cells) {
        return Some(Reason::Constant);
    }
    let place = selection.features[feature].place;
    let name = selection.name(place);
    if is_named_as_date(&name) && observed(cells).all(|cell| cell >= LEAST_NUMERIC_DATE) {
        return Some(Reason::NumericDate);
    }
    let sample = Vec::from_iter(observed(cells).take(SAMPLE_NUMBERS));
    let is_only_feature = selection.features.len() == 1;
    let is_whole = sample.iter().all(|cell| cell.fract() == 0.0);
    if sample.len() < LEAST_ROWS || is_only_feature || !is_whole {
        return None;
    }
    if is_counter(&sample) {
        return Some(Reason::Counter);
    }
    let is_named_identifier =
        is_named_as_identifier(&name) && 2 * count_distinct(&sample) > sample.len();
    let leads_unnamed_columns = place == 0 && selection.positions.is_some();
    let is_identifier =
        is_named_identifier || (leads_unnamed_columns && are_serial_numbers(&sample));
    is_identifier.then_some(Reason::NumericIdentifier)
}

/// Whether numbers count up or down. They may skip rows that were split off, and start again in
/// each group.
fn is_counter(numbers: &[f64]) -> bool {
    let steps = numbers.windows(2).map(|pair| pair[1] - pair[0]);
    let mostly_takes = |usual: [f64; 3]| {
        let steady = steps.clone().filter(|step| usual.contains(step)).count();
        100 * steady >= LEAST_STEADY_PERCENT * steps.len()
    };
    mostly_takes([1.0, 2.0, 3.0]) || mostly_takes([-1.0, -2.0, -3.0])
}

/// Whether most numbers are large, and nine in ten are different.
fn are_serial_numbers(numbers: &[f64]) -> bool {
    let large = numbers
        .iter()
        .filter(|&&number| number >= LEAST_SERIAL_NUMBER)
        .count();
    2 * large > numbers.len() && 10 * count_distinct(numbers) >= 9 * numbers.len()
}

fn count_distinct(numbers: &[f64]) -> usize {
    HashSet::<u64>::from_iter(numbers.iter().map(|number| number.to_bits())).len()
}

/// Why a column of categories is useless, if it is. `cells` are indices of `names`, which have
/// `counts` rows each.
pub(crate) fn categories(
    cells: ArrayView1<f64>,
    names: &[String],
    counts: &[usize],
    column: &str,
) -> Option<Reason> {
    let rows = counts.iter().sum::<usize>();
    let mostly_differ = rows >= LEAST_ROWS && 2 * names.len() > rows;
    if is_constant(cells) {
        Some(Reason::Constant)
    } else if 2 * names.iter().filter(|name| is_date(name)).count() > names.len() {
        Some(Reason::Date)
    } else if mostly_differ && (is_named_as_identifier(column) || !has_common_categories(counts)) {
        Some(Reason::Identifier)
    } else {
        None
    }
}

/// Whether sentences with these counts recur enough to be learnt as categories too.
pub(crate) fn recur(counts: &[usize]) -> bool {
    has_common_categories(counts)
        || counts.iter().sum::<usize>() >= LEAST_COMMON_ROWS * counts.len()
}

/// Whether some categories are common however long the tail is, as among job titles. The commonest
/// does not count, since it may stand in for an unknown identifier.
fn has_common_categories(counts: &[usize]) -> bool {
    let mut common = counts.to_vec();
    common.retain(|&count| count >= LEAST_COMMON_ROWS);
    common.sort_unstable();
    common.pop();
    let common_rows: usize = common.iter().sum();
    common.len() >= LEAST_COMMON_CATEGORIES && COMMON_ONE_IN * common_rows >= counts.iter().sum()
}

/// Whether text starts with a day, a month and a year, in any order and spelling.
pub(crate) fn is_date(text: &str) -> bool {
    const MONTHS: [&str; 12] = [
        "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec",
    ];
    let lower = text.to_lowercase();
    let parts = lower
        .split(|letter: char| !letter.is_alphanumeric())
        .filter(|part| !part.is_empty());
    let is_month = |part: &str| MONTHS.iter().any(|month| part.starts_with(month));
    // A weekday may come first, and a time or an ordinal's ending may cling to a number.
    let parts = Vec::from_iter(
        parts
            .skip_while(|part| part.chars().all(char::is_alphabetic) && !is_month(part))
            .take(3),
    );
    let digits = |part: &str| part.chars().take_while(char::is_ascii_digit).count();
    let first_word = text.trim_start().split(' ').next().unwrap_or_default();
    let starts_with_time = first_word.contains(':') && !first_word.contains(['-', '/']);
    if parts.len() != 3 || starts_with_time {
        return false;
    }
    let is_date_part = |part: &&str| is_month(part) || matches!(digits(part), 1 | 2 | 4);
    let full_years = parts.iter().filter(|part| digits(part) == 4).count();
    let has_year_at_an_end = digits(parts[0]) >= 2 || digits(parts[2]) >= 2;
    let names_month = parts.iter().any(|part| is_month(part));
    parts.iter().all(is_date_part)
        && full_years <= 1
        && has_year_at_an_end
        && (names_month || has_one_separator(&lower))
}

/// Whether the same text follows the first and the second number. It does in `18.5.24`, and not in
/// the band `18.5-24.9`.
fn has_one_separator(text: &str) -> bool {
    let is_digit = |letter: char| letter.is_ascii_digit();
    let from_first_digit = text.trim_start_matches(|letter| !is_digit(letter));
    let mut separators = from_first_digit
        .split(is_digit)
        .filter(|part| !part.is_empty());
    let first = separators.next();
    // In `2026年 1月 31日` each number has its own word.
    first == separators.next()
        || first.is_some_and(|word| !word.is_ascii() && word.contains(char::is_alphabetic))
}

//! Further header rows below the names: a survey's questions, or units.

use std::collections::HashSet;

use crate::cells::amounts::Amount;
use crate::cells::missing::Missing;
use crate::cells::yes_no;

/// Survey tools write up to two further header rows.
pub(super) const MOST_ROWS: usize = 2;

/// How often a value comes on average in a column of categories.
const REPEATS_OF_CATEGORIES: usize = 3;

/// How often a value comes on average where the first rows are likely to show every category.
const REPEATS_OF_FEW_CATEGORIES: usize = 8;

/// How many of the first `rows` below the header describe the columns too. Where they are
/// `labelled`, such a row would become a class, so less evidence will do.
pub(crate) fn count(
    names: &[String],
    rows: &[&[String]],
    missing: &Missing,
    labelled: bool,
) -> usize {
    let data = |skipped: usize| rows.get(skipped..).filter(|data| !data.is_empty());
    let are_subheaders = |&count: &usize| {
        data(count).is_some_and(|data| {
            rows[..count]
                .iter()
                .all(|row| is_subheader(row, names, data, missing, labelled))
        })
    };
    (1..=MOST_ROWS).rev().find(are_subheaders).unwrap_or(0)
}

/// No cell may be like the data below it, and most must be plainly unlike it. A row of rare
/// values is then never taken for a header.
fn is_subheader(
    row: &[String],
    names: &[String],
    data: &[&[String]],
    missing: &Missing,
    labelled: bool,
) -> bool {
    let mut filled = 0;
    let mut unlike = 0;
    let mut over_few_categories = 0;
    for (place, cell) in row
        .iter()
        .enumerate()
        .filter(|(_, cell)| !missing.matches(cell))
    {
        let column = data
            .iter()
            .filter_map(|row| row.get(place))
            .map(String::as_str);
        let below = Vec::from_iter(column.filter(|cell| !missing.matches(cell)));
        if is_value(cell) || below.contains(&cell.as_str()) {
            return false;
        }
        filled += 1;
        unlike += usize::from(names.get(place) == Some(cell) || describes(cell, &below));
        over_few_categories += usize::from(recurs(&below, REPEATS_OF_FEW_CATEGORIES));
    }
    let is_new_throughout = filled >= 3 && over_few_categories == filled;
    (unlike >= 2 && 2 * unlike >= filled) || (labelled && is_new_throughout)
}

pub(super) fn is_value(cell: &str) -> bool {
    Amount::parse(cell).is_some() || yes_no::answer(cell).is_some() || cell.starts_with(['<', '>'])
}

/// Whether text is a question, or stands over numbers, or is much longer than the categories below.
fn describes(text: &str, below: &[&str]) -> bool {
    let is_question = |text: &str| text.ends_with(['?', '？']);
    let numbers = below
        .iter()
        .filter(|cell| Amount::parse(cell).is_some())
        .count();
    if 2 * numbers > below.len() {
        return !text.starts_with(|letter: char| letter.is_ascii_digit());
    }
    if is_question(text) {
        return !below.iter().any(|cell| is_question(cell));
    }
    let is_phrase = text.contains([' ', '{']) && below.iter().all(|cell| cell.len() < text.len());
    is_phrase && recurs(below, REPEATS_OF_CATEGORIES)
}

/// Whether a value comes this many times on average.
fn recurs(cells: &[&str], times: usize) -> bool {
    !cells.is_empty() && times * HashSet::<&&str>::from_iter(cells).len() <= cells.len()
}

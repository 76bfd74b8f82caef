//! The columns whose text is copied, because they may say whom a row is about.

use std::collections::HashSet;

use crate::cells::digits::{is_digit_code, is_digits};
use crate::cells::numbers::plain_number;

/// How many of a column's first cells show whether it holds codes.
pub(crate) const SAMPLE_CELLS: usize = 60;

/// A column whose text a source copies into [`Grid::copies`](super::grid::Grid::copies).
pub(crate) struct CopiedColumn {
    /// Its index among the source's columns.
    pub place: usize,
    pub name: String,
    pub purpose: Purpose,
}

/// Why a column is copied.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// The user named it.
    Declared,
    /// It is an identifier of the model's. Nothing in it is an error.
    Recognised,
    /// It is an identifier only if all its cells show that.
    Candidate,
}

/// Whether a column starts like an identifier that parsing could respell, as it would the hash
/// `123456e7` or the serial number `1001.0`. Plain digits need no copy.
pub(crate) fn starts_like_codes<'a>(cells: impl Iterator<Item = &'a str>) -> bool {
    let filled = cells.filter(|cell| !cell.is_empty());
    let sample = Vec::from_iter(filled.take(SAMPLE_CELLS));
    let is_plain = |cell: &&str| is_digits(cell) && !is_digit_code(cell);
    let is_amount = |cell: &&&str| {
        plain_number(cell.as_bytes()).is_some_and(|number| number < 0.0 || number.fract() != 0.0)
    };
    let has_few_amounts = 2 * sample.iter().filter(is_amount).count() < sample.len();
    let mostly_differ = || 2 * HashSet::<&&str>::from_iter(&sample).len() > sample.len();
    has_few_amounts && !sample.iter().all(is_plain) && mostly_differ()
}

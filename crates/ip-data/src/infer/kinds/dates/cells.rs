//! Whether a column holds dates, and what they are in one order of day and month.

use std::collections::BTreeSet;

use rayon::prelude::*;

use crate::cells::dates::{DateOrder, DateParser, Moment, SERIAL_OF_EPOCH};
use crate::infer::column_names::is_named_as_date;
use crate::infer::kinds::column::Column;
use crate::infer::kinds::useless;

/// How many cells, spread over a column, show whether it holds dates.
const SAMPLE_CELLS: usize = 200;

/// With fewer different values, numbers such as 20260131 could be dates by chance.
const LEAST_COMPACT_DATES: usize = 5;

/// What programs write in place of a missing date.
const NO_DATES: [&str; 3] = ["NaT", "0000-00-00", "0000-00-00 00:00:00"];

/// Fewer rows than this are not worth a task of their own.
const TASK_ROWS: usize = 1024;

/// A column's cells, read in one order.
pub(super) struct Reading {
    pub parser: DateParser,
    /// None where a cell is missing or bad.
    pub moments: Vec<Option<Moment>>,
    /// The rows whose cells are no dates.
    pub bad_rows: Vec<usize>,
}

impl Reading {
    pub fn of(column: &Column, parser: DateParser) -> Self {
        let rows = 0..column.cells.len();
        let parse = |row: usize| moment(column, column.cells[row], parser);
        let tasks = rows.clone().into_par_iter().with_min_len(TASK_ROWS);
        let moments: Vec<_> = tasks.map(parse).collect();
        let is_bad = |&row: &usize| moments[row].is_none() && is_filled(column, column.cells[row]);
        Self {
            parser,
            bad_rows: rows.filter(is_bad).collect(),
            moments,
        }
    }

    pub fn dates(&self) -> impl Iterator<Item = Moment> {
        self.moments.iter().flatten().copied()
    }

    /// The first row that was read in an assumed order.
    pub fn row_that_needs_order(&self) -> Option<usize> {
        let needs_order = |moment: &Option<Moment>| moment.is_some_and(|it| it.needs_order);
        self.moments.iter().position(needs_order)
    }

    pub fn years(&self) -> BTreeSet<i16> {
        self.dates().map(Moment::year).collect()
    }
}

fn is_filled(column: &Column, cell: f64) -> bool {
    match column.text(cell) {
        Some(text) => !NO_DATES.contains(&text),
        None => !cell.is_nan(),
    }
}

fn number(column: &Column, cell: f64) -> Option<f64> {
    match column.text(cell) {
        Some(text) => text.parse().ok(),
        None => Some(cell),
    }
}

fn moment(column: &Column, cell: f64, parser: DateParser) -> Option<Moment> {
    // A sheet may respell the month `01.2026` as a number, so no number is read as text.
    match number(column, cell) {
        Some(number) => Moment::of_number(number),
        None => parser.parse(column.text(cell)?),
    }
}

/// Whether most of a column's cells are dates in some order.
pub(super) fn holds_dates(column: &Column) -> bool {
    let filled = || column.filled().filter(|&cell| is_filled(column, cell));
    let is_named_so = || is_named_as_date(&column.name());
    // Most columns of numbers are ruled out here, without a pass over them.
    let may_be_date = |cell| Moment::of_number(cell).is_some();
    if !column.has_text && !filled().next().is_some_and(may_be_date) {
        return false;
    }
    let step = filled().count().div_ceil(SAMPLE_CELLS).max(1);
    let sample = Vec::from_iter(filled().step_by(step));
    let numbers = Vec::from_iter(sample.iter().filter_map(|&cell| number(column, cell)));
    if 2 * numbers.len() > sample.len() {
        return are_dates(&numbers, is_named_so());
    }
    let texts = sample.iter().filter(|&&cell| column.amount(cell).is_none());
    let dates = texts.filter(|&&cell| column.text(cell).is_some_and(is_written_date));
    2 * dates.count() > sample.len()
}

/// With a short year, the band `18.5-24` and the day `Jan-05` could pass for dates.
fn is_written_date(text: &str) -> bool {
    let mut orders = DateOrder::ALL.into_iter();
    let moment = orders.find_map(|order| DateParser::of(order).parse(text));
    moment.is_some_and(|moment| !moment.has_short_year || useless::is_date(text))
}

fn are_dates(numbers: &[f64], is_named_so: bool) -> bool {
    let all_are = |read: fn(f64) -> Option<Moment>| numbers.iter().all(|&it| read(it).is_some());
    if is_named_so {
        // Smaller counts of days are more likely R's or SAS's, which start in other years.
        let reach_1970 = numbers.iter().any(|&number| number >= SERIAL_OF_EPOCH);
        return all_are(Moment::of_number) && reach_1970;
    }
    let different = BTreeSet::from_iter(numbers.iter().map(|number| number.to_bits()));
    all_are(Moment::of_compact) && different.len() >= LEAST_COMPACT_DATES
}

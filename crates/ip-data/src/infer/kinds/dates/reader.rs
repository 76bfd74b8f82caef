//! Reads a grid's columns of dates, for training or as a fitted model read its own.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::cells::{Reading, holds_dates};
use super::order::{Evidence, Orders, ambiguous};
use crate::cells::dates::{DateParser, Moment};
use crate::date_parts::{DateColumn, DateSpelling};
use crate::infer::kinds::column::Column;
use crate::infer::selection::Kind;
use crate::infer::wanted::{CellRules, Known};
use crate::message::note::{Note, OnNote};
use crate::message::problem::Problem;
use crate::message::quote::quoted;
use crate::table::SideRole;

/// In training, at most one cell in this many may be no date.
const BAD_ONE_IN: usize = 10;

/// Short years that all fall here are read as anyone would expect.
const UNSURPRISING_YEARS: std::ops::RangeInclusive<i16> = 2000..=2040;

/// One column of dates.
pub(crate) struct Dates {
    /// Its place among the selection's features.
    pub feature: usize,
    pub column: DateColumn,
    pub parser: DateParser,
    pub moments: Vec<Option<Moment>>,
}

/// The dates in training data.
#[derive(Default)]
pub(crate) struct Found {
    pub dates: Vec<Dates>,
    /// The features that were left out with a note, as their order of day and month is unclear.
    pub unclear: Vec<usize>,
}

/// It lasts from batch to batch.
pub(crate) struct DateReader {
    orders: Orders,
    bad_cells_missing: bool,
}

impl DateReader {
    pub fn new(rules: &CellRules) -> Self {
        Self {
            orders: Orders::new(rules.date_order),
            bad_cells_missing: rules.bad_cells_missing,
        }
    }

    /// Finds the columns of dates among those without a type, and in the column of times.
    pub(in crate::infer::kinds) fn find(&mut self, columns: &[Column], note: &mut OnNote) -> Found {
        let is_candidate = |column: &&Column| {
            let is_time = column
                .selection
                .sides
                .contains(&(column.place(), SideRole::Time));
            (column.kind() == Kind::Undecided || is_time) && holds_dates(column)
        };
        let mut examined = Vec::new();
        for column in columns.iter().filter(is_candidate) {
            let evidence = self
                .orders
                .examine(column, DateParser::USUAL_FIRST_YEAR, None);
            examined.push((column, evidence));
        }
        let mut found = Found::default();
        for (column, evidence) in examined {
            if !self.is_usable(&evidence) {
                continue;
            }
            let separator = evidence.separator;
            let settled = match evidence.stray_row {
                Some(row) => Err(mixed_orders(column, row)),
                None => self
                    .orders
                    .settle(column, evidence, None, note)
                    .map_err(|row| ambiguous(column, row)),
            };
            match settled {
                Ok(reading) => found.dates.push(learn(column, reading, separator, note)),
                Err(problem) => {
                    note(Note::UnclearDates(problem));
                    found.unclear.push(column.feature);
                }
            }
        }
        found
    }

    /// Whether the dates differ, and few cells are none.
    fn is_usable(&self, evidence: &Evidence) -> bool {
        let reading = &evidence.readings[0];
        let first = reading.dates().next();
        let cells = reading.dates().count() + reading.bad_rows.len();
        let are_few_bad = BAD_ONE_IN * reading.bad_rows.len() <= cells;
        reading.dates().any(|date| Some(date) != first)
            && (are_few_bad || self.bad_cells_missing || evidence.stray_row.is_some())
    }

    /// Reads the columns of dates that a model knows.
    pub(in crate::infer::kinds) fn read(
        &mut self,
        columns: &[Column],
        known: &Known,
        note: &mut OnNote,
    ) -> Result<Vec<Dates>, Problem> {
        let columns = columns.iter().filter(|column| column.kind() == Kind::Dates);
        let mut examined = Vec::new();
        for (column, trained) in columns.zip(&known.dates) {
            let evidence = self
                .orders
                .examine(column, trained.first_year, trained.spelling);
            if let Some(row) = evidence.stray_row {
                return Err(mixed_orders(column, row));
            }
            examined.push((column, trained, evidence));
        }
        let mut dates = Vec::new();
        for (column, trained, evidence) in examined {
            let settled = self.orders.settle(column, evidence, trained.spelling, note);
            let reading = settled.map_err(|row| ambiguous(column, row))?;
            if !reading.bad_rows.is_empty() {
                let cells = column.bad_cells(&reading.bad_rows);
                if !self.bad_cells_missing && !trained.has_other_cells {
                    return Err(Problem::BadDates(Box::new(cells)));
                }
                note(Note::BadCellsMissing(cells));
            }
            dates.push(Dates {
                feature: column.feature,
                column: trained.clone(),
                parser: reading.parser,
                moments: reading.moments,
            });
        }
        Ok(dates)
    }
}

fn mixed_orders(column: &Column, row: usize) -> Problem {
    Problem::MixedDateOrders {
        cell: Box::new(column.locate(row)),
        text: column.spelt(column.cells[row]),
    }
}

/// Settles the century of a training column, and takes note of how it is written.
fn learn(column: &Column, reading: Reading, separator: Option<char>, note: &mut OnNote) -> Dates {
    let reading = in_likely_century(column, reading, note);
    if !reading.bad_rows.is_empty() {
        note(Note::BadCellsMissing(column.bad_cells(&reading.bad_rows)));
    }
    let mut offset_rows = BTreeMap::<i32, usize>::new();
    for offset in reading.dates().filter_map(|date| date.offset) {
        *offset_rows.entry(offset).or_default() += 1;
    }
    let mut offsets = Vec::from_iter(offset_rows.keys().copied());
    offsets.sort_by_key(|offset| Reverse(offset_rows[offset]));
    let mut years = Vec::from_iter(reading.dates().map(Moment::year));
    let middle = years.len() / 2;
    let median_year = *years.select_nth_unstable(middle).1;
    let has_short_years = reading.dates().any(|date| date.has_short_year);
    let order = reading.parser.order;
    let separator = separator.filter(|_| reading.row_that_needs_order().is_some());
    Dates {
        feature: column.feature,
        column: DateColumn {
            name: column.name(),
            spelling: separator.map(|separator| DateSpelling { order, separator }),
            first_year: if has_short_years {
                reading.parser.first_year
            } else {
                median_year - 50
            },
            offsets,
            has_other_cells: !reading.bad_rows.is_empty(),
        },
        parser: reading.parser,
        moments: reading.moments,
    }
}

/// Reads short years as one stretch of time, so that 45 to 05 is 1945 to 2005.
fn in_likely_century(column: &Column, reading: Reading, note: &mut OnNote) -> Reading {
    let short_dates = reading.dates().filter(|date| date.has_short_year);
    let years = Vec::from_iter(BTreeSet::from_iter(short_dates.map(Moment::year)));
    let (Some(&earliest), Some(&latest)) = (years.first(), years.last()) else {
        return reading;
    };
    // The stretch ends where the widest gap begins. What follows the gap is a century earlier.
    let inner_gaps = years.windows(2).map(|pair| (pair[1] - pair[0], pair[0]));
    let gaps = inner_gaps.chain([(earliest + 100 - latest, latest)]);
    let (gap, last) = gaps.max().expect("there is a gap");
    let first = last + gap - 100;
    if !UNSURPRISING_YEARS.contains(&first) || !UNSURPRISING_YEARS.contains(&last) {
        note(Note::Other(format!(
            "In {}, years of two digits are read as {first} to {last}. If that is wrong, write all four.",
            quoted(&column.name())
        )));
    }
    let parser = DateParser {
        first_year: first - (gap - 1) / 2,
        ..reading.parser
    };
    Reading::of(column, parser)
}

//! Which of the numbers in a date such as `01/02/03` is the day.

use std::collections::HashMap;

use super::cells::Reading;
use crate::cells::dates::{DateOrder, DateParser};
use crate::date_parts::DateSpelling;
use crate::infer::kinds::column::Column;
use crate::message::note::{Note, OnNote};
use crate::message::problem::Problem;

/// Days that are taken for years give at least this many different ones, and so many times as many
/// as the true years.
const LEAST_DAYS_AS_YEARS: usize = 20;
const DAYS_FOR_EACH_YEAR: usize = 3;

/// What one column's own cells allow.
pub(super) struct Evidence {
    /// The readings with the fewest bad cells. There is at least one.
    pub readings: Vec<Reading>,
    /// What follows the first number of a date, unless no cell depends on the order.
    pub separator: Option<char>,
    /// A row that is a date only in another order than the first reading's.
    pub stray_row: Option<usize>,
}

/// What is known of a file's order. It lasts from batch to batch, so that they all agree.
#[derive(Default)]
pub(super) struct Orders {
    given: Option<DateOrder>,
    /// The spellings that some column has proven.
    proven: Vec<DateSpelling>,
    /// The order that each feature has been read in.
    settled: HashMap<usize, DateOrder>,
}

impl Orders {
    pub fn new(given: Option<DateOrder>) -> Self {
        Self {
            given,
            ..Self::default()
        }
    }

    /// Must see every column of dates before [`Self::settle`] is asked about any. `trained` is the
    /// column's spelling in a model's training file.
    pub fn examine(
        &mut self,
        column: &Column,
        first_year: i16,
        trained: Option<DateSpelling>,
    ) -> Evidence {
        let read = |order| Reading::of(column, DateParser { order, first_year });
        let mut readings = vec![read(DateOrder::DayFirst)];
        if !readings[0].bad_rows.is_empty() || readings[0].row_that_needs_order().is_some() {
            readings.extend([read(DateOrder::MonthFirst), read(DateOrder::YearFirst)]);
        }
        let row = readings.iter().find_map(Reading::row_that_needs_order);
        let separator = row.map(|row| separator(&column.spelt(column.cells[row])));
        let Some(mark) = separator else {
            readings.truncate(1);
            return Evidence {
                readings,
                separator,
                stray_row: None,
            };
        };
        let settled = self.settled.get(&column.feature).copied();
        let expected = [settled, self.given, trained.map(|spelling| spelling.order)];
        if !expected.contains(&Some(DateOrder::YearFirst)) && !may_start_with_year(&readings, mark)
        {
            readings.pop();
        }
        // The order of earlier batches holds, whatever this one would suggest.
        let rank = |reading: &Reading| {
            let is_unsettled = settled != Some(reading.parser.order);
            (is_unsettled, reading.bad_rows.len())
        };
        readings.sort_by_key(rank);
        let is_date_otherwise = |&row: &usize| readings.iter().any(|it| it.moments[row].is_some());
        let stray_row = readings[0].bad_rows.iter().copied().find(is_date_otherwise);
        let best = rank(&readings[0]);
        readings.retain(|reading| rank(reading) == best);
        if let ([only], None) = (&readings[..], settled) {
            self.proven.push(DateSpelling {
                order: only.parser.order,
                separator: mark,
            });
        }
        Evidence {
            readings,
            separator,
            stray_row,
        }
    }

    /// The column's dates, or a row in which the order is in doubt.
    pub fn settle(
        &mut self,
        column: &Column,
        evidence: Evidence,
        trained: Option<DateSpelling>,
        note: &mut OnNote,
    ) -> Result<Reading, usize> {
        let Evidence {
            mut readings,
            separator,
            ..
        } = evidence;
        let Some(separator) = separator else {
            return Ok(readings.swap_remove(0));
        };
        let place_of = |order: Option<DateOrder>| {
            readings
                .iter()
                .position(|reading| Some(reading.parser.order) == order)
        };
        let only = (readings.len() == 1).then_some(0);
        let place = match only.or(place_of(self.given)) {
            Some(place) => place,
            None => match (
                place_of(self.inferred(separator, trained)),
                doubtful_row(&readings),
            ) {
                // No cell depends on the order.
                (_, None) => {
                    let mut reading = readings.swap_remove(0);
                    reading
                        .moments
                        .iter_mut()
                        .flatten()
                        .for_each(|it| it.needs_order = false);
                    return Ok(reading);
                }
                (None, Some(row)) => return Err(row),
                (Some(place), Some(row)) => {
                    note(Note::AssumedDateOrder {
                        column: column.name(),
                        text: column.spelt(column.cells[row]),
                        order: readings[place].parser.order,
                    });
                    place
                }
            },
        };
        self.settled
            .insert(column.feature, readings[place].parser.order);
        Ok(readings.swap_remove(place))
    }

    /// The order of the file's other columns and of the training file, where they are spelt alike,
    /// unless they disagree.
    fn inferred(&self, separator: char, trained: Option<DateSpelling>) -> Option<DateOrder> {
        let alike = self
            .proven
            .iter()
            .chain(&trained)
            .filter(|it| it.separator == separator);
        let mut orders = alike.map(|spelling| spelling.order);
        match orders.next() {
            Some(first) => orders.all(|order| order == first).then_some(first),
            // The countries that write `01.02.2026` put the day first.
            None => (separator == '.').then_some(DateOrder::DayFirst),
        }
    }
}

/// What follows the first number.
fn separator(text: &str) -> char {
    let from_number = text.chars().skip_while(|letter| !letter.is_ascii_digit());
    let mut after_number = from_number.skip_while(char::is_ascii_digit);
    after_number.next().unwrap_or(' ')
}

/// Nearly every `dd-mm-yy` is also a `yy-mm-dd`, but days that are taken for years are too many.
/// `readings` are in the order of [`DateOrder::ALL`].
fn may_start_with_year(readings: &[Reading], separator: char) -> bool {
    let [day_first, month_first, year_first] = readings else {
        return false;
    };
    let most_dates = day_first.dates().count().max(month_first.dates().count());
    if year_first.dates().count() > 2 * most_dates {
        return true;
    }
    let are_days = |years: usize, others: usize| {
        years >= LEAST_DAYS_AS_YEARS && years >= DAYS_FOR_EACH_YEAR * others
    };
    let years_if_last = day_first.years().len();
    let years_if_first = year_first.years().len();
    if separator == '-' {
        !are_days(years_if_first, years_if_last)
    } else {
        // Short years seldom come first, except in the shortened ISO form.
        are_days(years_if_last, years_if_first)
    }
}

/// The first row that the readings disagree on.
fn doubtful_row(readings: &[Reading]) -> Option<usize> {
    let (first, others) = readings.split_first()?;
    let differs = |&row: &usize| {
        others
            .iter()
            .any(|other| other.moments[row] != first.moments[row])
    };
    (0..first.moments.len()).find(differs)
}

pub(crate) fn ambiguous(column: &Column, row: usize) -> Problem {
    Problem::AmbiguousDate {
        cell: Box::new(column.locate(row)),
        text: column.spelt(column.cells[row]),
    }
}

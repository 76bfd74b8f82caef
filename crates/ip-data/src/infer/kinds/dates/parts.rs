//! The columns that are derived from dates: which are worth having, and their values.

use jiff::civil::DateTime;
use rayon::prelude::*;

use super::reader::Dates;
use crate::cells::clock::{SECONDS_A_DAY, SECONDS_AN_HOUR};
use crate::cells::date_words::{MONTHS, WEEKDAYS};
use crate::cells::dates::{Moment, civil};
use crate::date_parts::{DatePart, DatePartKind};

/// The days that dates must span for a part to be learnt. In less time, later rows would bring
/// values that no training row had.
const LEAST_DAYS_FOR_HOUR: f64 = 1.0;
const LEAST_DAYS_FOR_WEEKDAY: f64 = 6.0;
const LEAST_DAYS_FOR_MONTH: f64 = 330.0;

/// Up to this many columns of dates, every pair has its gap. Among more, each column has the gap to
/// the one before it in time.
const MOST_PAIRED_COLUMNS: usize = 4;

/// Values are rounded to so many steps a unit, so that they read well in a reason.
const STEPS_AN_HOUR: f64 = 100.0;
const STEPS_A_DAY: f64 = 1e5;
const STEPS_A_YEAR: f64 = 1e6;

/// A column that is derived from dates.
pub(crate) struct Derived {
    pub part: DatePart,
    pub values: Vec<f64>,
}

impl Derived {
    /// None if the part needs a column that is not among `dates`.
    pub fn of(part: DatePart, dates: &[Dates]) -> Option<Self> {
        let named = |name: &str| dates.iter().find(|dates| dates.column.name == name);
        let own = named(&part.date)?;
        let each = |value: fn(DateTime) -> f64| {
            let of_row = |row| own.clock(row).map_or(f64::NAN, |clock| value(civil(clock)));
            (0..own.moments.len()).into_par_iter().map(of_row).collect()
        };
        let values = match &part.kind {
            DatePartKind::Weekday => each(|time| time.weekday().to_monday_zero_offset().into()),
            DatePartKind::Month => each(|time| f64::from(time.month() - 1)),
            DatePartKind::Hour => each(|time| rounded(hours(time), STEPS_AN_HOUR)),
            DatePartKind::Year => each(|time| rounded(years(time), STEPS_A_YEAR)),
            DatePartKind::DaysAfter(earlier) => own.days_after(named(earlier)?),
        };
        Some(Self { part, values })
    }

    /// The parts of training dates that vary. The feature that `orders_the_rows` gives no position
    /// in time.
    pub fn worth_learning(dates: &[Dates], orders_the_rows: Option<usize>) -> Vec<Self> {
        let mut parts = Vec::new();
        for own in dates {
            let position = (orders_the_rows != Some(own.feature)).then_some(DatePartKind::Year);
            let kinds = own.calendar_parts().into_iter().chain(position);
            parts.extend(kinds.map(|kind| own.part(kind)));
        }
        let mut in_time = Vec::from_iter(dates);
        in_time.sort_by_cached_key(|dates| dates.median_second());
        for (place, later) in in_time.iter().enumerate().skip(1) {
            let first = if dates.len() <= MOST_PAIRED_COLUMNS {
                0
            } else {
                place - 1
            };
            for earlier in &in_time[first..place] {
                parts.push(later.part(DatePartKind::DaysAfter(earlier.column.name.clone())));
            }
        }
        let derived = parts.into_iter().filter_map(|part| Self::of(part, dates));
        derived.filter(Self::varies).collect()
    }

    fn varies(&self) -> bool {
        let mut values = self.values.iter().filter(|value| !value.is_nan());
        let first = values.next();
        values.any(|value| Some(value) != first)
    }

    /// The names that its values stand for, if it holds categories.
    pub fn categories(&self) -> Option<Vec<String>> {
        let names: &[&str] = match self.part.kind {
            DatePartKind::Weekday => &WEEKDAYS,
            DatePartKind::Month => &MONTHS,
            _ => return None,
        };
        Some(names.iter().map(|&name| name.into()).collect())
    }
}

impl Dates {
    fn part(&self, kind: DatePartKind) -> DatePart {
        DatePart {
            date: self.column.name.clone(),
            kind,
        }
    }

    /// A row's seconds since 1970, on the clock that the training rows went by.
    fn clock(&self, row: usize) -> Option<f64> {
        let Moment { clock, offset, .. } = self.moments[row]?;
        let known = &self.column.offsets;
        let (Some(offset), Some(&usual)) = (offset, known.first()) else {
            return Some(clock);
        };
        let shift = f64::from(usual - offset);
        let is_summer_time = offset != 0 && usual != 0 && shift.abs() <= SECONDS_AN_HOUR;
        let is_local = known.contains(&offset) || is_summer_time;
        Some(if is_local { clock } else { clock + shift })
    }

    /// A row's seconds since 1970 in UTC, or on its own clock if training named no zone.
    fn instant(&self, row: usize) -> Option<f64> {
        let moment = self.moments[row]?;
        let offset = self
            .column
            .offsets
            .first()
            .map(|&usual| moment.offset.unwrap_or(usual));
        Some(Moment { offset, ..moment }.instant())
    }

    fn days_after(&self, earlier: &Self) -> Vec<f64> {
        let have_zones = !self.column.offsets.is_empty() && !earlier.column.offsets.is_empty();
        let seconds = if have_zones {
            Self::instant
        } else {
            Self::clock
        };
        let days = |row| {
            let gap = seconds(self, row)?.floor() - seconds(earlier, row)?.floor();
            Some(rounded(gap / SECONDS_A_DAY, STEPS_A_DAY))
        };
        (0..self.moments.len())
            .map(|row| days(row).unwrap_or(f64::NAN))
            .collect()
    }

    fn clocks(&self) -> impl Iterator<Item = f64> {
        self.moments.iter().flatten().map(|moment| moment.clock)
    }

    fn median_second(&self) -> i64 {
        let mut seconds = Vec::from_iter(self.clocks().map(|clock| clock as i64));
        let middle = seconds.len() / 2;
        *seconds.select_nth_unstable(middle).1
    }

    fn calendar_parts(&self) -> Vec<DatePartKind> {
        let earliest = self.clocks().fold(f64::INFINITY, f64::min);
        let days = (self.clocks().fold(earliest, f64::max) - earliest) / SECONDS_A_DAY;
        // Such dates stand for whole months.
        let are_months = self.clocks().all(|clock| civil(clock).day() == 1);
        let kinds = [
            (
                DatePartKind::Weekday,
                days >= LEAST_DAYS_FOR_WEEKDAY && !are_months,
            ),
            (DatePartKind::Month, days >= LEAST_DAYS_FOR_MONTH),
            (DatePartKind::Hour, days >= LEAST_DAYS_FOR_HOUR),
        ];
        let learnable = kinds.into_iter().filter(|&(_, is_learnable)| is_learnable);
        learnable.map(|(kind, _)| kind).collect()
    }
}

fn rounded(value: f64, steps: f64) -> f64 {
    (value * steps).round() / steps
}

/// To the minute, since many spellings have no seconds.
fn hours(time: DateTime) -> f64 {
    f64::from(time.hour()) + f64::from(time.minute()) / 60.0
}

fn years(time: DateTime) -> f64 {
    let days = f64::from(time.day_of_year() - 1) + hours(time) / 24.0;
    f64::from(time.year()) + days / f64::from(time.days_in_year())
}

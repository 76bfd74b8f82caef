//! Dates, times and durations, spelt as a CSV file has them.

use std::fmt;

use arrow_schema::TimeUnit;
use jiff::civil::Time;
use jiff::fmt::strtime;
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, Timestamp};

use crate::cells::dates::EPOCH;

const SECONDS_A_DAY: i64 = 86_400;

/// What a span of time stands for.
#[derive(Debug, Clone, Copy)]
pub(super) enum Meaning {
    Date,
    /// A date and a time in no particular zone.
    LocalTime,
    /// A date and a time on a clock that is so far ahead of UTC.
    Zoned(Offset),
    TimeOfDay,
    Duration,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Temporal {
    /// It counts from 1970, or from midnight.
    span: SignedDuration,
    meaning: Meaning,
}

impl Temporal {
    pub fn new(count: i64, unit: TimeUnit, meaning: Meaning) -> Self {
        let span = match unit {
            TimeUnit::Second => SignedDuration::from_secs(count),
            TimeUnit::Millisecond => SignedDuration::from_millis(count),
            TimeUnit::Microsecond => SignedDuration::from_micros(count),
            TimeUnit::Nanosecond => SignedDuration::from_nanos(count),
        };
        Self { span, meaning }
    }

    /// An instant, as the clocks of a zone show it.
    pub fn zoned(count: i64, unit: TimeUnit, zone: &TimeZone) -> Self {
        let since_1970 = Self::new(count, unit, Meaning::LocalTime).span;
        let instant = Timestamp::from_duration(since_1970);
        let offset = instant.map_or(Offset::UTC, |instant| zone.to_offset(instant));
        Self {
            span: since_1970.saturating_add(offset.duration_since(Offset::UTC)),
            meaning: Meaning::Zoned(offset),
        }
    }

    pub fn date(days: i32) -> Self {
        let seconds = SECONDS_A_DAY * i64::from(days);
        Self::new(seconds, TimeUnit::Second, Meaning::Date)
    }
}

/// The zone that Arrow gives by its name or its offset. An unknown one is taken as UTC.
pub(super) fn zone(name: &str) -> TimeZone {
    let fixed = || Some(TimeZone::fixed(strtime::parse("%:z", name).ok()?.offset()?));
    TimeZone::get(name)
        .ok()
        .or_else(fixed)
        .unwrap_or(TimeZone::UTC)
}

impl fmt::Display for Temporal {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let time = Time::midnight().wrapping_add(self.span);
        match (self.meaning, EPOCH.checked_add(self.span)) {
            (Meaning::TimeOfDay, _) => write!(formatter, "{time}"),
            (Meaning::Duration, _) => {
                let day = SignedDuration::from_secs(SECONDS_A_DAY);
                let days = self.span.as_nanos().div_euclid(day.as_nanos());
                write!(formatter, "{days} days {time}")
            }
            (Meaning::Date, Ok(moment)) => write!(formatter, "{}", moment.date()),
            (Meaning::LocalTime, Ok(moment)) => write!(formatter, "{} {time}", moment.date()),
            (Meaning::Zoned(offset), Ok(moment)) => {
                let sign = if offset.is_negative() { '-' } else { '+' };
                let minutes = offset.seconds().abs() / 60;
                let date = moment.date();
                write!(
                    formatter,
                    "{date} {time}{sign}{:02}:{:02}",
                    minutes / 60,
                    minutes % 60
                )
            }
            (_, Err(_)) => formatter.write_str("a date beyond the year 9999"),
        }
    }
}

//! Dates, times and durations, spelt as a CSV file has them.

use std::fmt;

use arrow_schema::TimeUnit;
use jiff::SignedDuration;
use jiff::civil::Time;

use crate::cells::dates::EPOCH;

const SECONDS_A_DAY: i64 = 86_400;

/// What a span of time stands for.
#[derive(Debug, Clone, Copy)]
pub(super) enum Meaning {
    Date,
    /// A date and a time in no particular zone.
    LocalTime,
    /// A date and a time in UTC.
    Instant,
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

    pub fn date(days: i32) -> Self {
        let seconds = SECONDS_A_DAY * i64::from(days);
        Self::new(seconds, TimeUnit::Second, Meaning::Date)
    }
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
            (Meaning::Instant, Ok(moment)) => write!(formatter, "{} {time}+00:00", moment.date()),
            (_, Err(_)) => formatter.write_str("a date beyond the year 9999"),
        }
    }
}

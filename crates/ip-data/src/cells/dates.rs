//! Dates, with or without a time of day and a zone.

use jiff::civil::{Date, DateTime, ISOWeekDate, Weekday};
use jiff::fmt::strtime;
use jiff::fmt::temporal::Pieces;
use serde::{Deserialize, Serialize};

use super::clock;
use super::date_words::{month_named, words};
use super::digits::is_digits;

pub const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);

/// The years that a date without a day may have. A number such as `3.1415` is then no month.
const LIKELY_YEARS: std::ops::RangeInclusive<i16> = 1700..=2200;

/// The years that a date in digits alone may have.
const COMPACT_YEARS: std::ops::RangeInclusive<i16> = 1900..=2099;

/// A spreadsheet's number of the day on which 1970 began.
pub const SERIAL_OF_EPOCH: f64 = 25_569.0;

/// The numbers that are taken for a spreadsheet's days, from 1927, and for Unix times, from 1973.
/// Both end with 2099.
const SERIAL_DAYS: std::ops::Range<f64> = 1e4..73_051.0;
const UNIX_SECONDS: std::ops::Range<f64> = 1e8..4_102_444_800.0;

/// Abbreviations of zones, with their hours east of Greenwich.
const ZONES: [(&str, f64); 15] = [
    ("z", 0.0),
    ("utc", 0.0),
    ("gmt", 0.0),
    ("bst", 1.0),
    ("cet", 1.0),
    ("cest", 2.0),
    ("jst", 9.0),
    ("est", -5.0),
    ("edt", -4.0),
    ("cst", -6.0),
    ("cdt", -5.0),
    ("mst", -7.0),
    ("mdt", -6.0),
    ("pst", -8.0),
    ("pdt", -7.0),
];

/// Where the day, the month and the year stand in a date such as `01/02/03`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum DateOrder {
    /// As in `31/01/2026`.
    DayFirst,
    /// As in `01/31/2026`.
    MonthFirst,
    /// As in `26-01-31`.
    YearFirst,
}

impl DateOrder {
    pub(crate) const ALL: [Self; 3] = [Self::DayFirst, Self::MonthFirst, Self::YearFirst];
}

impl std::fmt::Display for DateOrder {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(match self {
            Self::DayFirst => "day-first",
            Self::MonthFirst => "month-first",
            Self::YearFirst => "year-first",
        })
    }
}

/// A date, and perhaps a time, as it was written.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Moment {
    /// The seconds since 1970 on the writer's own clock.
    pub clock: f64,
    /// How many seconds that clock is ahead of UTC, if it says.
    pub offset: Option<i32>,
    /// Whether it was read in an assumed order.
    pub needs_order: bool,
    pub has_short_year: bool,
}

/// The date and time that are so many seconds from 1970, to the second.
pub fn civil(seconds: f64) -> DateTime {
    EPOCH.saturating_add(jiff::SignedDuration::from_secs(seconds.floor() as i64))
}

impl Moment {
    fn at(time: DateTime) -> Self {
        Self::of_seconds(time.duration_since(EPOCH).as_secs_f64())
    }

    fn of_seconds(clock: f64) -> Self {
        Self {
            clock,
            offset: None,
            needs_order: false,
            has_short_year: false,
        }
    }

    /// A date such as 20260131.
    pub fn of_compact(number: f64) -> Option<Self> {
        let digits = number as i32;
        let year = i16::try_from(digits / 10_000).ok()?;
        if number.fract() != 0.0 || !COMPACT_YEARS.contains(&year) {
            return None;
        }
        let date = Date::new(year, (digits / 100 % 100) as i8, (digits % 100) as i8);
        Some(Self::at(date.ok()?.into()))
    }

    /// A compact date, a spreadsheet's days, or Unix time in seconds or milliseconds.
    pub fn of_number(number: f64) -> Option<Self> {
        if SERIAL_DAYS.contains(&number) {
            let seconds = (number - SERIAL_OF_EPOCH) * clock::SECONDS_A_DAY;
            return Some(Self::of_seconds(seconds.round()));
        }
        let mut in_seconds = [number, number / 1000.0].into_iter();
        match in_seconds.find(|seconds| UNIX_SECONDS.contains(seconds)) {
            Some(clock) => Some(Self {
                offset: Some(0),
                ..Self::of_seconds(clock)
            }),
            None => Self::of_compact(number),
        }
    }

    /// The seconds since 1970. A time without a zone is taken as UTC.
    pub fn instant(self) -> f64 {
        self.clock - f64::from(self.offset.unwrap_or(0))
    }

    pub fn year(self) -> i16 {
        civil(self.clock).year()
    }
}

/// What is assumed where a date's own spelling does not say.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct DateParser {
    pub order: DateOrder,
    /// The first of the hundred years that two digits stand for.
    pub first_year: i16,
}

impl DateParser {
    pub const USUAL_FIRST_YEAR: i16 = 1950;

    pub fn of(order: DateOrder) -> Self {
        Self {
            order,
            first_year: Self::USUAL_FIRST_YEAR,
        }
    }

    pub fn parse(self, text: &str) -> Option<Moment> {
        if let Ok(pieces) = Pieces::parse(text) {
            let time = pieces.date().to_datetime(pieces.time().unwrap_or_default());
            return Some(Moment {
                offset: pieces.to_numeric_offset().map(|offset| offset.seconds()),
                ..Moment::at(time)
            });
        }
        let text = text.to_lowercase();
        let Some(colon) = text.find(':') else {
            return self.midnight(&text);
        };
        let day = text[..colon].trim_end_matches(|letter: char| letter.is_ascii_digit());
        let time = &text[day.len()..];
        // Unix puts the year last: `Mon Jan 5 10:00:00 UTC 2026`.
        match time.rsplit_once(' ').filter(|(_, year)| is_year(year)) {
            Some((time, year)) => with_time(self.midnight(&format!("{day} {year}"))?, time),
            None => with_time(self.midnight(day)?, time),
        }
    }

    fn midnight(self, text: &str) -> Option<Moment> {
        let words = words(text);
        let date = match words[..] {
            [first, second, third] => match self.period(first, second, third) {
                None => return self.full_date([first, second, third]),
                start => start,
            },
            // Spreadsheets write `Jan-26` for a month, but `Jan 26` is a day without its year.
            [name, short] if short.len() == 2 && !is_digits(name) && !text.trim().contains(' ') => {
                Date::new(self.year(short)?, month_named(name)?, 1).ok()
            }
            [first, second] => {
                first_of_month(first, second).or_else(|| first_of_month(second, first))
            }
            _ => None,
        };
        Some(Moment {
            has_short_year: !words.iter().any(|word| is_year(word)),
            ..Moment::at(date?.into())
        })
    }

    fn year(self, word: &str) -> Option<i16> {
        let number: i16 = word.parse().ok()?;
        match word.len() {
            2 => Some(
                self.first_year
                    .saturating_add((number - self.first_year % 100).rem_euclid(100)),
            ),
            4 => Some(number),
            _ => None,
        }
    }

    /// The start of a quarter, a month or a week: `2026-Q1`, `Q1 2026`, `2026M01` or `2026-W05`.
    fn period(self, first: &str, second: &str, third: &str) -> Option<Date> {
        match [first, second, third] {
            [year, "q", quarter] | ["q", quarter, year] => {
                let quarter: i8 = quarter
                    .parse()
                    .ok()
                    .filter(|quarter| (1..=4).contains(quarter))?;
                Date::new(self.year(year)?, 3 * quarter - 2, 1).ok()
            }
            [year, "m", month] => first_of_month(year, month),
            [year, "w", week] => {
                let monday =
                    ISOWeekDate::new(self.year(year)?, week.parse().ok()?, Weekday::Monday);
                Some(monday.ok()?.date())
            }
            _ => None,
        }
    }

    fn full_date(self, [first, second, third]: [&str; 3]) -> Option<Moment> {
        let own_order = if is_year(first) {
            Some(DateOrder::YearFirst)
        } else if month_named(first).is_some() {
            Some(DateOrder::MonthFirst)
        } else {
            month_named(second).map(|_| DateOrder::DayFirst)
        };
        let [year, its_month, day] = match own_order.unwrap_or(self.order) {
            DateOrder::DayFirst => [third, second, first],
            DateOrder::MonthFirst => [third, first, second],
            DateOrder::YearFirst => [first, second, third],
        };
        let date = Date::new(self.year(year)?, month(its_month)?, day.parse().ok()?).ok()?;
        Some(Moment {
            needs_order: own_order.is_none(),
            has_short_year: !is_year(year),
            ..Moment::at(date.into())
        })
    }
}

/// A day's midnight, moved to a time that may name its zone.
fn with_time(midnight: Moment, mut text: &str) -> Option<Moment> {
    let mut offset = None;
    if let Some(sign) = text.find(['+', '-']) {
        let digits = text[sign..].split(' ').next()?;
        let parsed = ["%z", "%:z", "%:::z"]
            .iter()
            .find_map(|format| strtime::parse(format, digits).ok())?;
        offset = Some(parsed.offset()?.seconds());
        text = text[..sign].trim_end();
    }
    // The longest match, so that `cest` is not taken for `est`.
    let zones = ZONES.iter().filter(|(name, _)| text.ends_with(name));
    if let Some((name, hours)) = zones.max_by_key(|(name, _)| name.len()) {
        offset = offset.or(Some((clock::SECONDS_AN_HOUR * hours) as i32));
        text = text[..text.len() - name.len()].trim_end();
    }
    let seconds = clock::seconds(text).filter(|&seconds| seconds <= clock::SECONDS_A_DAY)?;
    Some(Moment {
        clock: midnight.clock + seconds,
        offset,
        ..midnight
    })
}

fn month(word: &str) -> Option<i8> {
    month_named(word).or_else(|| word.parse().ok())
}

fn is_year(word: &str) -> bool {
    word.len() == 4 && is_digits(word)
}

fn first_of_month(year_word: &str, month_word: &str) -> Option<Date> {
    let year = year_word
        .parse()
        .ok()
        .filter(|year| LIKELY_YEARS.contains(year))?;
    Date::new(year, month(month_word)?, 1).ok()
}

//! Dates, with or without a time of day and a zone.

use jiff::Timestamp;
use jiff::civil::{Date, DateTime, ISOWeekDate, Weekday};
use jiff::fmt::strtime;

use super::clock;
use super::digits::is_digits;

pub const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);

/// The years that a date without a day may have. A number such as `3.1415` is then no month.
const LIKELY_YEARS: std::ops::RangeInclusive<i16> = 1700..=2200;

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

/// How to take a date such as `01-02-03`, whose own spelling does not say.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Order {
    DayMonthYear,
    MonthDayYear,
    YearMonthDay,
}

/// The seconds since 1970. A time without a zone is taken as UTC.
pub fn seconds(text: &str, order: Order) -> Option<f64> {
    if let Ok(instant) = text.parse::<Timestamp>() {
        return Some(instant.as_duration().as_secs_f64());
    }
    if let Ok(moment) = text.parse::<DateTime>() {
        return Some(moment.duration_since(EPOCH).as_secs_f64());
    }
    let text = text.to_lowercase();
    let Some(colon) = text.find(':') else {
        return midnight(&text, order);
    };
    let day = text[..colon].trim_end_matches(|letter: char| letter.is_ascii_digit());
    let time = &text[day.len()..];
    // Unix puts the year last: `Mon Jan 5 10:00:00 UTC 2026`.
    if let Some((time, year)) = time.rsplit_once(' ').filter(|(_, year)| is_year(year)) {
        return Some(midnight(&format!("{day} {year}"), order)? + time_in_utc(time)?);
    }
    Some(midnight(day, order)? + time_in_utc(time)?)
}

/// The seconds from the day's midnight in UTC to a time that may name its zone.
fn time_in_utc(mut text: &str) -> Option<f64> {
    let mut east = None;
    if let Some(sign) = text.find(['+', '-']) {
        let offset = text[sign..].split(' ').next()?;
        let parsed = ["%z", "%:z", "%:::z"]
            .iter()
            .find_map(|format| strtime::parse(format, offset).ok())?;
        east = Some(f64::from(parsed.offset()?.seconds()));
        text = text[..sign].trim_end();
    }
    // The longest match, so that `cest` is not taken for `est`.
    let zones = ZONES.iter().filter(|(name, _)| text.ends_with(name));
    if let Some((name, hours)) = zones.max_by_key(|(name, _)| name.len()) {
        east = east.or(Some(clock::SECONDS_AN_HOUR * hours));
        text = text[..text.len() - name.len()].trim_end();
    }
    let seconds = clock::seconds(text).filter(|&seconds| seconds <= clock::SECONDS_A_DAY)?;
    Some(seconds - east.unwrap_or(0.0))
}

fn midnight(text: &str, order: Order) -> Option<f64> {
    let words = words(text);
    let date = match words[..] {
        [first, second, third] => {
            period(first, second, third).or_else(|| full_date([first, second, third], text, order))
        }
        // Spreadsheets write `Jan-26` for a month, but `Jan 26` is a day without its year.
        [name, short]
            if month_named(name).is_some() && short.len() == 2 && !text.trim().contains(' ') =>
        {
            Date::new(year(short)?, month_named(name)?, 1).ok()
        }
        [first, second] => first_of_month(first, second).or_else(|| first_of_month(second, first)),
        _ => None,
    };
    Some(DateTime::from(date?).duration_since(EPOCH).as_secs_f64())
}

/// The runs of digits and of letters, without weekdays and the words that only join them.
fn words(text: &str) -> Vec<&str> {
    const FILLERS: [&str; 10] = ["t", "at", "of", "st", "nd", "rd", "th", "年", "月", "日"];
    const WEEKDAYS: [&str; 7] = [
        "monday",
        "tuesday",
        "wednesday",
        "thursday",
        "friday",
        "saturday",
        "sunday",
    ];
    let mut words = Vec::new();
    for mut rest in text.split(|letter: char| !letter.is_alphanumeric()) {
        while let Some(first) = rest.chars().next() {
            let end = rest.find(|letter: char| letter.is_ascii_digit() != first.is_ascii_digit());
            let (word, after) = rest.split_at(end.unwrap_or(rest.len()));
            if !FILLERS.contains(&word) && abbreviated(word, &WEEKDAYS).is_none() {
                words.push(word);
            }
            rest = after;
        }
    }
    words
}

/// The place of the name that starts with a word of three letters or more.
fn abbreviated(word: &str, names: &[&str]) -> Option<usize> {
    names
        .iter()
        .position(|name| word.len() >= 3 && name.starts_with(word))
}

fn month_named(word: &str) -> Option<i8> {
    const MONTHS: [&str; 12] = [
        "january",
        "february",
        "march",
        "april",
        "may",
        "june",
        "july",
        "august",
        "september",
        "october",
        "november",
        "december",
    ];
    abbreviated(word, &MONTHS).map(|place| place as i8 + 1)
}

fn month(word: &str) -> Option<i8> {
    month_named(word).or_else(|| word.parse().ok())
}

fn is_year(word: &str) -> bool {
    word.len() == 4 && is_digits(word)
}

/// Two digits stand for a year from 1969 to 2068, as in POSIX.
fn year(word: &str) -> Option<i16> {
    if is_year(word) {
        return word.parse().ok();
    }
    strtime::parse("%y", word)
        .ok()
        .filter(|_| word.len() == 2)?
        .year()
}

fn first_of_month(year_word: &str, month_word: &str) -> Option<Date> {
    let year = year_word
        .parse()
        .ok()
        .filter(|year| LIKELY_YEARS.contains(year))?;
    Date::new(year, month(month_word)?, 1).ok()
}

/// The start of a quarter, a month or a week: `2026-Q1`, `Q1 2026`, `2026M01` or `2026-W05`.
fn period(first: &str, second: &str, third: &str) -> Option<Date> {
    match [first, second, third] {
        [its_year, "q", quarter] | ["q", quarter, its_year] => {
            let quarter: i8 = quarter
                .parse()
                .ok()
                .filter(|quarter| (1..=4).contains(quarter))?;
            Date::new(year(its_year)?, 3 * quarter - 2, 1).ok()
        }
        [its_year, "m", its_month] => first_of_month(its_year, its_month),
        [its_year, "w", week] => Some(
            ISOWeekDate::new(year(its_year)?, week.parse().ok()?, Weekday::Monday)
                .ok()?
                .date(),
        ),
        _ => None,
    }
}

fn full_date(words: [&str; 3], text: &str, assumed: Order) -> Option<Date> {
    let [first, second, third] = words;
    let order = if is_year(first) {
        Order::YearMonthDay
    } else if month_named(first).is_some() {
        Order::MonthDayYear
    } else if month_named(second).is_some() {
        Order::DayMonthYear
    } else if assumed == Order::YearMonthDay && !text.contains('-') {
        // Short years seldom come first, except in the shortened ISO form.
        return None;
    } else {
        assumed
    };
    let [its_year, its_month, day] = match order {
        Order::DayMonthYear => [third, second, first],
        Order::MonthDayYear => [third, first, second],
        Order::YearMonthDay => [first, second, third],
    };
    Date::new(year(its_year)?, month(its_month)?, day.parse().ok()?).ok()
}

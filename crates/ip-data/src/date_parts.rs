//! Columns of dates, and the ordinary columns that are derived from them.

use serde::{Deserialize, Serialize};

use crate::cells::dates::DateOrder;

/// A column of dates, with what new data needs in order to be read as it was.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct DateColumn {
    /// Its name.
    pub name: String,
    /// How it wrote days and months, if it wrote them as numbers without a full year first.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub spelling: Option<DateSpelling>,
    /// The first of the hundred years that two digits stand for.
    pub first_year: i16,
    /// The offsets from UTC that its times named, in seconds, the commonest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub offsets: Vec<i32>,
    /// Whether some of its cells were no dates. Such cells are then missing in new data too.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_other_cells: bool,
}

impl DateColumn {
    /// Whether any of these parts is derived from it.
    pub fn gives_any<'a>(&self, parts: impl IntoIterator<Item = &'a DatePart>) -> bool {
        let mut sources = parts.into_iter().flat_map(DatePart::sources);
        sources.any(|name| *name == self.name)
    }
}

/// How a date such as `01/02/2026` is written.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct DateSpelling {
    /// Which of its numbers is which.
    pub order: DateOrder,
    /// What follows the first.
    pub separator: char,
}

/// A column that is derived from dates.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct DatePart {
    /// The name of the column of dates.
    pub date: String,
    /// What it takes from them.
    pub kind: DatePartKind,
}

/// What a [`DatePart`] takes from a date.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum DatePartKind {
    /// Categories from `Monday` to `Sunday`.
    Weekday,
    /// Categories from `January` to `December`.
    Month,
    /// The time of day: 14.5 is half past two.
    Hour,
    /// The position in time: 2026.5 is the middle of 2026.
    Year,
    /// The days since the date in the column of this name.
    DaysAfter(String),
}

impl DatePart {
    /// The name of its column, such as `ordered (weekday)`.
    pub fn name(&self) -> String {
        let date = &self.date;
        match &self.kind {
            DatePartKind::Weekday => format!("{date} (weekday)"),
            DatePartKind::Month => format!("{date} (month)"),
            DatePartKind::Hour => format!("{date} (hour)"),
            DatePartKind::Year => format!("{date} (year)"),
            DatePartKind::DaysAfter(earlier) => format!("{date} (days after {earlier})"),
        }
    }

    /// The names of the columns that it is derived from.
    pub fn sources(&self) -> impl Iterator<Item = &String> {
        let earlier = match &self.kind {
            DatePartKind::DaysAfter(earlier) => Some(earlier),
            _ => None,
        };
        std::iter::once(&self.date).chain(earlier)
    }

    /// Whether its values change merely because time passes.
    pub fn follows_the_calendar(&self) -> bool {
        matches!(
            self.kind,
            DatePartKind::Weekday | DatePartKind::Month | DatePartKind::Year
        )
    }
}

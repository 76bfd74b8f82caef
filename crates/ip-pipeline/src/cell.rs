//! A table's cell, as a reason shows it.

use std::fmt;

use ip_data::{Table, Values};
use serde::Serialize;

/// The value of one column in one row.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Cell {
    /// A number, before any scaling.
    Number(f64),
    /// The name of a category.
    Category(String),
    /// One word of a text.
    Word(String),
    /// A whole text.
    Text(String),
    /// No value.
    Missing,
}

impl Cell {
    /// The cell at a place in a table.
    pub fn at(table: &Table, row: usize, column: usize) -> Self {
        let value = table.values.at(row, column);
        match (table.categories.get(&column), &table.values) {
            _ if value.is_nan() => Self::Missing,
            (Some(names), _) => names
                .get(value as usize)
                .map_or(Self::Missing, |name| Self::Category(name.clone())),
            // Through its shortest text, or 0.1 would show as 0.10000000149011612.
            (None, Values::Single(_)) => {
                Self::Number((value as f32).to_string().parse().unwrap_or(value))
            }
            (None, _) => Self::Number(value),
        }
    }
}

/// A missing value is no text at all.
impl fmt::Display for Cell {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Number(number) if number.fract() == 0.0 && number.abs() < 1e16 => {
                write!(formatter, "{number}")
            }
            // This form has an exponent where the digits would be many.
            Self::Number(number) => write!(formatter, "{number:?}"),
            Self::Category(text) | Self::Word(text) | Self::Text(text) => formatter.write_str(text),
            Self::Missing => Ok(()),
        }
    }
}

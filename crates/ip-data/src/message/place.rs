//! Where in the data something was found.

use std::fmt;

use super::quote::quoted;

/// What the numbers of records count.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum RecordKind {
    /// Lines of a text file.
    Line,
    /// Rows of a sheet, of an array or of columns in memory.
    #[default]
    Row,
    /// Images of an array.
    Sample,
}

/// One record of the data.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct RecordPlace {
    /// What its number counts.
    pub kind: RecordKind,
    /// Counted from 1.
    pub number: u64,
}

/// One column of the data.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ColumnPlace {
    /// Counted from 0.
    pub index: usize,
    /// Empty if it has none.
    pub name: String,
}

/// One cell of the data.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CellPlace {
    /// Its record.
    pub record: RecordPlace,
    /// Its column.
    pub column: ColumnPlace,
}

/// The cells of a column of numbers that are no plain, finite numbers.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct BadCells {
    /// Their column.
    pub column: ColumnPlace,
    /// How many there are.
    pub count: usize,
    /// The record and the text of the first few.
    pub examples: Vec<(RecordPlace, String)>,
}

/// How many records a message lists.
pub(crate) const MOST_RECORDS: usize = 6;

/// What a column is called in a file without a header.
pub(crate) fn positional(index: usize) -> String {
    format!("column {}", index + 1)
}

/// The index of the column that [`positional`] gives this name.
pub(crate) fn position_of(name: &str) -> Option<usize> {
    name.strip_prefix("column ")?
        .parse::<usize>()
        .ok()?
        .checked_sub(1)
}

impl fmt::Display for RecordKind {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Line => "line",
            Self::Row => "row",
            Self::Sample => "sample",
        })
    }
}

impl fmt::Display for RecordPlace {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} {}", self.kind, self.number)
    }
}

impl fmt::Display for ColumnPlace {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let position = positional(self.index);
        if self.name.is_empty() || self.name == position {
            formatter.write_str(&position)
        } else {
            write!(formatter, "{position} ({})", quoted(&self.name))
        }
    }
}

impl fmt::Display for CellPlace {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}, {}", self.record, self.column)
    }
}

impl BadCells {
    /// The examples, and how many more there are.
    pub(crate) fn listed(&self) -> String {
        let show = |(record, text): &(RecordPlace, String)| format!("{} on {record}", quoted(text));
        let shown = Vec::from_iter(self.examples.iter().map(show)).join(", ");
        match self.count.saturating_sub(self.examples.len()) {
            0 => shown,
            more => format!("{shown} and {more} more"),
        }
    }
}

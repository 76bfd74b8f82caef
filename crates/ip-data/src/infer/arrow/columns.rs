//! What a schema says of its columns, and some rows of them.

use std::ops::Range;

use arrow_array::{ArrayRef, RecordBatch};
use arrow_schema::{DataType, Schema};

use super::cells::cells;
use crate::infer::heading::Heading;
use crate::infer::identifiers::{SAMPLE_CELLS, starts_like_codes};
use crate::message::problem::Problem;

/// What a column holds, whatever the width or the encoding of its type.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Contents {
    Nulls,
    Numbers,
    Booleans,
    Text,
    Dates,
    Durations,
    /// Lists, structures, bytes and the like.
    Unreadable,
}

impl Contents {
    pub fn of(data_type: &DataType) -> Self {
        match data_type {
            DataType::Null => Self::Nulls,
            DataType::Boolean => Self::Booleans,
            DataType::Utf8 | DataType::LargeUtf8 | DataType::Utf8View => Self::Text,
            DataType::Date32 | DataType::Date64 | DataType::Timestamp(..) => Self::Dates,
            DataType::Time32(_) | DataType::Time64(_) | DataType::Duration(_) => Self::Durations,
            DataType::Dictionary(_, values) => Self::of(values),
            other if other.is_numeric() => Self::Numbers,
            _ => Self::Unreadable,
        }
    }
}

/// Some rows of a table.
pub(crate) struct Columns {
    pub rows: usize,
    /// By their places in the schema. A column that is not wanted may be absent.
    pub arrays: Vec<Option<ArrayRef>>,
}

impl From<RecordBatch> for Columns {
    fn from(batch: RecordBatch) -> Self {
        Self {
            rows: batch.num_rows(),
            arrays: batch.columns().iter().cloned().map(Some).collect(),
        }
    }
}

impl Columns {
    /// Keeps at most `rows`, and returns the others if there are any.
    pub fn split_off(&mut self, rows: usize) -> Option<Self> {
        if self.rows <= rows {
            return None;
        }
        let rest = self.slice(rows..self.rows);
        *self = self.slice(0..rows);
        Some(rest)
    }

    fn slice(&self, rows: Range<usize>) -> Self {
        let slice = |array: &Option<ArrayRef>| Some(array.as_ref()?.slice(rows.start, rows.len()));
        Self {
            rows: rows.len(),
            arrays: self.arrays.iter().map(slice).collect(),
        }
    }

    /// The places of the columns that [start like codes](starts_like_codes).
    pub fn codes(&self) -> Vec<usize> {
        let holds_codes = |array: &ArrayRef| {
            let sample = array.slice(0, self.rows.min(SAMPLE_CELLS));
            let cell = cells(&sample);
            let text = |row| cell(row).spelt(&mut String::new()).to_owned();
            let texts = Vec::from_iter((0..sample.len()).map(text));
            starts_like_codes(texts.iter().map(String::as_str))
        };
        (0..self.arrays.len())
            .filter(|&place| self.arrays[place].as_ref().is_some_and(holds_codes))
            .collect()
    }
}

pub(crate) fn heading(schema: &Schema) -> Result<Heading, Problem> {
    let fields = schema.fields();
    if fields.is_empty() {
        return Err("there are no columns".into());
    }
    let places_of = |is: fn(&DataType) -> bool| {
        Vec::from_iter((0..fields.len()).filter(|&place| is(fields[place].data_type())))
    };
    let names = fields.iter().map(|field| field.name().trim().into());
    Ok(Heading {
        integers: places_of(|data_type| data_type.is_integer() && *data_type != DataType::UInt64),
        categorical: places_of(|data_type| matches!(data_type, DataType::Dictionary(..))),
        unreadable: places_of(|data_type| Contents::of(data_type) == Contents::Unreadable),
        ..Heading::with_names(names.collect())
    })
}

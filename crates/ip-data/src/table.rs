//! Named columns of numbers, categories or text.

use std::collections::{BTreeMap, BTreeSet};

use crate::cells::amounts::DecimalMark;
use crate::date_parts::{DateColumn, DatePart};
use crate::texts::{Texts, number_text};
use crate::values::Values;

/// Columns of numbers or categories, and perhaps of text.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct Table {
    /// The name of each column.
    pub names: Vec<String>,
    /// One row a sample. NaN is a missing value.
    pub values: Values,
    /// For each column of categories, their names. Its values are indices of those.
    pub categories: BTreeMap<usize, Vec<String>>,
    /// The columns of free text. One of short strings may also be among `names`, as categories.
    pub text_columns: Vec<TextColumn>,
    /// The columns of dates in its source. It holds only their parts.
    pub dates: Vec<DateColumn>,
    /// The columns that are derived from those, by their places. They follow all others.
    pub date_parts: BTreeMap<usize, DatePart>,
    /// The places of the columns whose type the user gave.
    pub declared: BTreeSet<usize>,
    /// The number of columns in its file, if that had no header.
    pub positions: Option<usize>,
    /// The spellings of a missing value in its file, if the user gave them.
    pub missing: Option<Vec<String>>,
    /// The decimal mark of each column that separated thousands in its file.
    pub decimal_marks: BTreeMap<usize, DecimalMark>,
    /// Columns that are no features, but tell how the rows are related.
    pub side_columns: Vec<SideColumn>,
    /// The columns that say whom each row is about, as they were spelt.
    pub identifiers: Vec<IdColumn>,
    /// The name of the column that gave the labels their weights, if one did.
    pub weight_column: Option<String>,
    /// The mean of that column, by which the labels' weights were divided.
    pub weight_unit: Option<f64>,
    /// The file's data rows that the table lacks, such as those without a label. They count from
    /// 0 and are in rising order. Those after its last row are not listed.
    pub skipped_rows: Vec<usize>,
}

/// A column of free text.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TextColumn {
    /// Its name.
    pub name: String,
    /// Each row's cell, without its padding. A missing one is empty.
    pub texts: Texts,
}

impl TextColumn {
    /// A copy of the given rows.
    #[must_use]
    pub fn select(&self, rows: &[usize]) -> Self {
        Self {
            name: self.name.clone(),
            texts: self.texts.select(rows),
        }
    }
}

/// A column that says whom each row is about.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct IdColumn {
    /// Its name.
    pub name: String,
    /// Each row's cell, without its padding.
    pub texts: Texts,
    /// Whether the user named it. If not, it was recognised.
    pub is_declared: bool,
    /// Whether its source gave it a type of integers that fit an `i64`. Parquet and Arrow results
    /// then have that type, so that they can be joined to the source.
    pub is_integers: bool,
}

impl IdColumn {
    /// A copy of the given rows.
    #[must_use]
    pub fn select(&self, rows: &[usize]) -> Self {
        Self {
            name: self.name.clone(),
            texts: self.texts.select(rows),
            is_declared: self.is_declared,
            is_integers: self.is_integers,
        }
    }
}

/// A column that decides which rows are held out together. No model learns from it.
#[derive(Debug, Clone, PartialEq)]
pub struct SideColumn {
    /// Its name.
    pub name: String,
    /// What it tells.
    pub role: SideRole,
    /// One value a row. NaN is a missing value.
    pub values: Vec<f64>,
}

/// What a [`SideColumn`] tells.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SideRole {
    /// Rows with the same value belong together.
    Group,
    /// Larger values are later.
    Time,
    /// It looks like an identifier, so rows with the same value may belong together.
    Identifier,
}

impl Table {
    /// A table with no categories, from an array of `f64` or `f32`. It keeps that precision.
    pub fn of_numbers(names: Vec<String>, values: impl Into<Values>) -> Self {
        Self {
            names,
            values: values.into(),
            ..Self::default()
        }
    }

    /// The number of missing values in each column.
    pub fn missing_counts(&self) -> Vec<usize> {
        self.values.missing_counts()
    }

    /// A column's values as text: the names of its categories, or its numbers at their shortest.
    pub fn texts(&self, place: usize) -> Texts {
        let names = self.categories.get(&place);
        let text = |&value: &f64| match names {
            Some(names) if !value.is_nan() => names[value as usize].clone(),
            _ => number_text(value),
        };
        self.values.column(place).iter().map(text).collect()
    }

    /// The row that holds a record of its file, unless that was skipped or is past the end.
    pub fn row_of(&self, record: usize) -> Option<usize> {
        row_of(record, &self.skipped_rows).filter(|&row| row < self.values.nrows())
    }

    /// A copy of the given rows, as a table of its own that has skipped none.
    #[must_use]
    pub fn select(&self, rows: &[usize]) -> Self {
        let select = |column: &SideColumn| SideColumn {
            name: column.name.clone(),
            role: column.role,
            values: rows.iter().map(|&row| column.values[row]).collect(),
        };
        Self {
            names: self.names.clone(),
            values: self.values.select(rows),
            categories: self.categories.clone(),
            text_columns: self
                .text_columns
                .iter()
                .map(|column| column.select(rows))
                .collect(),
            dates: self.dates.clone(),
            date_parts: self.date_parts.clone(),
            declared: self.declared.clone(),
            positions: self.positions,
            missing: self.missing.clone(),
            decimal_marks: self.decimal_marks.clone(),
            side_columns: self.side_columns.iter().map(select).collect(),
            identifiers: self
                .identifiers
                .iter()
                .map(|column| column.select(rows))
                .collect(),
            weight_column: self.weight_column.clone(),
            weight_unit: self.weight_unit,
            skipped_rows: Vec::new(),
        }
    }
}

/// The place of a record among the rows, unless it is one of those that were skipped.
pub(crate) fn row_of(record: usize, skipped: &[usize]) -> Option<usize> {
    Some(record - skipped.binary_search(&record).err()?)
}

/// The place of a row among the records, given those that were skipped.
pub fn record_of(row: usize, skipped: &[usize]) -> usize {
    // The record `skipped[n]` has `skipped[n] - n` rows before it, which never falls as n rises.
    let mut low = 0;
    let mut high = skipped.len();
    while low < high {
        let middle = low.midpoint(high);
        if skipped[middle] - middle <= row {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    row + low
}

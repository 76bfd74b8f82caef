//! Named columns of numbers or categories.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use ndarray::{Array2, Axis, Zip};

use crate::{Dataset, DecimalMark, Features};

/// Columns of numbers or categories.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct Table {
    /// The name of each column.
    pub names: Vec<String>,
    /// One row a sample. NaN is a missing value.
    pub values: Array2<f64>,
    /// For each column of categories, their names. Its values are indices of those.
    pub categories: BTreeMap<usize, Vec<String>>,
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
    /// The file's data rows that the table lacks, such as those without a label. They count from
    /// 0 and are in rising order. Those after its last row are not listed.
    pub skipped_rows: Vec<usize>,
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
    /// A table with no categories.
    pub fn of_numbers(names: Vec<String>, values: Array2<f64>) -> Self {
        Self {
            names,
            values,
            ..Self::default()
        }
    }

    /// The number of missing values in each column.
    pub fn missing_counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.values.ncols()];
        for row in self.values.outer_iter() {
            Zip::from(&mut counts[..])
                .and(row)
                .for_each(|count, value| *count += usize::from(value.is_nan()));
        }
        counts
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
            values: self.values.select(Axis(0), rows),
            categories: self.categories.clone(),
            declared: self.declared.clone(),
            positions: self.positions,
            missing: self.missing.clone(),
            decimal_marks: self.decimal_marks.clone(),
            side_columns: self.side_columns.iter().map(select).collect(),
            skipped_rows: Vec::new(),
        }
    }
}

impl Dataset {
    /// As in [`Table::skipped_rows`]. Images have none.
    pub fn skipped_rows(&self) -> &[usize] {
        if let Features::Table(table) = &self.features {
            &table.skipped_rows
        } else {
            &[]
        }
    }

    /// The place of a row among its file's records, which include the skipped ones.
    pub fn record_of(&self, row: usize) -> usize {
        record_of(row, self.skipped_rows())
    }

    /// The row that holds a record of its file, unless that was skipped or is past the end.
    pub fn row_of(&self, record: usize) -> Option<usize> {
        let skipped_before = self.skipped_rows().binary_search(&record).err()?;
        Some(record - skipped_before).filter(|&row| row < self.rows())
    }

    /// A copy of some adjacent rows, with the records that were skipped before each of them.
    #[must_use]
    pub fn slice(&self, rows: Range<usize>) -> Self {
        let start = rows
            .start
            .checked_sub(1)
            .map_or(0, |previous| self.record_of(previous) + 1);
        let end = rows
            .end
            .checked_sub(1)
            .map_or(0, |last| self.record_of(last));
        let mut slice = self.select(&Vec::from_iter(rows));
        if let Features::Table(table) = &mut slice.features {
            let skipped = self
                .skipped_rows()
                .iter()
                .filter(|record| (start..end).contains(record));
            table.skipped_rows = skipped.map(|record| record - start).collect();
        }
        slice
    }
}

/// The place of a row among the records, given those that were skipped.
pub(crate) fn record_of(row: usize, skipped: &[usize]) -> usize {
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

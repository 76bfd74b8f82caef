//! Named columns of numbers or categories.

use std::collections::{BTreeMap, BTreeSet};

use ndarray::{Array2, Axis};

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
    /// Columns that are no features, but tell how the rows are related.
    pub side_columns: Vec<SideColumn>,
    /// The file's data rows that the table lacks, such as those without a label. They count from
    /// 0 and are in rising order.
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
        Self { names, values, ..Self::default() }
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
            side_columns: self.side_columns.iter().map(select).collect(),
            skipped_rows: Vec::new(),
        }
    }
}

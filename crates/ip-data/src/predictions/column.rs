//! The columns of a file of results, whatever its format.

use crate::table::IdColumn;
use crate::texts::Texts;

/// A column of results that follows `row`, such as a decision or a reason.
#[derive(Debug, Clone, PartialEq)]
pub struct ExtraColumn {
    pub(super) name: String,
    pub(super) cells: Cells,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Cells {
    Text(Texts),
    /// Signed integers of up to 64 bits, as they are spelt.
    Integers(Texts),
    Numbers(Vec<f64>),
    /// Probabilities, as their natural logarithms.
    Probabilities(Vec<f64>),
    Flags(Vec<Option<bool>>),
}

impl ExtraColumn {
    pub(super) fn new(name: impl Into<String>, cells: Cells) -> Self {
        Self {
            name: name.into(),
            cells,
        }
    }

    /// One text a row. An empty one is missing. In CSV it is guarded and quoted.
    pub fn text(name: impl Into<String>, cells: impl IntoIterator<Item: AsRef<str>>) -> Self {
        Self::new(name, Cells::Text(cells.into_iter().collect()))
    }

    /// One number a row. NaN is missing.
    pub fn numbers(name: impl Into<String>, cells: impl IntoIterator<Item = f64>) -> Self {
        Self::new(name, Cells::Numbers(cells.into_iter().collect()))
    }

    /// An identifier under this heading. It is text, unless it [is integers](IdColumn::is_integers).
    pub fn identifier(heading: impl Into<String>, column: &IdColumn) -> Self {
        let texts = column.texts.clone();
        let cells = if column.is_integers {
            Cells::Integers(texts)
        } else {
            Cells::Text(texts)
        };
        Self::new(heading, cells)
    }
}

/// One record of a file of results.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct OutputRecord {
    /// Its cell in the column `row`.
    pub number: usize,
    /// Its row in the other columns. Without one, those cells are missing.
    pub row: Option<usize>,
}

/// The heading of [`OutputRecord::number`].
pub(super) const NUMBER_HEADING: &str = "row";

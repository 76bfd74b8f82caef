//! Cells that have been read, before their columns have types.

use super::marks::Marks;
use super::selection::{Kind, Selection};
use crate::message::place::{CellPlace, RecordKind, RecordPlace};
use crate::texts::Texts;

/// The most values in a table that is held whole: 16 GB.
pub(crate) const MOST_VALUES: usize = 2_000_000_000;

/// About how many values a source of numbers adds to a grid at a time.
pub(crate) const BATCH_VALUES: usize = 1 << 17;

/// A cell that is neither a number nor missing is a NaN that holds the index of its text.
const TEXT_TAG: u64 = 0x7FFC << 48;

pub(crate) fn text_cell(index: usize) -> f64 {
    f64::from_bits(TEXT_TAG | index as u64)
}

pub(crate) fn text_index(cell: f64) -> Option<usize> {
    (cell.to_bits() >> 48 == TEXT_TAG >> 48).then(|| (cell.to_bits() ^ TEXT_TAG) as usize)
}

/// Text in one column. Two entries may hold the same.
pub(crate) struct Text {
    /// The column's place among the features; none for the label.
    pub feature: Option<usize>,
    pub text: String,
}

/// The selected columns of some rows. Every source fills one, and type inference reads it.
#[derive(Default)]
pub(crate) struct Grid {
    /// The features, row after row.
    pub cells: Vec<f64>,
    /// The features in place of `cells`, while they are all numbers of single precision. Those
    /// cannot hold text.
    pub singles: Option<Vec<f32>>,
    /// The index of each row's label among the texts, if there is a label.
    pub labels: Vec<usize>,
    pub texts: Vec<Text>,
    /// The text of each of the selection's copied columns. It is empty while there are no rows.
    pub copies: Vec<Texts>,
    /// The number of each row's record in the source.
    pub lines: Vec<u64>,
    /// What those numbers count.
    pub record_kind: RecordKind,
    /// The lines of the records that are not among the rows, in rising order.
    pub skipped_lines: Vec<u64>,
    pub marks: Marks,
    /// What separated the cells, if they came from text.
    pub separator: u8,
    /// Whether the source may be waiting for an answer to these records.
    pub is_awaited: bool,
}

impl Grid {
    /// An empty grid for numbers that are exact in single precision. It keeps that precision unless
    /// a column is to hold categories, text or dates.
    pub fn for_singles(selection: &Selection) -> Self {
        let has_categories = selection
            .features
            .iter()
            .any(|feature| matches!(feature.kind, Kind::Categories | Kind::Text | Kind::Dates));
        Self {
            singles: (!has_categories).then(Vec::new),
            ..Self::default()
        }
    }

    pub fn rows(&self) -> usize {
        self.lines.len()
    }

    /// One cell of a grid with so many features a row.
    pub fn cell(&self, row: usize, feature: usize, width: usize) -> f64 {
        match &self.singles {
            Some(singles) => singles[row * width + feature].into(),
            None => self.cells[row * width + feature],
        }
    }

    pub fn label(&self, row: usize) -> &str {
        &self.texts[self.labels[row]].text
    }

    /// Takes out these rows, which are in rising order, and remembers their lines.
    pub fn skip_rows(&mut self, rows: &[usize]) {
        if rows.is_empty() {
            return;
        }
        let row_count = self.rows();
        self.skipped_lines
            .extend(rows.iter().map(|&row| self.lines[row]));
        self.skipped_lines.sort_unstable();
        remove_rows(&mut self.cells, row_count, rows);
        remove_rows(&mut self.lines, row_count, rows);
        remove_rows(&mut self.labels, row_count, rows);
        for copy in &mut self.copies {
            let kept = (0..row_count).filter(|row| rows.binary_search(row).is_err());
            *copy = kept.map(|row| copy.get(row)).collect();
        }
        if let Some(singles) = &mut self.singles {
            remove_rows(singles, row_count, rows);
        }
    }

    /// Its copies, of which there are to be this many.
    pub fn copies_mut(&mut self, count: usize) -> &mut [Texts] {
        self.copies.resize_with(count, Texts::default);
        &mut self.copies
    }

    /// A row's record, for a message.
    pub fn record(&self, row: usize) -> RecordPlace {
        RecordPlace {
            kind: self.record_kind,
            number: self.lines[row],
        }
    }

    /// A cell's place, for a message. `column` counts in the source.
    pub fn place(&self, row: usize, column: usize, selection: &Selection) -> CellPlace {
        CellPlace {
            record: self.record(row),
            column: selection.describe(column),
        }
    }

    /// Adds a text, and returns its index.
    pub fn add_text(&mut self, feature: Option<usize>, text: String) -> usize {
        self.texts.push(Text { feature, text });
        self.texts.len() - 1
    }

    /// The cell for a number that came as one. An infinity becomes text, and so a bad cell.
    #[inline]
    pub fn number_cell(&mut self, feature: usize, number: f64) -> f64 {
        if number.is_finite() {
            number
        } else if number.is_nan() {
            // Another NaN could pass for a cell of text.
            f64::NAN
        } else {
            text_cell(self.add_text(Some(feature), number.to_string()))
        }
    }

    /// Moves a batch from `cells` to `singles`, if the grid has those. If the batch holds text, the
    /// earlier rows move to `cells` for good.
    pub fn narrow(&mut self) {
        let Some(mut singles) = self.singles.take() else {
            return;
        };
        if self.cells.iter().any(|&cell| text_index(cell).is_some()) {
            self.cells.splice(..0, singles.into_iter().map(f64::from));
        } else {
            singles.extend(self.cells.iter().map(|&cell| cell as f32));
            self.cells.clear();
            self.singles = Some(singles);
        }
    }

    /// Adds a part whose lines were counted from `first_line`.
    pub fn append(&mut self, part: &mut Self, first_line: u64) {
        let offset = self.texts.len();
        if offset > 0 && part.texts.iter().any(|text| text.feature.is_some()) {
            for cell in &mut part.cells {
                if let Some(index) = text_index(*cell) {
                    *cell = text_cell(index + offset);
                }
            }
        }
        self.cells.extend_from_slice(&part.cells);
        self.labels
            .extend(part.labels.iter().map(|index| index + offset));
        self.texts.append(&mut part.texts);
        for (copy, later) in self
            .copies_mut(part.copies.len())
            .iter_mut()
            .zip(&part.copies)
        {
            copy.append(later);
        }
        self.lines
            .extend(part.lines.iter().map(|line| line + first_line));
        self.skipped_lines
            .extend(part.skipped_lines.iter().map(|line| line + first_line));
        self.marks.append(&part.marks, first_line);
    }
}

/// Removes `rows`, which are in rising order, from the values of `row_count` rows.
fn remove_rows<T: Copy>(values: &mut Vec<T>, row_count: usize, rows: &[usize]) {
    let width = values.len() / row_count;
    for (removed, &row) in rows.iter().enumerate() {
        let end = rows
            .get(removed + 1)
            .map_or(values.len(), |next| next * width);
        values.copy_within((row + 1) * width..end, (row - removed) * width);
    }
    values.truncate(values.len() - rows.len() * width);
}

//! Cells that have been read, before their columns have types.

use super::Problem;
use super::columns::{Heading, Selection};
use super::marks::Marks;

/// A table's rows, from text or from an array.
pub(super) trait Rows {
    fn heading(&self) -> &Heading;

    /// The next batch of rows, or all that are left, and whether they are the last.
    fn read(&mut self, selection: &Selection, whole: bool) -> Result<(Grid, bool), Problem>;
}

/// A cell that is neither a number nor missing is a NaN that holds the index of its text.
const TEXT_TAG: u64 = 0x7FFC << 48;

pub(super) fn text_cell(index: usize) -> f64 {
    f64::from_bits(TEXT_TAG | index as u64)
}

pub(super) fn text_index(cell: f64) -> Option<usize> {
    (cell.to_bits() >> 48 == TEXT_TAG >> 48).then(|| (cell.to_bits() ^ TEXT_TAG) as usize)
}

/// Text in one column. Two entries may hold the same.
pub(super) struct Text {
    /// The column's place among the features; none for the label.
    pub feature: Option<usize>,
    pub text: String,
}

#[derive(Default)]
pub(super) struct Grid {
    /// The features, row after row.
    pub cells: Vec<f64>,
    /// The index of each row's label among the texts, if there is a label.
    pub labels: Vec<usize>,
    pub texts: Vec<Text>,
    /// Where each row is in the file, and what that number counts.
    pub lines: Vec<u64>,
    pub unit: &'static str,
    /// The lines of the records that are not among the rows, in rising order.
    pub skipped_lines: Vec<u64>,
    pub marks: Marks,
    /// What separated the cells, if they came from text.
    pub separator: u8,
}

impl Grid {
    pub fn rows(&self) -> usize {
        self.lines.len()
    }

    pub fn label(&self, row: usize) -> &str {
        &self.texts[self.labels[row]].text
    }

    /// Takes out these rows, which are in rising order, and remembers their lines.
    pub fn skip_rows(&mut self, rows: &[usize]) {
        if rows.is_empty() {
            return;
        }
        let width = self.cells.len() / self.rows();
        self.skipped_lines
            .extend(rows.iter().map(|&row| self.lines[row]));
        self.skipped_lines.sort_unstable();
        remove_rows(&mut self.cells, width, rows);
        remove_rows(&mut self.lines, 1, rows);
        if !self.labels.is_empty() {
            remove_rows(&mut self.labels, 1, rows);
        }
    }

    /// A cell's place, for a message. `column` counts in the file.
    pub fn place(&self, row: usize, column: usize, selection: &Selection) -> String {
        format!(
            "{} {}, {}",
            self.unit,
            self.lines[row],
            selection.describe(column)
        )
    }

    /// Adds a part whose lines were counted from `first_line`.
    pub fn append(&mut self, part: &mut Self, first_line: u64) {
        let offset = self.texts.len();
        if offset > 0 && part.texts.iter().any(|text| text.feature.is_some()) {
            part.cells.iter_mut().for_each(|cell| {
                *cell = text_index(*cell).map_or(*cell, |index| text_cell(index + offset))
            });
        }
        self.cells.extend_from_slice(&part.cells);
        self.labels
            .extend(part.labels.iter().map(|index| index + offset));
        self.texts.append(&mut part.texts);
        self.lines
            .extend(part.lines.iter().map(|line| line + first_line));
        self.skipped_lines
            .extend(part.skipped_lines.iter().map(|line| line + first_line));
        self.marks.append(&part.marks, first_line);
    }
}

/// In place. `rows` are in rising order.
fn remove_rows<T: Copy>(values: &mut Vec<T>, width: usize, rows: &[usize]) {
    for (removed, &row) in rows.iter().enumerate() {
        let end = rows
            .get(removed + 1)
            .map_or(values.len(), |next| next * width);
        values.copy_within((row + 1) * width..end, (row - removed) * width);
    }
    values.truncate(values.len() - rows.len() * width);
}

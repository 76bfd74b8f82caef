//! Named columns in memory, as a source for type inference.

use std::ops::Range;

use ndarray::{ArrayView1, AsArray};

use super::grid::{BATCH_VALUES, Grid};
use super::heading::Heading;
use super::identifiers::starts_like_codes;
use super::inference::Inference;
use super::marks::Marks;
use super::parser::{CellParser, Filling};
use super::selection::{Feature, Selection};
use super::wanted::{CellRules, Wanted};
use crate::dataset::Dataset;
use crate::error::Error;
use crate::message::note::OnNote;
use crate::message::problem::Problem;
use crate::message::quote::quoted;
use crate::texts::{Texts, number_text};

/// A borrowed column with its name, for [`from_columns`].
#[derive(Debug, Clone)]
pub struct NamedColumn<'a> {
    name: String,
    cells: Cells<'a>,
}

#[derive(Debug, Clone)]
enum Cells<'a> {
    Doubles(ArrayView1<'a, f64>),
    Singles(ArrayView1<'a, f32>),
    Text(Vec<&'a str>),
}

impl<'a> NamedColumn<'a> {
    /// Numbers from a slice or from any view of one axis. NaN is a missing value.
    pub fn numbers(name: &str, values: impl AsArray<'a, f64>) -> Self {
        Self::new(name, Cells::Doubles(values.into()))
    }

    /// [`NamedColumn::numbers`] in single precision. The table keeps that precision if every
    /// column that is read beside the label has it, and none is to hold categories.
    pub fn singles(name: &str, values: impl AsArray<'a, f32>) -> Self {
        Self::new(name, Cells::Singles(values.into()))
    }

    /// Cells of text, which may spell numbers. An empty one is a missing value.
    pub fn text(name: &str, cells: impl IntoIterator<Item = &'a str>) -> Self {
        Self::new(name, Cells::Text(cells.into_iter().collect()))
    }

    fn new(name: &str, cells: Cells<'a>) -> Self {
        Self {
            name: name.trim().into(),
            cells,
        }
    }

    fn holds_codes(&self) -> bool {
        matches!(&self.cells, Cells::Text(cells) if starts_like_codes(cells.iter().copied()))
    }

    fn texts(&self) -> Texts {
        match &self.cells {
            Cells::Doubles(values) => values.iter().map(|&value| number_text(value)).collect(),
            Cells::Singles(values) => values
                .iter()
                .map(|&value| number_text(value.into()))
                .collect(),
            Cells::Text(cells) => cells.iter().map(|cell| cell.trim()).collect(),
        }
    }

    fn rows(&self) -> usize {
        match &self.cells {
            Cells::Doubles(values) => values.len(),
            Cells::Singles(values) => values.len(),
            Cells::Text(cells) => cells.len(),
        }
    }
}

/// Gives types to columns in memory, by the rules that [`read`](crate::read()) applies to a file.
///
/// Unlike a file's empty record, a row of nothing but missing values is kept, unless it lacks a
/// label that is needed.
///
/// ```
/// use ip_data::{CellRules, NamedColumn, Roles, Wanted};
///
/// let columns = [
///     NamedColumn::numbers("kg", &[3.5, 22.0, 4.0]),
///     NamedColumn::text("price", ["$80", "$1,200", ""]),
///     NamedColumn::text("label", ["cat", "dog", "cat"]),
/// ];
/// let roles = Roles::default();
/// let wanted = Wanted::All(&roles);
/// let pets = ip_data::from_columns(&columns, wanted, &CellRules::default(), &mut |_| {})?;
/// assert_eq!(pets.inputs().width(), 2);
/// # Ok::<(), ip_data::Error>(())
/// ```
///
/// # Errors
/// [`Error::Columns`], if the columns differ in length, a wanted one is missing, or a cell is not
/// what it must be.
pub fn from_columns(
    columns: &[NamedColumn],
    wanted: Wanted,
    rules: &CellRules,
    note: &mut OnNote,
) -> Result<Dataset, Error> {
    infer(columns, wanted, rules, note).map_err(Error::Columns)
}

fn infer(
    columns: &[NamedColumn],
    wanted: Wanted,
    rules: &CellRules,
    note: &mut OnNote,
) -> Result<Dataset, Problem> {
    let rows = common_length(columns)?;
    let mut heading =
        Heading::with_names(columns.iter().map(|column| column.name.clone()).collect());
    if wanted.is_training() {
        heading.codes = (0..columns.len())
            .filter(|&place| columns[place].holds_codes())
            .collect();
    }
    let mut inference = Inference::new(&heading, wanted, rules, note)?;
    let mut filler = Filler::new(columns, inference.selection());
    let batch_rows = BATCH_VALUES.div_ceil(columns.len());
    for start in (0..rows).step_by(batch_rows) {
        filler.add_batch(start..rows.min(start + batch_rows));
    }
    let mut grid = filler.filling.grid;
    let copied = inference.selection().copies.iter();
    grid.copies = copied.map(|copy| columns[copy.place].texts()).collect();
    inference.dataset(grid, true, note)
}

fn common_length(columns: &[NamedColumn]) -> Result<usize, Problem> {
    let first = columns.first().ok_or("there are no columns")?;
    match columns.iter().find(|column| column.rows() != first.rows()) {
        None => Ok(first.rows()),
        Some(other) => Err(format!(
            "{} has {} rows, but {} has {}",
            quoted(&first.name),
            first.rows(),
            quoted(&other.name),
            other.rows()
        )
        .into()),
    }
}

/// Copies the selected columns into a grid.
struct Filler<'a, 'c> {
    columns: &'a [NamedColumn<'c>],
    selection: &'a Selection,
    parser: CellParser,
    filling: Filling,
}

impl<'a, 'c> Filler<'a, 'c> {
    fn new(columns: &'a [NamedColumn<'c>], selection: &'a Selection) -> Self {
        let is_single =
            |feature: &Feature| matches!(columns[feature.place].cells, Cells::Singles(_));
        let mut filling = Filling::default();
        if selection.features.iter().all(is_single) {
            filling.grid = Grid::for_singles(selection);
        }
        let parser = CellParser::like_csv(selection.missing.clone());
        filling.grid.separator = parser.separator;
        filling.grid.marks = Marks::new(selection.features.len());
        Self {
            columns,
            selection,
            parser,
            filling,
        }
    }

    fn add_batch(&mut self, rows: Range<usize>) {
        for row in rows {
            let line = row as u64 + 1;
            for feature in 0..self.selection.features.len() {
                let cell = self.cell(row, line, feature);
                self.filling.grid.cells.push(cell);
            }
            if let Some(place) = self.selection.label {
                let label = self.label(row, place);
                self.filling.grid.labels.push(label);
            }
            self.filling.grid.lines.push(line);
        }
        self.filling.grid.narrow();
    }

    fn cell(&mut self, row: usize, line: u64, feature: usize) -> f64 {
        let Feature { place, kind } = self.selection.features[feature];
        let filling = &mut self.filling;
        match &self.columns[place].cells {
            Cells::Doubles(values) => filling.grid.number_cell(feature, values[row]),
            Cells::Singles(values) => filling.grid.number_cell(feature, values[row].into()),
            Cells::Text(cells) => {
                let text = cells[row].as_bytes().trim_ascii();
                self.parser.parse(text, kind, feature, line, filling)
            }
        }
    }

    /// The index of a row's label among the grid's texts.
    fn label(&mut self, row: usize, place: usize) -> usize {
        let number = match &self.columns[place].cells {
            Cells::Doubles(values) => values[row],
            Cells::Singles(values) => values[row].into(),
            Cells::Text(cells) => return self.filling.text(None, cells[row].as_bytes()),
        };
        self.filling.text(None, number_text(number).as_bytes())
    }
}

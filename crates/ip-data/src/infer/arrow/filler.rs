//! Copies the selected columns of Arrow batches into a grid.

use std::ops::Range;

use arrow_schema::{DataType, Schema};
use rayon::prelude::*;

use super::cells::{Cell, Cells, cells};
use super::columns::{Columns, Contents};
use crate::infer::grid::{BATCH_VALUES, Grid, MOST_VALUES};
use crate::infer::marks::Marks;
use crate::infer::parser::{CellParser, Filling};
use crate::infer::selection::{Feature, Kind, Selection};
use crate::message::problem::Problem;
use crate::texts::Texts;

/// The fewest rows that one thread takes at a time, however many columns there are.
const LEAST_TASK_ROWS: usize = 64;

/// Tasks that are done before their cells join the grid, so that few are held twice.
const TASKS_AT_A_TIME: usize = 32;

pub(crate) struct Filler<'a> {
    selection: &'a Selection,
    parser: CellParser,
    grid: Grid,
    /// The number of the next row.
    line: u64,
}

impl<'a> Filler<'a> {
    /// A filler for the rows that follow `rows_before` others.
    pub fn new(
        schema: &Schema,
        selection: &'a Selection,
        rows_before: u64,
    ) -> Result<Self, Problem> {
        check_readable(schema, selection)?;
        let is_single = |feature: &Feature| {
            let data_type = schema.field(feature.place).data_type();
            *data_type == DataType::Float32 && feature.kind != Kind::Probabilities
        };
        let parser = CellParser::like_csv(selection.missing.clone());
        let mut grid = if selection.features.iter().all(is_single) {
            Grid::for_singles(selection)
        } else {
            Grid::default()
        };
        grid.separator = parser.separator;
        Ok(Self {
            selection,
            parser,
            grid,
            line: rows_before + 1,
        })
    }

    pub fn add(&mut self, columns: &Columns) -> Result<(), Problem> {
        let width = self.selection.features.len().max(1);
        if self.grid.rows().saturating_add(columns.rows) > MOST_VALUES / width {
            return Err(
                format!("the table has over {MOST_VALUES} values, too many to hold").into(),
            );
        }
        let task_rows = (BATCH_VALUES / width).max(LEAST_TASK_ROWS);
        let starts = Vec::from_iter((0..columns.rows).step_by(task_rows));
        for starts in starts.chunks(TASKS_AT_A_TIME) {
            let part =
                |&start: &usize| self.part(columns, start..columns.rows.min(start + task_rows));
            let parts: Vec<Grid> = starts.par_iter().map(part).collect();
            for mut part in parts {
                self.grid.append(&mut part, self.line);
                self.grid.narrow();
                self.line += part.rows() as u64;
            }
        }
        Ok(())
    }

    pub fn finish(self) -> Grid {
        self.grid
    }

    /// These rows, with lines that count from 0.
    fn part(&self, columns: &Columns, rows: Range<usize>) -> Grid {
        let array = |place: usize| {
            let whole = columns.arrays[place].as_ref().expect("a selected column");
            whole.slice(rows.start, rows.len())
        };
        let width = self.selection.features.len();
        let mut filling = Filling::default();
        filling.grid.marks = Marks::new(width);
        filling.grid.lines = (0..rows.len() as u64).collect();
        filling.grid.cells = vec![f64::NAN; rows.len() * width];
        for (feature, selected) in self.selection.features.iter().enumerate() {
            self.fill_feature(feature, &cells(&array(selected.place)), &mut filling);
        }
        let mut buffer = String::new();
        if let Some(labels) = self.selection.label.map(array) {
            let cell = cells(&labels);
            let label = |row| filling.text(None, cell(row).spelt(&mut buffer).as_bytes());
            filling.grid.labels = (0..rows.len()).map(label).collect();
        }
        for copy in &self.selection.copies {
            let copied = array(copy.place);
            let cell = cells(&copied);
            let mut texts = Texts::default();
            for row in 0..rows.len() {
                texts.push(cell(row).spelt(&mut buffer));
            }
            filling.grid.copies.push(texts);
        }
        filling.grid
    }

    fn fill_feature(&self, feature: usize, cell: &Cells, filling: &mut Filling) {
        let width = self.selection.features.len();
        let kind = self.selection.kind_of_cells(feature);
        let mut buffer = String::new();
        for row in 0..filling.grid.rows() {
            let value = match (cell(row), kind) {
                (Cell::Missing, _) => continue,
                (Cell::Double(number), Kind::Probabilities)
                    if number.is_finite() && number >= 0.0 =>
                {
                    number.ln()
                }
                (Cell::Double(number), _) if kind != Kind::Probabilities => {
                    filling.grid.number_cell(feature, number)
                }
                // A category goes by the single's own shortest spelling.
                (Cell::Single(number), _)
                    if !matches!(kind, Kind::Probabilities | Kind::Categories | Kind::Text) =>
                {
                    filling.grid.number_cell(feature, number.into())
                }
                (other, _) => {
                    let text = other.spelt(&mut buffer).as_bytes();
                    self.parser.parse(text, kind, feature, row as u64, filling)
                }
            };
            filling.grid.cells[row * width + feature] = value;
        }
    }
}

/// Refuses a nested or binary column that is needed.
fn check_readable(schema: &Schema, selection: &Selection) -> Result<(), Problem> {
    for place in selection.places() {
        if Contents::of(schema.field(place).data_type()) == Contents::Unreadable {
            let column = selection.describe(place);
            return Err(format!(
                "{column} holds nested or binary values; convert it to numbers or text"
            )
            .into());
        }
    }
    Ok(())
}

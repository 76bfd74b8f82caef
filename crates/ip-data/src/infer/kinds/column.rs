//! One column of a grid, while it is given its type.

use ndarray::ArrayViewMut1;

use crate::cells::amounts::Amount;
use crate::infer::grid::{Grid, text_index};
use crate::infer::marks::DoubtfulRun;
use crate::infer::selection::{Kind, Selection};
use crate::message::place::{BadCells, CellPlace, ColumnPlace, MOST_RECORDS};
use crate::texts::{Texts, number_text};

pub(crate) struct Column<'a> {
    pub grid: &'a Grid,
    pub selection: &'a Selection,
    /// What each of the grid's texts is as a number.
    pub amounts: &'a [Option<Amount>],
    /// Its place among the selection's features.
    pub feature: usize,
    pub cells: ArrayViewMut1<'a, f64>,
    /// Whether any cell may hold text. If not, most passes over the cells can be spared.
    pub has_text: bool,
    pub doubtful_runs: Vec<&'a DoubtfulRun>,
}

impl<'a> Column<'a> {
    /// Its place in the source.
    pub fn place(&self) -> usize {
        self.selection.features[self.feature].place
    }

    pub fn kind(&self) -> Kind {
        self.selection.features[self.feature].kind
    }

    pub fn name(&self) -> String {
        self.selection.name(self.place())
    }

    pub fn text(&self, cell: f64) -> Option<&'a str> {
        text_index(cell).map(|index| &*self.grid.texts[index].text)
    }

    /// The number that a cell of text spells.
    pub fn amount(&self, cell: f64) -> Option<&'a Amount> {
        self.amounts[text_index(cell)?].as_ref()
    }

    /// The cells that are not missing.
    pub fn filled(&self) -> impl Iterator<Item = f64> {
        self.cells
            .iter()
            .copied()
            .filter(|&cell| !cell.is_nan() || text_index(cell).is_some())
    }

    /// The rows that a run's lines hold.
    pub fn rows_of(&self, run: &DoubtfulRun) -> std::ops::Range<usize> {
        let lines = &self.grid.lines;
        lines.partition_point(|line| line < run.lines.start())
            ..lines.partition_point(|line| line <= run.lines.end())
    }

    /// The column, for a message.
    pub fn describe(&self) -> ColumnPlace {
        self.selection.describe(self.place())
    }

    /// A cell's place, for a message.
    pub fn locate(&self, row: usize) -> CellPlace {
        self.grid.place(row, self.place(), self.selection)
    }

    /// The cells in these rows, for a message.
    pub fn bad_cells(&self, rows: &[usize]) -> BadCells {
        let example = |&row: &usize| (self.grid.record(row), self.spelt(self.cells[row]));
        BadCells {
            column: self.describe(),
            count: rows.len(),
            examples: rows.iter().take(MOST_RECORDS).map(example).collect(),
        }
    }

    /// The text of these cells, which are or were its own.
    pub fn texts<'c>(&self, cells: impl IntoIterator<Item = &'c f64>) -> Texts {
        cells.into_iter().map(|&cell| self.spelt(cell)).collect()
    }

    /// A cell's text or number. A missing one is empty.
    pub fn spelt(&self, cell: f64) -> String {
        self.text(cell)
            .map_or_else(|| number_text(cell), String::from)
    }
}

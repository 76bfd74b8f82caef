//! The sparse form of some rows of text.

use std::sync::Arc;

use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::term::{self, Kind};
use crate::tokens::{normalise, tokens};

/// Fewer cells than this are not worth a task of their own.
const TASK_CELLS: usize = 64;

/// The different terms of each cell, in some rows of some text columns. It depends on no training
/// rows, so every fold can share it. A copy or a selection shares the cells.
#[derive(Debug, Clone)]
pub struct Terms {
    rows: usize,
    columns: usize,
    /// Row by row. Each is in rising order.
    cells: Vec<Arc<[u32]>>,
}

/// The set of a text's words, whatever their case, order and punctuation.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Wording {
    /// Their hash.
    pub hash: u64,
    /// How many different ones there are.
    pub words: usize,
}

pub(crate) fn of_text(text: &str, column: usize) -> Vec<u32> {
    let text = normalise(text);
    let mut terms = Vec::new();
    term::find(&text, &tokens(&text), column, |found| {
        terms.push(found.term)
    });
    terms.sort_unstable();
    terms.dedup();
    terms
}

/// The value of each of a cell's terms, if it has so many. It gives every cell a length of 1.
pub(crate) fn term_value(terms: usize) -> f32 {
    (terms.max(1) as f32).sqrt().recip()
}

impl Terms {
    /// Each column has one text a row. An empty text has no terms.
    ///
    /// # Panics
    /// If a column has fewer than `rows` texts.
    pub fn of_columns(rows: usize, columns: &[Vec<&str>]) -> Self {
        let of_cell = |cell: usize| {
            let column = cell % columns.len();
            Arc::from(of_text(columns[column][cell / columns.len()], column))
        };
        let cells = (0..rows * columns.len()).into_par_iter();
        Self {
            rows,
            columns: columns.len(),
            cells: cells.with_min_len(TASK_CELLS).map(of_cell).collect(),
        }
    }

    /// Rows whose texts are all empty.
    pub fn blank(rows: usize, columns: usize) -> Self {
        Self {
            rows,
            columns,
            cells: vec![Arc::default(); rows * columns],
        }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of text columns.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// The terms of one text, in rising order.
    pub fn cell(&self, row: usize, column: usize) -> &[u32] {
        &self.row(row)[column]
    }

    pub(crate) fn row(&self, row: usize) -> &[Arc<[u32]>] {
        &self.cells[row * self.columns..][..self.columns]
    }

    /// The given rows.
    #[must_use]
    pub fn select(&self, rows: &[usize]) -> Self {
        let cells = rows.iter().flat_map(|&row| self.row(row));
        Self {
            rows: rows.len(),
            columns: self.columns,
            cells: cells.cloned().collect(),
        }
    }

    /// Its rows, and then those of `later`.
    ///
    /// # Panics
    /// If they differ in their number of columns.
    #[must_use]
    pub fn followed_by(mut self, later: Self) -> Self {
        assert_eq!(self.columns, later.columns, "the same text columns");
        self.rows += later.rows;
        self.cells.extend(later.cells);
        self
    }

    /// Empties one text.
    pub fn clear(&mut self, row: usize, column: usize) {
        self.cells[row * self.columns + column] = Arc::default();
    }

    /// What copies of a text have in common.
    pub fn wording(&self, row: usize, column: usize) -> Wording {
        let terms = self.cell(row, column).iter();
        let words = terms.filter(|&&term| Kind::Word.includes(term));
        let mix = |hash, term: &u32| xxh3_64_with_seed(&term.to_le_bytes(), hash);
        Wording {
            hash: words.clone().fold(0, mix),
            words: words.count(),
        }
    }
}

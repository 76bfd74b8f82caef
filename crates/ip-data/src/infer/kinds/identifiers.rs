//! Gathers the text of a table's identifiers.

use std::collections::HashMap;

use super::column::Column;
use crate::infer::grid::Grid;
use crate::infer::identifiers::Purpose;
use crate::infer::selection::Selection;
use crate::infer::wanted::Wanted;
use crate::table::IdColumn;
use crate::texts::Texts;

#[derive(Default)]
pub(super) struct Identifiers {
    /// Each with its place in the source.
    columns: Vec<(usize, IdColumn)>,
    /// The text of the columns that may yet be recognised, by their places.
    candidates: HashMap<usize, Texts>,
}

impl Identifiers {
    /// Takes the text that the source has copied.
    pub fn take(grid: &mut Grid, selection: &Selection) -> Self {
        let mut identifiers = Self::default();
        let copies = grid.copies_mut(selection.copies.len());
        for (copy, texts) in selection.copies.iter().zip(copies) {
            let texts = std::mem::take(texts);
            if copy.purpose == Purpose::Candidate {
                identifiers.candidates.insert(copy.place, texts);
                continue;
            }
            let column = IdColumn {
                name: copy.name.clone(),
                texts,
                is_declared: copy.purpose == Purpose::Declared,
                is_integers: selection.integers.contains(&copy.place),
            };
            identifiers.columns.push((copy.place, column));
        }
        identifiers
    }

    /// Adds a column. Unless it was copied, `text` spells each row's cell.
    pub fn recognise(&mut self, column: &Column, text: impl Fn(usize) -> String) {
        let copied = self.candidates.remove(&column.place());
        let recognised = IdColumn {
            name: column.name(),
            texts: copied.unwrap_or_else(|| (0..column.cells.len()).map(text).collect()),
            is_declared: false,
            is_integers: column.selection.integers.contains(&column.place()),
        };
        self.columns.push((column.place(), recognised));
    }

    /// In the source's order for training, and later in the order in which they were asked for.
    pub fn finish(mut self, wanted: Wanted) -> Vec<IdColumn> {
        if wanted.is_training() {
            self.columns.sort_by_key(|&(place, _)| place);
        }
        self.columns.into_iter().map(|(_, column)| column).collect()
    }
}

//! The training rows of one fit, as places in its vocabulary.

use rayon::prelude::*;

use crate::terms::{Terms, term_value};
use crate::vocabulary::Vocabulary;

/// The known terms of one text.
pub(crate) struct Cell {
    pub places: Box<[u32]>,
    /// The value of each.
    pub value: f32,
}

pub(crate) struct Design {
    pub vocabulary: Vocabulary,
    /// The cells of each row.
    pub rows: Vec<Vec<Cell>>,
}

impl Design {
    pub fn of(terms: &Terms, rows: &[usize], outputs: usize) -> Self {
        let vocabulary = Vocabulary::of(terms, rows, outputs);
        let of_cell = |terms: &[u32]| {
            let mut places = vocabulary.places(terms);
            // Every pass then reads the weights in their own order.
            places.sort_unstable();
            Cell {
                places: places.as_slice().into(),
                value: term_value(terms.len()),
            }
        };
        let of_row = |&row: &usize| terms.row(row).iter().map(|cell| of_cell(cell)).collect();
        let rows = rows.par_iter().map(of_row).collect();
        Self { vocabulary, rows }
    }

    /// The places of all of a row's terms.
    pub fn places(&self, row: usize) -> impl Iterator<Item = usize> {
        let places = self.rows[row].iter().flat_map(|cell| &cell.places);
        places.map(|&place| place as usize)
    }
}

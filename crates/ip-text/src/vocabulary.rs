//! The terms that have weights.

use std::cmp::Reverse;
use std::collections::HashMap;

use foldhash::fast::FixedState;

use crate::terms::Terms;

/// A term of fewer rows teaches nothing, and may identify its row.
const LEAST_ROWS: u32 = 2;

/// The commonest so many terms are kept, or fewer if they would have more than so many weights.
const MOST_TERMS: usize = 1 << 18;
const MOST_WEIGHTS: usize = 1 << 21;

/// Terms are counted on evenly spaced rows that have at most about this many between them. So many
/// usually fill the vocabulary, and it bounds the time and memory that the rare ones take.
const COUNTED_TERMS: usize = 16_000_000;

#[derive(Debug, Clone)]
pub(crate) struct Vocabulary {
    terms: Vec<u32>,
    places: HashMap<u32, u32, FixedState>,
}

impl Vocabulary {
    pub fn new(terms: Vec<u32>) -> Self {
        let places = terms.iter().copied().zip(0..).collect();
        Self { terms, places }
    }

    /// The commonest terms of some rows, for a model with so many scores. They come first, so that
    /// their weights share the processor's cache.
    pub fn of(terms: &Terms, rows: &[usize], outputs: usize) -> Self {
        let mut counts = HashMap::<u32, u32, FixedState>::default();
        let cells = rows.iter().flat_map(|&row| terms.row(row));
        let all_terms: usize = cells.map(|cell| cell.len()).sum();
        for &row in rows
            .iter()
            .step_by(all_terms.div_ceil(COUNTED_TERMS).max(1))
        {
            for cell in terms.row(row) {
                for &term in cell.iter() {
                    *counts.entry(term).or_default() += 1;
                }
            }
        }
        let common = counts.into_iter().filter(|&(_, rows)| rows >= LEAST_ROWS);
        let mut common = Vec::from_iter(common);
        common.sort_unstable_by_key(|&(term, rows)| (Reverse(rows), term));
        common.truncate(MOST_TERMS.min(MOST_WEIGHTS / outputs));
        Self::new(common.into_iter().map(|(term, _)| term).collect())
    }

    pub fn terms(&self) -> &[u32] {
        &self.terms
    }

    pub fn place(&self, term: u32) -> Option<u32> {
        self.places.get(&term).copied()
    }

    /// The places of those of `terms` that it has.
    pub fn places(&self, terms: &[u32]) -> Vec<u32> {
        let mut places = Vec::with_capacity(terms.len());
        places.extend(terms.iter().filter_map(|&term| self.place(term)));
        places
    }
}

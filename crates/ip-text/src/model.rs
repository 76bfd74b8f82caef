//! A fitted linear model of text.

use ndarray::{Array2, ArrayView2};
use rayon::prelude::*;

use crate::error::Error;
use crate::term::Kind;
use crate::terms::{Terms, term_value};
use crate::vocabulary::Vocabulary;

/// Fewer rows than this are not worth a task of their own.
pub(crate) const TASK_ROWS: usize = 64;

/// Novelty counts this many known terms more, so that one new word does not make a short text novel.
const ASSUMED_KNOWN: f64 = 20.0;

/// Weights for the hashes of terms. It holds no text.
#[derive(Debug, Clone)]
pub struct Model {
    pub(crate) vocabulary: Vocabulary,
    /// By term and output.
    pub(crate) weights: Vec<f32>,
    pub(crate) intercepts: Vec<f64>,
}

impl Model {
    /// The model with these [terms](Self::terms), [weights](Self::weights) and
    /// [intercepts](Self::intercepts).
    ///
    /// # Errors
    /// If their shapes differ, or a number is not finite.
    pub fn new(terms: Vec<u32>, weights: Array2<f32>, intercepts: Vec<f64>) -> Result<Self, Error> {
        let is_sound = weights.dim() == (terms.len(), intercepts.len())
            && !intercepts.is_empty()
            && weights.iter().all(|weight| weight.is_finite())
            && intercepts.iter().all(|intercept| intercept.is_finite());
        if !is_sound {
            return Err(Error::Misshapen);
        }
        Ok(Self {
            vocabulary: Vocabulary::new(terms),
            weights: weights.into_iter().collect(),
            intercepts,
        })
    }

    /// The hashes of the terms that it knows.
    pub fn terms(&self) -> &[u32] {
        self.vocabulary.terms()
    }

    /// One row a term, and one column a score.
    pub fn weights(&self) -> ArrayView2<'_, f32> {
        let shape = (self.terms().len(), self.outputs());
        ArrayView2::from_shape(shape, &self.weights).expect("a weight for each term and output")
    }

    /// The scores of a row without text.
    pub fn intercepts(&self) -> &[f64] {
        &self.intercepts
    }

    /// The number of scores of a row, as [`Targets`](crate::Targets) says.
    pub fn outputs(&self) -> usize {
        self.intercepts.len()
    }

    /// One row a row, and one column an output.
    pub fn scores(&self, terms: &Terms) -> Array2<f64> {
        let mut scores = self.intercepts.repeat(terms.rows());
        let rows = scores.par_chunks_mut(self.outputs()).enumerate();
        rows.with_min_len(TASK_ROWS).for_each(|(row, scores)| {
            for cell in terms.row(row) {
                self.add_scores(cell, scores);
            }
        });
        Array2::from_shape_vec((terms.rows(), self.outputs()), scores).expect("whole rows")
    }

    /// For each row, about the share of its words and their pieces that the model does not know.
    pub fn novelty(&self, terms: &Terms) -> Vec<f64> {
        let of_row = |row: usize| {
            let mut all = ASSUMED_KNOWN;
            let mut unknown = 0.0;
            for &term in terms.row(row).iter().flat_map(|cell| cell.iter()) {
                if Kind::Word.includes(term) || Kind::Piece.includes(term) {
                    all += 1.0;
                    unknown += f64::from(self.vocabulary.place(term).is_none());
                }
            }
            unknown / all
        };
        let rows = (0..terms.rows()).into_par_iter();
        rows.with_min_len(TASK_ROWS).map(of_row).collect()
    }

    pub(crate) fn add_scores(&self, cell: &[u32], scores: &mut [f64]) {
        let value = f64::from(term_value(cell.len()));
        // Looking all terms up first lets their misses of the cache overlap.
        for place in self.vocabulary.places(cell) {
            for (score, &weight) in scores.iter_mut().zip(self.weights_at(place)) {
                *score += value * f64::from(weight);
            }
        }
    }

    pub(crate) fn weights_of(&self, term: u32) -> Option<&[f32]> {
        Some(self.weights_at(self.vocabulary.place(term)?))
    }

    fn weights_at(&self, place: u32) -> &[f32] {
        &self.weights[place as usize * self.outputs()..][..self.outputs()]
    }

    /// The model whose scores lie `slope` times as far from `start`.
    pub(crate) fn calibrated(mut self, start: &[f64], slope: f64) -> Self {
        for weight in &mut self.weights {
            *weight = ip_prob::narrow(f64::from(*weight) * slope);
        }
        for (intercept, start) in self.intercepts.iter_mut().zip(start) {
            *intercept = start + slope * (*intercept - start);
        }
        self
    }
}

//! The shape of a joint space, and rows spread over it.

use std::ops::Range;

use ip_prob::simd::{LANES, LaneMatrix, exp_in_place};
use ip_prob::{Error as DataError, InvalidSetting};
use ndarray::{Array2, ArrayView2};

use crate::error::Error;
use crate::gaussians::first_beyond;

/// The most cells in a joint space: 24 binary variables.
pub const MAX_CELLS: usize = 1 << 24;

/// The most cells times classes, at four bytes each in a [`JointTable`](super::JointTable).
pub const MAX_COUNTS: usize = 1 << 27;

/// A row with less than this of its weight in a branch is left out of it.
pub(super) const NEGLIGIBLE: f32 = 1e-11;

/// The last variables make up a leaf of the tree, as soon as they have this many cells.
const LEAF_CELLS: usize = 64;

/// How many values each latent variable has. Cells are numbered with the last variable fastest.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SplitShape {
    sizes: Vec<usize>,
    /// Where each variable's scores start, and where the last one's end.
    starts: Vec<usize>,
    /// How many variables are walked as branches. The others are vectorised.
    pub(super) branching: usize,
}

/// Rows as distributions over a joint space.
#[derive(Debug, Clone)]
pub(super) struct Spread {
    /// Each variable's probabilities, laid out as the scores were.
    pub probabilities: Array2<f32>,
    /// The joint probabilities of the leaf's variables.
    pub leaves: LaneMatrix,
}

impl SplitShape {
    /// Variables with these numbers of values.
    ///
    /// # Errors
    /// If there are none, one has fewer than two values, or there are over [`MAX_CELLS`] cells.
    pub fn new(sizes: &[usize]) -> Result<Self, InvalidSetting> {
        let valid = !sizes.is_empty() && sizes.iter().all(|&size| size >= 2);
        InvalidSetting::check(
            valid,
            "split",
            "one or more sizes of at least 2",
            format_args!("{sizes:?}"),
        )?;
        let cells: f64 = sizes.iter().map(|&size| size as f64).product();
        let size = if cells < 1e15 {
            format!("{cells}")
        } else {
            format!("{cells:.1e}")
        };
        let limit = format_args!("a joint space of at most {MAX_CELLS} cells");
        InvalidSetting::check(
            cells <= MAX_CELLS as f64,
            "split",
            limit,
            format_args!("one of {size}"),
        )?;
        let fills_a_leaf = |&first: &usize| sizes[first..].iter().product::<usize>() >= LEAF_CELLS;
        Ok(Self {
            sizes: sizes.into(),
            starts: (0..=sizes.len())
                .map(|variable| sizes[..variable].iter().sum())
                .collect(),
            branching: (0..sizes.len()).rfind(fills_a_leaf).unwrap_or(0),
        })
    }

    /// The number of values of each variable.
    pub fn sizes(&self) -> &[usize] {
        &self.sizes
    }

    /// The number of scores in a row: the sum of the sizes.
    pub fn width(&self) -> usize {
        self.starts[self.sizes.len()]
    }

    /// The number of cells: the product of the sizes.
    pub fn cells(&self) -> usize {
        self.sizes.iter().product()
    }

    /// Where a variable's scores lie in a row.
    ///
    /// # Panics
    /// If there is no such variable.
    #[inline(always)]
    pub fn columns(&self, variable: usize) -> Range<usize> {
        self.starts[variable]..self.starts[variable + 1]
    }

    /// Checks that a table of these cells for so many classes can be held.
    ///
    /// # Errors
    /// If there are no classes, or over [`MAX_COUNTS`] counts.
    pub fn check_classes(&self, classes: usize) -> Result<(), InvalidSetting> {
        InvalidSetting::check(classes > 0, "the number of classes", "at least 1", 0)?;
        let most = MAX_COUNTS / classes;
        let limit = format_args!("a joint space of at most {most} cells for {classes} classes");
        InvalidSetting::check(
            self.cells() <= most,
            "split",
            limit,
            format_args!("one of {}", self.cells()),
        )
    }

    /// The softmax of each variable's scores.
    ///
    /// # Errors
    /// If the rows have another width, or a score is not finite.
    pub fn probabilities(&self, scores: ArrayView2<f32>) -> Result<Array2<f32>, Error> {
        DataError::check_count("scores a row", self.width(), scores.ncols())?;
        if let Some((row, value)) = first_beyond(scores, f32::MAX) {
            return Err(Error::Score { row, value });
        }
        let mut probabilities = scores.as_standard_layout().into_owned();
        let values = probabilities.as_slice_mut().expect("standard layout");
        self.for_each_variable(values, |scores| {
            let peak = scores.iter().copied().fold(f32::MIN, f32::max);
            scores.iter_mut().for_each(|score| *score -= peak);
        });
        exp_in_place(values);
        self.for_each_variable(values, |weights| {
            let sum: f32 = weights.iter().sum();
            weights
                .iter_mut()
                .for_each(|weight| *weight = flushed(*weight) / sum);
        });
        Ok(probabilities)
    }

    fn for_each_variable(&self, rows: &mut [f32], change: impl Fn(&mut [f32])) {
        for row in rows.chunks_mut(self.width()) {
            (0..self.sizes.len()).for_each(|variable| change(&mut row[self.columns(variable)]));
        }
    }

    pub(super) fn leaf_cells(&self) -> usize {
        self.sizes[self.branching..].iter().product()
    }

    /// The vectors in a leaf.
    pub(super) fn stride(&self) -> usize {
        self.leaf_cells().div_ceil(LANES)
    }

    pub(super) fn spread(&self, scores: ArrayView2<f32>) -> Result<Spread, Error> {
        let probabilities = self.probabilities(scores)?;
        let mut leaves = LaneMatrix::zeros(scores.nrows(), self.leaf_cells());
        let width = leaves.padded_width();
        for (leaf, row) in leaves
            .padded_mut()
            .chunks_mut(width)
            .zip(probabilities.outer_iter())
        {
            let row = row.to_slice().expect("standard layout");
            let mut filled = 1;
            leaf[0] = 1.0;
            for variable in (self.branching..self.sizes.len()).rev() {
                let values = &row[self.columns(variable)];
                let (first, others) = leaf.split_at_mut(filled);
                for (part, value) in others.chunks_mut(filled).zip(&values[1..]) {
                    part.iter_mut()
                        .zip(&*first)
                        .for_each(|(cell, below)| *cell = flushed(below * value));
                }
                first
                    .iter_mut()
                    .for_each(|cell| *cell = flushed(*cell * values[0]));
                filled *= values.len();
            }
        }
        Ok(Spread {
            probabilities,
            leaves,
        })
    }

    /// Adds what a leaf's cells hold to the value that each of the leaf's variables has there.
    /// `leaf` is used up.
    pub(super) fn add_leaf_marginals(&self, leaf: &mut [f32], marginals: &mut [f32]) {
        let mut filled = self.leaf_cells();
        for variable in self.branching..self.sizes.len() {
            filled /= self.sizes[variable];
            let marginals = &mut marginals[self.columns(variable)];
            let (first, others) = leaf.split_at_mut(filled);
            marginals[0] += first.iter().sum::<f32>();
            for (marginal, part) in marginals[1..].iter_mut().zip(others.chunks(filled)) {
                *marginal += part.iter().sum::<f32>();
                first
                    .iter_mut()
                    .zip(part)
                    .for_each(|(sum, cell)| *sum += cell);
            }
        }
    }
}

/// So that no product of probabilities is a slow denormal.
fn flushed(probability: f32) -> f32 {
    if probability > NEGLIGIBLE {
        probability
    } else {
        0.0
    }
}

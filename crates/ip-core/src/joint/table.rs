//! The counts that a finished IPNN predicts from.

use ip_prob::simd::{LaneMatrix, Lanes, Simd, Vector};
use ip_prob::{
    Error as DataError, InvalidSetting, Labels, LogProbabilities, Predictions, dispatch,
};
use ndarray::{Array1, Array2, ArrayView2, Axis, s};
use rayon::prelude::*;

use super::split::{NEGLIGIBLE, SplitShape, Spread};
use super::walk::{Masses, Row, Walk, add_scaled, dot};
use crate::error::Error;

/// Rows that are summed apart before they join the table, which limits rounding on large sets.
const ROWS_AT_ONCE: usize = 512;

/// Far below any count that the walk keeps, so a cell that holds anything speaks for itself.
pub const LEAST_SMOOTHING: f32 = 1e-24;

/// The most rows that smoothing may add to a cell.
pub const MAX_SMOOTHING: f32 = 1e6;

/// A stored count is below this, so that sums of counts stay finite.
const MAX_COUNT: f64 = 1e30;

/// `H(y, a)` for every class and cell.
#[derive(Debug, Clone, PartialEq)]
pub struct JointTable {
    split: SplitShape,
    /// For each leaf, one row a class and then their total.
    counts: LaneMatrix,
    class_rows: Array1<f64>,
}

impl JointTable {
    /// A table with nothing counted.
    ///
    /// # Errors
    /// As [`SplitShape::check_classes`].
    pub fn new(split: SplitShape, classes: usize) -> Result<Self, InvalidSetting> {
        split.check_classes(classes)?;
        let counts = LaneMatrix::zeros(split.leaves() * (classes + 1), split.leaf_cells());
        Ok(Self {
            split,
            counts,
            class_rows: Array1::zeros(classes),
        })
    }

    /// The table that gave these [`counts`](Self::counts) and [`class_rows`](Self::class_rows).
    ///
    /// # Errors
    /// If they do not fit the split, or are negative or not finite.
    pub fn from_counts(
        split: SplitShape,
        counts: ArrayView2<f32>,
        class_rows: Array1<f64>,
    ) -> Result<Self, Error> {
        DataError::check_count("cells", split.cells(), counts.ncols())?;
        DataError::check_count("classes", class_rows.len(), counts.nrows())?;
        let mut all = counts
            .iter()
            .map(|&count| f64::from(count))
            .chain(class_rows.iter().copied());
        if let Some(count) = all.find(|count| !(0.0..MAX_COUNT).contains(count)) {
            InvalidSetting::check(false, "a count", "finite and 0 or more", count)?;
        }
        let mut table = Self {
            class_rows,
            ..Self::new(split, counts.nrows())?
        };
        let classes = counts.nrows();
        let cells = table.split.leaf_cells();
        let mut leaves = table.counts.view_mut();
        for (mut leaf, counts) in leaves
            .axis_chunks_iter_mut(Axis(0), classes + 1)
            .zip(counts.axis_chunks_iter(Axis(1), cells))
        {
            leaf.slice_mut(s![..classes, ..]).assign(&counts);
        }
        let stride = table.split.stride();
        for leaf in table
            .counts
            .vectors_mut()
            .chunks_mut((classes + 1) * stride)
        {
            dispatch!(|simd| sum_classes(simd, leaf, stride));
        }
        Ok(table)
    }

    /// `H`: one row a class, one column a cell.
    pub fn counts(&self) -> Array2<f32> {
        let classes = self.classes();
        let leaves = self.counts.view();
        let mut counts = Array2::zeros((classes, self.split.cells()));
        for (mut counts, leaf) in counts
            .axis_chunks_iter_mut(Axis(1), self.split.leaf_cells())
            .zip(leaves.axis_chunks_iter(Axis(0), classes + 1))
        {
            counts.assign(&leaf.slice(s![..classes, ..]));
        }
        counts
    }

    /// How many rows of each class were counted.
    pub fn class_rows(&self) -> &Array1<f64> {
        &self.class_rows
    }

    /// The joint space.
    pub fn split(&self) -> &SplitShape {
        &self.split
    }

    /// The number of classes.
    pub fn classes(&self) -> usize {
        self.class_rows.len()
    }

    /// Counts more rows, given their scores. A row counts as many times as its weight.
    ///
    /// # Errors
    /// If the scores are not finite, or they or the labels do not fit the table.
    pub fn add(&mut self, scores: ArrayView2<f32>, labels: &Labels) -> Result<(), Error> {
        DataError::check_count("labels", scores.nrows(), labels.rows())?;
        DataError::check_count("classes", self.classes(), labels.classes())?;
        for (index, scores) in scores.axis_chunks_iter(Axis(0), ROWS_AT_ONCE).enumerate() {
            let first = index * ROWS_AT_ONCE;
            let rows = Vec::from_iter(first..first + scores.nrows());
            let spread = self.split.spread(scores)?;
            self.add_spread(&spread, &labels.select(&rows));
        }
        Ok(())
    }

    pub(super) fn add_spread(&mut self, spread: &Spread, labels: &Labels) {
        let rows = Vec::from_iter(spread.rows(Some(labels)));
        for row in &rows {
            self.class_rows[row.class as usize] += f64::from(row.weight);
        }
        let split = &self.split;
        let task_size = split.task_leaves() * (labels.classes() + 1) * split.stride();
        self.counts
            .vectors_mut()
            .par_chunks_mut(task_size)
            .enumerate()
            .for_each(|(task, counts)| {
                dispatch!(|simd| count(simd, split, &rows, labels.classes(), task, counts));
            });
    }

    /// The class probabilities of rows with these scores. Every cell counts `smoothing` more rows,
    /// shared out by the prior, so an empty cell gives the prior. Novelty is minus the logarithm
    /// of the share of the counted rows that lie in a row's cells.
    ///
    /// # Errors
    /// If nothing was counted, `smoothing` is under [`LEAST_SMOOTHING`], or the scores do not fit the split or
    /// are not finite.
    pub fn predict(&self, scores: ArrayView2<f32>, smoothing: f32) -> Result<Predictions, Error> {
        let spread = self.split.spread(scores)?;
        let rows = Vec::from_iter(spread.rows(None));
        let mut sums = Array2::zeros((rows.len(), self.classes() + 2));
        for task in 0..self.split.tasks() {
            dispatch!(|simd| self.add_votes(simd, &rows, smoothing, task, &mut sums));
        }
        self.predictions_from(sums.view(), smoothing)
    }

    /// The last step of [`JointTable::predict`]. For each row, `sums` has the sums over cells of `J`
    /// times each class's `H / (G + smoothing)`, then times `1 / (G + smoothing)`, then times `G`.
    ///
    /// # Errors
    /// As [`JointTable::predict`].
    pub fn predictions_from(
        &self,
        sums: ArrayView2<f64>,
        smoothing: f32,
    ) -> Result<Predictions, Error> {
        InvalidSetting::check_range("smoothing", smoothing, LEAST_SMOOTHING, MAX_SMOOTHING)?;
        DataError::check_count("sums a row", self.classes() + 2, sums.ncols())?;
        let counted = self.class_rows.sum();
        InvalidSetting::check(counted > 0.0, "the number of counted rows", "at least 1", 0)?;
        let (votes, others) = sums.split_at(Axis(1), self.classes());
        let prior = &self.class_rows * (f64::from(smoothing) / counted);
        let votes = &votes + &others.slice(s![.., ..1]) * &prior;
        let novelty = others
            .column(1)
            .mapv(|total| -(total / counted + f64::from(NEGLIGIBLE).powi(2)).ln());
        Ok(Predictions {
            log_probabilities: LogProbabilities::from_scores(votes.mapv(f64::ln))?,
            novelty: novelty.to_vec(),
        })
    }

    #[inline(always)]
    fn add_votes<S: Simd>(
        &self,
        simd: S,
        rows: &[Row],
        smoothing: f32,
        task: usize,
        sums: &mut Array2<f64>,
    ) {
        let stride = self.split.stride();
        let classes = self.classes();
        let mut inverses = vec![Lanes::default(); stride];
        let mut shares = vec![Lanes::default(); stride];
        let mut walk = Walk::new(&self.split, rows, 0, task);
        while let Some(leaf) = walk.next_leaf() {
            let counts = &self.counts.vectors()[leaf.number * (classes + 1) * stride..]
                [..(classes + 1) * stride];
            let (counts, totals) = counts.split_at(classes * stride);
            for (inverse, &total) in inverses.iter_mut().zip(totals) {
                *inverse =
                    (Vector::splat(simd, 1.0) / (Vector::new(simd, total) + smoothing)).lanes;
            }
            for visitor in leaf.visitors {
                let joint = rows[visitor.row as usize].leaf;
                let weight = f64::from(visitor.weight);
                let sums = sums
                    .row_mut(visitor.row as usize)
                    .into_slice()
                    .expect("standard layout");
                for ((share, &joint), &inverse) in shares.iter_mut().zip(joint).zip(&inverses) {
                    *share = (Vector::new(simd, joint) * inverse).lanes;
                }
                for (sum, counts) in sums.iter_mut().zip(counts.chunks_exact(stride)) {
                    *sum += weight * f64::from(dot(simd, &shares, counts).sum());
                }
                sums[classes] += weight * f64::from(dot(simd, joint, &inverses).sum());
                sums[classes + 1] += weight * f64::from(dot(simd, joint, totals).sum());
            }
        }
    }
}

/// Adds the rows to the leaves of one task.
#[inline(always)]
fn count<S: Simd>(
    simd: S,
    split: &SplitShape,
    rows: &[Row],
    classes: usize,
    task: usize,
    counts: &mut [Lanes],
) {
    let stride = split.stride();
    let mut masses = Masses::new(split, classes);
    let mut walk = Walk::new(split, rows, 0, task);
    while let Some(leaf) = walk.next_leaf() {
        masses.gather(simd, rows, leaf.visitors, leaf.visitors);
        let size = (classes + 1) * stride;
        let counts = &mut counts[leaf.number % split.task_leaves() * size..][..size];
        for &class in &masses.classes {
            add_scaled(
                simd,
                &mut counts[class as usize * stride..],
                1.0,
                &masses.by_slot[masses.slot(class)],
            );
        }
        sum_classes(simd, counts, stride);
    }
}

/// Sets a leaf's total from its classes, so that it has the same bits after saving and opening.
#[inline(always)]
fn sum_classes<S: Simd>(simd: S, leaf: &mut [Lanes], stride: usize) {
    let (counts, totals) = leaf.split_at_mut(leaf.len() - stride);
    totals.fill(Lanes::default());
    for counts in counts.chunks_exact(stride) {
        add_scaled(simd, totals, 1.0, counts);
    }
}

//! IPNN's training loss over its most recent batches.

use std::collections::VecDeque;

use ip_prob::{Error as DataError, InvalidSetting, Labels, dispatch};
use ndarray::{Array1, Array2, ArrayView2, Axis};
use rayon::prelude::*;

use super::loss::{LEAST_SHARE, Pulls, WindowLoss};
use super::split::{SplitShape, Spread};
use super::table::JointTable;
use crate::error::Error;

/// A smaller clamp would be lost among the weights that the walk leaves out.
const LEAST_EPSILON: f32 = 1e-8;

/// The most that `epsilon` and the weight of the independence loss may be.
const MAX_SETTING: f32 = 1e6;

const MAX_BATCHES: usize = 10_000;

/// Adding this and then subtracting it rounds a tiny slope to 0, so that the layers below never
/// multiply denormals.
const SLOPE_FLUSH: f32 = 1e-10;

/// The most recent batches of a training run. Their sums are taken afresh in every step, so they
/// cannot drift.
#[derive(Debug, Clone)]
pub struct JointWindow {
    split: SplitShape,
    classes: usize,
    capacity: usize,
    epsilon: f32,
    independence: f32,
    batches: VecDeque<(Spread, Labels)>,
}

/// The loss of a batch.
#[derive(Debug, Clone, PartialEq)]
pub struct JointLoss {
    /// The mean cross-entropy, plus the weighted independence loss.
    pub value: f32,
    /// With respect to the batch's scores.
    pub gradient: Array2<f32>,
}

impl JointWindow {
    /// A window of `batches` batches, the current one included. `H` and `G` count as at least
    /// `epsilon`, from 1e-8 up. `independence` weighs the divergence of the window's joint distribution from the
    /// product of its marginals.
    ///
    /// # Errors
    /// If a setting is impossible, or the table for so many classes would be too large.
    pub fn new(
        split: SplitShape,
        classes: usize,
        batches: usize,
        epsilon: f32,
        independence: f32,
    ) -> Result<Self, InvalidSetting> {
        split.check_classes(classes)?;
        InvalidSetting::check_range("window", batches, 1, MAX_BATCHES)?;
        InvalidSetting::check_range("epsilon", epsilon, LEAST_EPSILON, MAX_SETTING)?;
        InvalidSetting::check_range("independence", independence, 0.0, MAX_SETTING)?;
        Ok(Self {
            split,
            classes,
            capacity: batches,
            epsilon,
            independence,
            batches: VecDeque::new(),
        })
    }

    /// The joint space.
    pub fn split(&self) -> &SplitShape {
        &self.split
    }

    /// The least that `H` and `G` count as.
    pub fn epsilon(&self) -> f32 {
        self.epsilon
    }

    /// The weight of the independence loss.
    pub fn independence(&self) -> f32 {
        self.independence
    }

    /// The number of batches that it holds now.
    pub fn batches(&self) -> usize {
        self.batches.len()
    }

    /// Remembers a batch, and forgets the oldest if need be.
    ///
    /// # Errors
    /// If the batch is empty, its scores are not finite, or it does not fit the window.
    pub fn remember(&mut self, scores: ArrayView2<f32>, labels: Labels) -> Result<(), Error> {
        DataError::check_count("labels", scores.nrows(), labels.rows())?;
        DataError::check_count("classes", self.classes, labels.classes())?;
        InvalidSetting::check(labels.rows() > 0, "the number of rows", "at least 1", 0)?;
        self.batches.push_back((self.split.spread(scores)?, labels));
        if self.batches.len() > self.capacity {
            self.batches.pop_front();
        }
        Ok(())
    }

    /// Remembers a batch and returns its loss. Gradient flows through the batch's own part of the
    /// sums too. A row's weight multiplies both its loss and its part of the sums.
    ///
    /// # Errors
    /// As [`JointWindow::remember`].
    pub fn step(&mut self, scores: ArrayView2<f32>, labels: Labels) -> Result<JointLoss, Error> {
        self.remember(scores, labels)?;
        let rows = self
            .batches
            .iter()
            .flat_map(|(spread, labels)| spread.rows(Some(labels)));
        let rows = Vec::from_iter(rows);
        let batch = scores.nrows();
        let independence = self.independence;
        let first = rows.len() - batch;
        let total_weight: f32 = rows.iter().map(|row| row.weight).sum();
        let loss = WindowLoss {
            split: &self.split,
            rows: &rows,
            first,
            total_weight,
            classes: self.classes,
            epsilon: self.epsilon,
            independence,
        };

        let tasks = || (0..self.split.tasks()).into_par_iter();
        let parts: Vec<_> = tasks()
            .map(|task| dispatch!(|simd| loss.forward(simd, task)))
            .collect();
        let mut upstream = Vec::new();
        let mut log_likelihood = 0.0;
        for (place, row) in rows[first..].iter().enumerate() {
            let probability: f32 = parts.iter().map(|part| part[place]).sum();
            upstream.push(-row.weight / (probability * batch as f32));
            log_likelihood += row.weight * probability.ln();
        }
        let mut value = -log_likelihood / batch as f32;
        let pulls: Vec<_> = tasks()
            .map(|task| dispatch!(|simd| loss.backward(simd, task, &upstream)))
            .collect();
        let Pulls {
            on_branches: mut gradient,
            mut on_leaves,
            negative_entropy,
        } = sum(pulls);

        let leaf_width = on_leaves.padded_width();
        for (row, leaf) in gradient
            .outer_iter_mut()
            .zip(on_leaves.padded_mut().chunks_mut(leaf_width))
        {
            self.split
                .add_leaf_marginals(leaf, row.into_slice().expect("standard layout"));
        }
        let (spread, labels) = &self.batches[self.batches.len() - 1];
        if independence > 0.0 {
            let sums = self
                .batches
                .iter()
                .map(|(spread, labels)| weighted(spread, labels).sum_axis(Axis(0)));
            let marginals =
                sums.fold(Array1::zeros(self.split.width()), |all, one| all + one) / total_weight;
            let logs = marginals.mapv(|marginal: f32| marginal.max(LEAST_SHARE).ln());
            value += independence * (negative_entropy as f32 - (&marginals * &logs).sum());
            gradient.scaled_add(
                -independence / total_weight,
                &(weighted(spread, labels) * &logs),
            );
        }
        self.through_softmax(&mut gradient, &spread.probabilities);
        Ok(JointLoss { value, gradient })
    }

    /// From a gradient with respect to log-probabilities to the one with respect to scores.
    fn through_softmax(&self, gradient: &mut Array2<f32>, probabilities: &Array2<f32>) {
        for (row, probabilities) in gradient.outer_iter_mut().zip(probabilities.outer_iter()) {
            let row = row.into_slice().expect("standard layout");
            let probabilities = probabilities.to_slice().expect("standard layout");
            for columns in
                (0..self.split.sizes().len()).map(|variable| self.split.columns(variable))
            {
                let total: f32 = row[columns.clone()].iter().sum();
                for (slope, probability) in
                    row[columns.clone()].iter_mut().zip(&probabilities[columns])
                {
                    *slope = *slope - probability * total + SLOPE_FLUSH - SLOPE_FLUSH;
                }
            }
        }
    }

    /// The counts of the rows in the window.
    pub fn table(&self) -> JointTable {
        let mut table =
            JointTable::new(self.split.clone(), self.classes).expect("checked with the window");
        for (spread, labels) in &self.batches {
            table.add_spread(spread, labels);
        }
        table
    }
}

/// Each row's probabilities times its weight.
fn weighted(spread: &Spread, labels: &Labels) -> Array2<f32> {
    let mut probabilities = spread.probabilities.clone();
    for (row, mut probabilities) in probabilities.outer_iter_mut().enumerate() {
        probabilities *= labels.weight(row);
    }
    probabilities
}

fn sum(parts: Vec<Pulls>) -> Pulls {
    let add = |mut all: Pulls, part: Pulls| {
        all.on_branches += &part.on_branches;
        all.on_leaves
            .padded_mut()
            .iter_mut()
            .zip(part.on_leaves.padded())
            .for_each(|(all, part)| *all += part);
        all.negative_entropy += part.negative_entropy;
        all
    };
    parts.into_iter().reduce(add).expect("at least one task")
}

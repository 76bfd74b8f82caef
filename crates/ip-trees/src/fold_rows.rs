//! The rows of one fold, in the order that training reads them.

use std::ops::Range;

use ip_prob::{Fold, Inputs, Labels, narrow};
use rand::{Rng, SeedableRng};
use rand_xoshiro::{SplitMix64, Xoshiro256PlusPlus};

use crate::outputs::scores_of;

/// The training rows in a random order that keeps each group together, and then the held-out rows.
pub(crate) struct FoldRows {
    pub classes: usize,
    /// The class of each row.
    pub labels: Vec<u32>,
    /// The amount of each row, in a regression.
    pub amounts: Option<Vec<f32>>,
    /// The weight of each row. The training rows' mean is 1.
    pub weights: Vec<f32>,
    /// The number of training rows.
    pub training: usize,
    /// Each class's share of the training weight, kept from 0 and 1.
    pub prior: Vec<f32>,
    /// Where each group of training rows starts, and where the last ends.
    group_starts: Vec<u32>,
}

/// The share of a class without training rows, which needs a logarithm.
const LEAST_PRIOR: f64 = 1e-6;

/// Target statistics tell amounts apart over this range around 0.
const AMOUNT_SPAN: f32 = 5.0;

impl FoldRows {
    /// Also returns the index in `inputs` of each row.
    pub fn new(
        inputs: &dyn Inputs,
        labels: &Labels,
        fold: &Fold,
        rng: &mut Xoshiro256PlusPlus,
    ) -> (Self, Vec<usize>) {
        let Fold { training, held_out } = fold;
        let salt = rng.next_u64();
        let rank = |row: usize| {
            let group = inputs.group(row).map_or(row as u64, u64::from);
            SplitMix64::seed_from_u64(salt ^ group).next_u64()
        };
        let mut ranked = Vec::from_iter(training.iter().map(|&row| (rank(row), row)));
        ranked.sort_unstable();
        let mut group_starts = vec![0];
        let mut end = 0;
        for group in ranked.chunk_by(|a, b| a.0 == b.0) {
            end += group.len() as u32;
            group_starts.push(end);
        }
        let mut order = Vec::from_iter(ranked.into_iter().map(|(_, row)| row));
        order.extend(held_out);

        let class_weights = labels.select(training).class_weights();
        let total: f64 = class_weights.iter().sum();
        let mean_weight = total / training.len() as f64;
        let share = |weight: &f64| (weight / total).clamp(LEAST_PRIOR, 1.0 - LEAST_PRIOR) as f32;
        let weight = |&row: &usize| (f64::from(labels.weight(row)) / mean_weight) as f32;
        let in_order = |amounts: &[f64]| order.iter().map(|&row| narrow(amounts[row])).collect();
        let mut rows = Self {
            classes: labels.classes(),
            amounts: labels.amounts().map(in_order),
            labels: order.iter().map(|&row| labels.indices()[row]).collect(),
            weights: order.iter().map(weight).collect(),
            training: training.len(),
            prior: class_weights.iter().map(share).collect(),
            group_starts,
        };
        if rows.amounts.is_some() {
            // That of an amount of 0, which is about their mean.
            rows.prior = vec![0.5];
        }
        (rows, order)
    }

    /// The padded scores before any tree.
    pub fn start(&self) -> Vec<f32> {
        match self.amounts {
            Some(_) => vec![0.0],
            None => scores_of(&self.prior),
        }
    }

    /// How much of a row counts toward its class's statistics. Of an amount, more does if it is larger.
    pub fn membership(&self, row: usize) -> f32 {
        let of_amount = |amounts: &Vec<f32>| (0.5 + amounts[row] / AMOUNT_SPAN).clamp(0.0, 1.0);
        self.amounts.as_ref().map_or(1.0, of_amount)
    }

    pub fn all(&self) -> usize {
        self.labels.len()
    }

    /// The training rows of each group in turn.
    pub fn groups(&self) -> impl Iterator<Item = Range<usize>> {
        let bounds = self.group_starts.array_windows();
        bounds.map(|&[start, end]| start as usize..end as usize)
    }
}

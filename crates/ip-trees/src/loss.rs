//! The log loss, or for amounts the squared loss, and its derivatives.
//!
//! Scores are kept in bands of `N` classes, so that a row's part of a band is one register. Two
//! classes have one band of one score, the log-odds. More have bands of four, the last one padded.

use std::array::from_fn;

use ip_prob::dispatch;
use ip_prob::simd::{exp_in_place, ln_in_place};

use crate::fold_rows::FoldRows;
use crate::outputs::MOST_SCORE;

/// For each score of a band, minus the loss's gradient and then its curvature.
pub(crate) type Derivatives<const N: usize> = [[f32; 2]; N];

#[inline(always)]
pub(crate) fn add<const N: usize>(sum: &mut Derivatives<N>, term: Derivatives<N>) {
    let before = *sum;
    *sum = from_fn(|lane| from_fn(|order| before[lane][order] + term[lane][order]));
}

/// The scores of a fold's rows, and what follows from them. Each field is by band and then by row.
pub(crate) struct Scores<const N: usize> {
    pub values: Vec<Vec<[f32; N]>>,
    probabilities: Vec<Vec<[f32; N]>>,
    /// Of the training rows, with their weights.
    pub derivatives: Vec<Vec<Derivatives<N>>>,
}

impl<const N: usize> Scores<N> {
    pub fn new(rows: &FoldRows) -> Self {
        let start = rows.start();
        let bands = start.as_chunks::<N>().0;
        let values = Vec::from_iter(bands.iter().map(|&band| vec![band; rows.all()]));
        let mut scores = Self {
            probabilities: values.clone(),
            derivatives: vec![vec![[[0.0; 2]; N]; rows.training]; bands.len()],
            values,
        };
        scores.refresh(rows);
        scores
    }

    /// Brings the probabilities and derivatives up to date with the values.
    pub fn refresh(&mut self, rows: &FoldRows) {
        if let Some(amounts) = &rows.amounts {
            return dispatch!(|_simd| self.differentiate_squares(amounts, &rows.weights));
        }
        dispatch!(|_simd| {
            self.exponentiate();
            self.normalise();
            self.differentiate(rows);
        });
    }

    #[inline(always)]
    fn exponentiate(&mut self) {
        for (powers, values) in self.probabilities.iter_mut().zip(&self.values) {
            let powers = powers.as_flattened_mut();
            for (power, value) in powers.iter_mut().zip(values.as_flattened()) {
                *power = value.clamp(-MOST_SCORE, MOST_SCORE);
            }
            exp_in_place(powers);
        }
    }

    #[inline(always)]
    fn normalise(&mut self) {
        // Of two classes, the first has a score of 0 that is not kept.
        let unkept = if N == 1 { 1.0 } else { 0.0 };
        if let [only] = &mut self.probabilities[..] {
            for powers in only {
                let scale = 1.0 / (unkept + powers.iter().sum::<f32>());
                *powers = from_fn(|lane| powers[lane] * scale);
            }
            return;
        }
        let mut totals = vec![0.0; self.probabilities[0].len()];
        for band in &self.probabilities {
            for (total, powers) in totals.iter_mut().zip(band) {
                *total += powers.iter().sum::<f32>();
            }
        }
        for band in &mut self.probabilities {
            for (total, powers) in totals.iter().zip(band) {
                *powers = from_fn(|lane| powers[lane] / total);
            }
        }
    }

    #[inline(always)]
    fn differentiate(&mut self, rows: &FoldRows) {
        for (band, derivatives) in self.derivatives.iter_mut().enumerate() {
            let first_class = if N == 1 { 1 } else { (band * N) as u32 };
            let targets = rows.labels.iter().zip(&rows.weights);
            let each = derivatives.iter_mut().zip(&self.probabilities[band]);
            for ((derivatives, probabilities), (&label, &weight)) in each.zip(targets) {
                *derivatives = from_fn(|lane| {
                    let truth = f32::from(label == first_class + lane as u32);
                    let probability = probabilities[lane];
                    let curvature = probability * (1.0 - probability);
                    [weight * (truth - probability), weight * curvature]
                });
            }
        }
    }

    #[inline(always)]
    fn differentiate_squares(&mut self, amounts: &[f32], weights: &[f32]) {
        let each = self.derivatives[0].iter_mut().zip(&self.values[0]);
        for ((derivatives, scores), (amount, &weight)) in each.zip(amounts.iter().zip(weights)) {
            derivatives[0] = [weight * (amount - scores[0]), weight];
        }
    }

    /// The weighted sum of the held-out rows' losses, and the sum of their weights.
    pub fn held_out_loss(&self, rows: &FoldRows) -> (f64, f64) {
        let losses = match &rows.amounts {
            Some(amounts) => {
                let square = |row: usize| (amounts[row] - self.values[0][row][0]).powi(2);
                (rows.training..rows.all()).map(square).collect()
            }
            None => self.held_out_log_losses(rows),
        };
        let mut total_loss = 0.0;
        let mut total_weight = 0.0;
        for (loss, &weight) in losses.iter().zip(&rows.weights[rows.training..]) {
            total_loss += f64::from(loss * weight);
            total_weight += f64::from(weight);
        }
        (total_loss, total_weight)
    }

    fn held_out_log_losses(&self, rows: &FoldRows) -> Vec<f32> {
        const LEAST_PROBABILITY: f32 = 1e-7;
        let of_label = |row: usize| {
            let label = rows.labels[row] as usize;
            let probability = match (N, label) {
                (1, 0) => 1.0 - self.probabilities[0][row][0],
                (1, _) => self.probabilities[0][row][0],
                _ => self.probabilities[label / N][row][label % N],
            };
            probability.max(LEAST_PROBABILITY)
        };
        let mut logs = Vec::from_iter((rows.training..rows.all()).map(of_label));
        ln_in_place(&mut logs);
        logs.into_iter().map(|log| -log).collect()
    }
}

//! The log loss and its derivatives.
//!
//! Scores are kept in bands of `N` classes, so that a row's part of a band is one register. Two
//! classes have one band of one score, the log-odds. More have bands of four, the last one padded.

use std::array::from_fn;

use ip_prob::dispatch;
use ip_prob::simd::{exp_in_place, ln_in_place};

use crate::fold_rows::FoldRows;

/// The width of a band for more than two classes.
pub(crate) const BAND: usize = 4;

/// Scores count as no further from 0 than this, which keeps their exponentials in range.
const MOST_SCORE: f32 = 30.0;

/// For each score of a band, minus the loss's gradient and then its curvature.
pub(crate) type Derivatives<const N: usize> = [[f32; 2]; N];

#[inline(always)]
pub(crate) fn add<const N: usize>(sum: &mut Derivatives<N>, term: Derivatives<N>) {
    let before = *sum;
    *sum = from_fn(|lane| from_fn(|order| before[lane][order] + term[lane][order]));
}

/// The number of scores that a model gives a row.
pub(crate) fn outputs(classes: usize) -> usize {
    if classes <= 2 { 1 } else { classes }
}

/// The number of scores with their padding.
pub(crate) fn padded_outputs(classes: usize) -> usize {
    if classes <= 2 {
        1
    } else {
        classes.next_multiple_of(BAND)
    }
}

/// The padded scores that give these probabilities.
pub(crate) fn scores_of(prior: &[f32]) -> Vec<f32> {
    match prior {
        [_] => vec![-MOST_SCORE],
        [first, second] => vec![(second / first).ln()],
        _ => {
            let mut scores = Vec::from_iter(prior.iter().map(|share| share.ln()));
            scores.resize(padded_outputs(prior.len()), -MOST_SCORE);
            scores
        }
    }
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
        let start = scores_of(&rows.prior);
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

    /// The weighted sum of the held-out rows' losses, and the sum of their weights.
    pub fn held_out_loss(&self, rows: &FoldRows) -> (f64, f64) {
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
        let mut loss = 0.0;
        let mut total = 0.0;
        for (log, &weight) in logs.iter().zip(&rows.weights[rows.training..]) {
            loss -= f64::from(log * weight);
            total += f64::from(weight);
        }
        (loss, total)
    }
}

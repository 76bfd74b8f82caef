//! The factor by which scores should leave their constant start, as held-out rows show.

use ip_prob::log_sum_exp;
use ndarray::{Array2, Zip};

use crate::targets::Targets;

/// Rows that are told apart perfectly would ask for any slope.
const STEEPEST: f64 = 4.0;

/// Each narrows the search by a third.
const NARROWINGS: usize = 18;

/// The uncalibrated scores of one fold's held-out rows.
pub(crate) struct HeldOut<'a> {
    pub rows: &'a [usize],
    pub start: Vec<f64>,
    pub scores: Array2<f64>,
}

impl HeldOut<'_> {
    pub fn calibrated(&self, slope: f64) -> Array2<f64> {
        Zip::from(&self.scores)
            .and_broadcast(ndarray::aview1(&self.start))
            .map_collect(|score, start| start + slope * (score - start))
    }

    pub fn mean_loss(&self, targets: Targets) -> f64 {
        let weight: f64 = self.rows.iter().map(|&row| targets.weight(row)).sum();
        self.loss(1.0, targets) / weight
    }

    fn loss(&self, slope: f64, targets: Targets) -> f64 {
        let calibrated = self.calibrated(slope);
        let mut total = 0.0;
        for (&row, scores) in self.rows.iter().zip(calibrated.outer_iter()) {
            let loss = match targets {
                Targets::Amounts { values, .. } => (values[row] - scores[0]).powi(2),
                Targets::Classes(labels) if scores.len() == 1 => {
                    let both = [0.0, scores[0]];
                    log_sum_exp(both.into_iter()) - both[labels.indices()[row] as usize]
                }
                Targets::Classes(labels) => {
                    log_sum_exp(scores.iter().copied()) - scores[labels.indices()[row] as usize]
                }
            };
            total += targets.weight(row) * loss;
        }
        total
    }
}

pub(crate) struct Calibration {
    pub slope: f64,
    pub loss: f64,
}

/// The loss is convex in the slope, so a ternary search finds its least.
pub(crate) fn calibrate(folds: &[&HeldOut], targets: Targets) -> Calibration {
    let loss = |slope| -> f64 { folds.iter().map(|fold| fold.loss(slope, targets)).sum() };
    let mut low = 0.0;
    let mut high = STEEPEST;
    for _ in 0..NARROWINGS {
        let third = (high - low) / 3.0;
        if loss(low + third) <= loss(high - third) {
            high -= third;
        } else {
            low += third;
        }
    }
    let slope = f64::midpoint(low, high);
    Calibration {
        slope,
        loss: loss(slope),
    }
}

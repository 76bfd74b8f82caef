use std::collections::BTreeMap;

use ip_prob::{Labels, LogProbabilities};
use ndarray::Array2;
use serde::{Deserialize, Serialize};

use crate::{CALIBRATION_BINS, DECISIVENESS, Error, PROBABILITY_ACCURACY, ROBUSTNESS};

/// Predictions beside the truth.
#[derive(Debug, Clone)]
pub struct Outcomes<'a> {
    pub(crate) predicted: &'a LogProbabilities,
    pub(crate) truth: &'a Labels,
    /// Each row's log-probability of its true class.
    pub(crate) log_true: Vec<f64>,
}

/// The usual figures, as fractions.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    /// The number of rows scored.
    pub rows: usize,
    /// See [`Outcomes::accuracy`].
    pub accuracy: f64,
    /// The Risk Profile at [`PROBABILITY_ACCURACY`].
    pub probability_accuracy: f64,
    /// The Risk Profile at [`DECISIVENESS`].
    pub decisiveness: f64,
    /// The Risk Profile at [`ROBUSTNESS`].
    pub robustness: f64,
    /// Rows whose true class got probability 0. One is enough to make the profile 0 up to kappa 0.
    pub zero_probability_rows: usize,
    /// See [`Outcomes::log_loss`]. None where it is infinite.
    pub log_loss: Option<f64>,
    /// See [`Outcomes::brier_score`].
    pub brier_score: f64,
    /// [`Outcomes::calibration_error`] over [`CALIBRATION_BINS`].
    pub ece: f64,
    /// See [`Outcomes::auroc`].
    pub auroc: Option<f64>,
}

impl<'a> Outcomes<'a> {
    /// Pairs predictions with labels. A label past the predicted classes has probability 0.
    ///
    /// # Errors
    /// If there are no rows, or not one label a row.
    pub fn new(predicted: &'a LogProbabilities, truth: &'a Labels) -> Result<Self, Error> {
        ip_prob::Error::check_count("labels", predicted.rows(), truth.rows())?;
        let of_row = |(row, &class): (usize, &u32)| {
            predicted
                .view()
                .get((row, class as usize))
                .copied()
                .unwrap_or(f64::NEG_INFINITY)
        };
        let log_true = Vec::from_iter(truth.indices().iter().enumerate().map(of_row));
        if log_true.is_empty() {
            Err(Error::NoRows)
        } else {
            Ok(Self {
                predicted,
                truth,
                log_true,
            })
        }
    }

    pub(crate) fn mean(&self, of_row: impl Fn(usize) -> f64) -> f64 {
        (0..self.truth.rows()).map(of_row).sum::<f64>() / self.truth.rows() as f64
    }

    pub(crate) fn is_right(&self, row: usize) -> bool {
        self.predicted.top_class(row) == self.truth.indices()[row] as usize
    }

    /// The share of rows whose most probable class is the true one.
    pub fn accuracy(&self) -> f64 {
        self.mean(|row| f64::from(self.is_right(row)))
    }

    /// Counts of rows: one row a true class, one column a predicted class.
    pub fn confusion_matrix(&self) -> Array2<usize> {
        let mut counts = Array2::zeros((
            self.truth.classes().max(self.predicted.classes()),
            self.predicted.classes(),
        ));
        self.confusions()
            .into_iter()
            .for_each(|(place, count)| counts[place] = count);
        counts
    }

    /// The cells of that matrix that are not 0, by true class and predicted class.
    pub fn confusions(&self) -> BTreeMap<(usize, usize), usize> {
        let mut counts = BTreeMap::new();
        for (row, &class) in self.truth.indices().iter().enumerate() {
            *counts
                .entry((class as usize, self.predicted.top_class(row)))
                .or_default() += 1;
        }
        counts
    }

    /// The mean of minus the natural logarithm of the true class's probability.
    pub fn log_loss(&self) -> f64 {
        0.0 - self.mean(|row| self.log_true[row])
    }

    /// The mean squared distance from the true one-hot row. With two classes it is halved, as in
    /// scikit-learn, to run from 0 to 1.
    pub fn brier_score(&self) -> f64 {
        (0.0 - self.tsallis_score(1.0)).max(0.0)
            / if self.predicted.classes() == 2 {
                2.0
            } else {
                1.0
            }
    }

    /// The usual figures.
    pub fn summary(&self) -> Summary {
        Summary {
            rows: self.truth.rows(),
            accuracy: self.accuracy(),
            probability_accuracy: self.risk_profile(PROBABILITY_ACCURACY),
            decisiveness: self.risk_profile(DECISIVENESS),
            robustness: self.risk_profile(ROBUSTNESS),
            zero_probability_rows: self
                .log_true
                .iter()
                .filter(|&&log| log == f64::NEG_INFINITY)
                .count(),
            log_loss: Some(self.log_loss()).filter(|loss| loss.is_finite()),
            brier_score: self.brier_score(),
            ece: self.calibration_error(CALIBRATION_BINS),
            auroc: self.auroc(),
        }
    }
}

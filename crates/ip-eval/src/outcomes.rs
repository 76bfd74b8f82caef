use ip_prob::{Labels, LogProbabilities};
use serde::{Deserialize, Serialize};

use crate::Error;

/// Predictions beside the truth.
#[derive(Debug, Clone, Copy)]
pub struct Outcomes<'a> {
    predicted: &'a LogProbabilities,
    truth: &'a Labels,
}

/// The usual figures, as fractions.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    /// The number of rows scored.
    pub rows: usize,
    /// The share of rows whose most probable class is the true one.
    pub accuracy: f64,
    /// The geometric mean of the true class's probability.
    pub probability_accuracy: f64,
}

impl<'a> Outcomes<'a> {
    /// Pairs predictions with labels. A label past the predicted classes has probability 0.
    ///
    /// # Errors
    /// If there are no rows, or not one label a row.
    pub fn new(predicted: &'a LogProbabilities, truth: &'a Labels) -> Result<Self, Error> {
        ip_prob::Error::check_count("labels", predicted.rows(), truth.rows())?;
        if truth.rows() == 0 { Err(Error::NoRows) } else { Ok(Self { predicted, truth }) }
    }

    /// The usual figures.
    pub fn summary(&self) -> Summary {
        let (rows, truth) =
            (self.truth.rows(), self.truth.indices().iter().map(|&class| class as usize).enumerate());
        let right = truth.clone().filter(|&(row, class)| self.predicted.top_class(row) == class).count();
        let log_true =
            truth.map(|place| self.predicted.view().get(place).copied().unwrap_or(f64::NEG_INFINITY));
        Summary {
            rows,
            accuracy: right as f64 / rows as f64,
            probability_accuracy: (log_true.sum::<f64>() / rows as f64).exp(),
        }
    }
}

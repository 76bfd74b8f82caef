use serde::{Deserialize, Serialize};

use crate::{CALIBRATION_BINS, DECISIVENESS, Outcomes, PROBABILITY_ACCURACY, ROBUSTNESS};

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

impl Outcomes<'_> {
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

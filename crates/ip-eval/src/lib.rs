//! How good any classifier's probabilities are: accuracy, the Risk Profile, proper scores,
//! calibration and AUROC.
//!
//! Everything is computed from log-probabilities, and no probability is ever floored.
//!
//! ```
//! use ip_prob::{Labels, LogProbabilities};
//! use ndarray::array;
//!
//! let predicted = LogProbabilities::from_scores(array![[0.8, 0.2], [0.8, 0.2]].ln())?;
//! let summary = ip_eval::Outcomes::new(&predicted, &Labels::new(vec![0, 1], 2)?)?.summary();
//! assert_eq!(summary.accuracy, 0.5);
//! assert!((summary.probability_accuracy - 0.4).abs() < 1e-12);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod calibration;
mod outcomes;
mod ranking;
mod risk;

pub use calibration::{Bin, CALIBRATION_BINS};
pub use outcomes::{Outcomes, Summary};
pub use ranking::auroc;
pub use risk::{Bootstrap, DECISIVENESS, Interval, PROBABILITY_ACCURACY, ROBUSTNESS};

/// Why predictions cannot be scored.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message describes its variant and fields")]
pub enum Error {
    #[error(transparent)]
    Data(#[from] ip_prob::Error),
    #[error(transparent)]
    Setting(#[from] ip_prob::InvalidSetting),
    #[error("there are no rows to score")]
    NoRows,
}

//! How good any classifier's probabilities are.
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

mod outcomes;

pub use outcomes::{Outcomes, Summary};

/// Why predictions cannot be scored.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message describes its variant and fields")]
pub enum Error {
    #[error(transparent)]
    Data(#[from] ip_prob::Error),
    #[error("there are no rows to score")]
    NoRows,
}

//! What every indet model shares: labels, input rows, log-probabilities, the classifier trait and
//! vector maths.
//!
//! ```
//! use ip_prob::LogProbabilities;
//! use ndarray::array;
//!
//! let predicted = LogProbabilities::from_scores(array![[-1000.0, -1001.0]])?;
//! assert_eq!(predicted.top_class(0), 0);
//! assert!((predicted.probabilities().sum() - 1.0).abs() < 1e-12);
//! # Ok::<(), ip_prob::Error>(())
//! ```

mod classifier;
mod error;
mod inputs;
mod labels;
mod log_probabilities;
pub mod simd;

pub use classifier::{Classifier, Predictions};
pub use error::{Error, InvalidSetting};
pub use inputs::{Inputs, Pixels, Selection, narrow};
pub use labels::{Labels, SoftLabels};
pub use log_probabilities::{LogProbabilities, log_sum_exp};

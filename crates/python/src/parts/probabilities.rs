//! Arrays of other models' probabilities.

use ip_prob::LogProbabilities;
use ndarray::ArrayView2;
use pyo3::prelude::*;

use crate::error::{exception, value_error};

/// Probabilities may have been rounded, so their sum may be this far from 1.
const SUM_TOLERANCE: f64 = 0.02;

/// Each row must be a distribution, or with `are_logs` the natural logarithms of one.
pub fn log_probabilities(values: ArrayView2<f64>, are_logs: bool) -> PyResult<LogProbabilities> {
    let logs = if are_logs {
        values.to_owned()
    } else {
        values.ln()
    };
    for (row, logs) in logs.outer_iter().enumerate() {
        let sum: f64 = logs.iter().map(|log| log.exp()).sum();
        if sum.is_nan() {
            return Err(value_error(format_args!(
                "the probabilities at position {row} hold NaN or a negative number"
            )));
        }
        if (sum - 1.0).abs() > SUM_TOLERANCE {
            return Err(value_error(format_args!(
                "the probabilities at position {row} sum to {sum:.4} instead of 1"
            )));
        }
    }
    LogProbabilities::from_scores(logs.as_standard_layout().into_owned()).map_err(exception)
}

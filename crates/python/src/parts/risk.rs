//! The Risk Profile of any model's probabilities.

use ip_eval::Outcomes;
use ip_prob::Labels;
use numpy::PyReadonlyArray2;
use pyo3::prelude::*;
use rayon::prelude::*;

use super::probabilities::log_probabilities;
use crate::error::exception;
use crate::threads;

/// The profile at each kappa, and the number of rows whose true class has probability 0. `truth`
/// has each row's column, or the number of columns for a class that has none.
#[pyfunction]
pub fn risk_profile(
    probabilities: PyReadonlyArray2<f64>,
    are_logs: bool,
    truth: Vec<u32>,
    weights: Option<Vec<f32>>,
    kappas: Vec<f64>,
    threads: usize,
) -> PyResult<(Vec<f64>, usize)> {
    let values = probabilities.as_array();
    threads::detached(probabilities.py(), threads, || {
        let predicted = log_probabilities(values, are_logs)?;
        let mut truth = Labels::new(truth, predicted.classes() + 1).map_err(exception)?;
        if let Some(weights) = weights {
            truth = truth.with_weights(weights).map_err(exception)?;
        }
        let outcomes = Outcomes::new(&predicted, &truth).map_err(exception)?;
        let profile = kappas.par_iter().map(|&kappa| outcomes.risk_profile(kappa));
        let logs = outcomes.true_log_probabilities().iter();
        let zeros = logs.filter(|log| log.is_infinite()).count();
        Ok((profile.collect(), zeros))
    })
}

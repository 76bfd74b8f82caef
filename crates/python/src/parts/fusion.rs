//! The coupled Bayes rule on any models' probabilities. Classes are named by their columns.

use ip_data::{NamedLabels, Scored};
use ip_pipeline::{Fusion, FusionRule};
use ip_prob::Labels;
use ndarray::ArrayView2;
use numpy::{IntoPyArray, PyArray2, PyReadonlyArray2};
use pyo3::prelude::*;

use super::probabilities::log_probabilities;
use crate::error::{exception, value_error};
use crate::threads;

fn column_names(count: usize) -> Vec<String> {
    (0..count).map(|column| column.to_string()).collect()
}

fn tables(models: &[ArrayView2<f64>], are_logs: bool) -> PyResult<Vec<Scored>> {
    let table = |values: &ArrayView2<f64>| {
        Ok(Scored {
            classes: column_names(values.ncols()),
            log_probabilities: log_probabilities(values.view(), are_logs)?,
            labels: None,
            row_numbers: None,
            sets: None,
            skipped_rows: Vec::new(),
        })
    };
    models.iter().map(table).collect()
}

/// Kappa and the prior, each as given or else fitted on `truth`, which has each row's column.
#[pyfunction]
pub fn fit_fusion(
    py: Python,
    models: Vec<PyReadonlyArray2<f64>>,
    are_logs: bool,
    truth: Option<Vec<u32>>,
    kappa: Option<f64>,
    prior: Option<Vec<f64>>,
    threads: usize,
) -> PyResult<(f64, Vec<f64>)> {
    let models = Vec::from_iter(models.iter().map(|model| model.as_array()));
    threads::detached(py, threads, || {
        let mut tables = tables(&models, are_logs)?;
        if let Some((first, truth)) = tables.first_mut().zip(truth) {
            let rows = first.log_probabilities.rows();
            ip_prob::Error::check_count("labels", rows, truth.len()).map_err(exception)?;
            first.labels = Some(NamedLabels {
                column: "y".into(),
                classes: first.classes.clone(),
                labels: Labels::new(truth, first.classes.len()).map_err(exception)?,
            });
        }
        let named = |shares: Vec<f64>| column_names(shares.len()).into_iter().zip(shares);
        let prior = prior.map(named).map(Vec::from_iter);
        let fusion = Fusion::new(&tables).map_err(value_error)?;
        let rule = fusion.fit(kappa, prior.as_deref()).map_err(value_error)?;
        let total: f64 = rule.prior.iter().sum();
        let shares = rule.prior.iter().map(|weight| weight / total);
        Ok((rule.kappa, shares.collect()))
    })
}

/// The fused probabilities, as logarithms if the models' are.
#[pyfunction]
pub fn fuse<'py>(
    py: Python<'py>,
    models: Vec<PyReadonlyArray2<'py, f64>>,
    are_logs: bool,
    kappa: f64,
    prior: Vec<f64>,
    threads: usize,
) -> PyResult<Bound<'py, PyArray2<f64>>> {
    let models = Vec::from_iter(models.iter().map(|model| model.as_array()));
    let fused = threads::detached(py, threads, || {
        let tables = tables(&models, are_logs)?;
        let fusion = Fusion::new(&tables).map_err(value_error)?;
        let fused = fusion.apply(&FusionRule { kappa, prior });
        let fused = fused.map_err(value_error)?;
        Ok(if are_logs {
            fused.view().to_owned()
        } else {
            fused.probabilities()
        })
    })?;
    Ok(fused.into_pyarray(py))
}

//! The coupled Bayes rule (Eq. 9), for any number of sources. Kappa = 0 is the ordinary rule for
//! independent sources; below 0, it allows for what they have in common.

use ip_prob::{Error as DataError, InvalidSetting, Labels, LogProbabilities, log_sum_exp};
use ndarray::{Array1, Array2, ArrayView2, Axis, aview1};

use crate::Error;
use crate::algebra::log_product;
use crate::maximise::{LARGEST_SIZE, maximise};

/// The posterior over classes, from one row of natural log-likelihoods a source.
///
/// The coupled product depends on its factors' units, so densities should first be normalised
/// over the classes, as [`fuse`] and [`Rule::Bayes`](crate::Rule::Bayes) do.
///
/// # Errors
/// If the prior does not fit, or the evidence is past the product's cut-off.
pub fn posterior(
    log_likelihoods: ArrayView2<f64>,
    prior: &[f64],
    kappa: f64,
) -> Result<Array1<f64>, Error> {
    let log_prior = log_prior(prior, log_likelihoods.ncols(), kappa)?;
    let scores = log_evidence(log_likelihoods, kappa) + log_prior;
    let one_row = normalise(scores.insert_axis(Axis(0)), kappa)?;
    Ok(one_row.probabilities().remove_axis(Axis(0)))
}

/// Combines several models' predictions for the same rows, each of which includes `prior`. That is
/// divided out, what remains is normalised and coupled, and the prior is applied once.
///
/// # Errors
/// If there are no models, their shapes differ, the prior does not fit, or a row's evidence is
/// past the product's cut-off.
pub fn fuse(
    models: &[&LogProbabilities],
    prior: &[f64],
    kappa: f64,
) -> Result<LogProbabilities, Error> {
    InvalidSetting::check(!models.is_empty(), "the number of models", "at least 1", 0)?;
    let (rows, classes) = models[0].view().dim();
    for model in models {
        DataError::check_count("rows from each model", rows, model.rows())?;
        DataError::check_count("classes in each model", classes, model.classes())?;
    }
    let log_prior = log_prior(prior, classes, kappa)?;
    let mut scores = Array2::zeros((rows, classes));
    for (row, mut scores) in scores.outer_iter_mut().enumerate() {
        let mut sources = Array2::from_shape_fn((models.len(), classes), |(model, class)| {
            models[model].view()[[row, class]] - log_prior[class]
        });
        normalise_sources(&mut sources);
        scores.assign(&(log_evidence(sources.view(), kappa) + &log_prior));
    }
    normalise(scores, kappa)
}

/// The kappa, from -20 to 0, under which [`fuse`] makes the labels most probable.
///
/// # Errors
/// If there are no rows or not one label a row, and as [`fuse`].
pub fn fit_kappa(
    models: &[&LogProbabilities],
    prior: &[f64],
    labels: &Labels,
) -> Result<f64, Error> {
    let independent = fuse(models, prior, 0.0)?;
    DataError::check_count("labels", independent.rows(), labels.rows())?;
    if labels.rows() == 0 {
        return Err(Error::NoRows);
    }
    // A row that some model rules out is lost under every kappa, so it cannot help to choose.
    let score = |fused: &LogProbabilities| {
        let term = |(row, &class): (usize, &u32)| {
            let log_true = fused.view().get((row, class as usize)).copied()?;
            log_true
                .is_finite()
                .then(|| f64::from(labels.weight(row)) * log_true)
        };
        labels
            .indices()
            .iter()
            .enumerate()
            .filter_map(term)
            .sum::<f64>()
    };
    let coupled = |size: f64| fuse(models, prior, -size).map_or(f64::MIN, |fused| score(&fused));
    let size = maximise(coupled, LARGEST_SIZE);
    if coupled(size) > score(&independent) {
        Ok(-size)
    } else {
        Ok(0.0)
    }
}

pub(crate) fn log_prior(prior: &[f64], classes: usize, kappa: f64) -> Result<Array1<f64>, Error> {
    DataError::check_count("prior probabilities", classes, prior.len())?;
    InvalidSetting::check(kappa.is_finite(), "kappa", "finite", kappa)?;
    let positive = prior.iter().all(|&share| share > 0.0 && share.is_finite());
    InvalidSetting::check(
        positive,
        "prior",
        "above 0 for every class",
        format_args!("{prior:?}"),
    )?;
    Ok(aview1(prior).ln())
}

pub(crate) fn normalise_sources(log_likelihoods: &mut Array2<f64>) {
    for mut source in log_likelihoods.outer_iter_mut() {
        source -= source.fold(f64::NEG_INFINITY, |peak, &value| peak.max(value));
        source -= log_sum_exp(source.iter().copied());
    }
}

/// The coupled product of each class's column.
pub(crate) fn log_evidence(log_likelihoods: ArrayView2<f64>, kappa: f64) -> Array1<f64> {
    log_likelihoods
        .columns()
        .into_iter()
        .map(|class| log_product(class.iter().copied(), kappa))
        .collect()
}

pub(crate) fn normalise(scores: Array2<f64>, kappa: f64) -> Result<LogProbabilities, Error> {
    LogProbabilities::from_scores(scores).map_err(|error| match error {
        DataError::NoFiniteScore { row } => Error::CutOff { row, kappa },
        other => other.into(),
    })
}

//! Averages over a discrete distribution (Eqs. 1 to 3 and 7). A state of probability 0 has no
//! weight at any kappa.

use ip_prob::log_sum_exp;

use crate::algebra::{ln, log_combination};

/// Eq. 1: each probability to the power `1 - kappa`, normalised.
pub fn coupled_probabilities(probabilities: &[f64], kappa: f64) -> Vec<f64> {
    let logs = probabilities.iter().map(|&p| {
        if p == 0.0 {
            f64::NEG_INFINITY
        } else {
            (1.0 - kappa) * p.ln()
        }
    });
    let log_total = log_sum_exp(logs.clone());
    logs.map(|log| (log - log_total).exp()).collect()
}

fn coupled_average(
    values: &[f64],
    probabilities: &[f64],
    kappa: f64,
    term: impl Fn(f64) -> f64,
) -> f64 {
    assert_eq!(
        values.len(),
        probabilities.len(),
        "one value for each probability"
    );
    let weighted = coupled_probabilities(probabilities, kappa)
        .into_iter()
        .zip(values);
    weighted
        .filter(|&(weight, _)| weight != 0.0)
        .map(|(weight, &value)| weight * term(value))
        .sum()
}

/// Eq. 3: the mean of `value^order` under the [`coupled_probabilities`].
///
/// # Panics
/// If the lengths differ.
pub fn moment(values: &[f64], probabilities: &[f64], order: i32, kappa: f64) -> f64 {
    coupled_average(values, probabilities, kappa, |value| value.powi(order))
}

/// The second [`moment`] about the first.
///
/// # Panics
/// If the lengths differ.
pub fn variance(values: &[f64], probabilities: &[f64], kappa: f64) -> f64 {
    let mean = moment(values, probabilities, 1, kappa);
    coupled_average(values, probabilities, kappa, |value| (value - mean).powi(2))
}

/// Eq. 2, the normalised Tsallis entropy.
pub fn entropy(probabilities: &[f64], kappa: f64) -> f64 {
    cross_entropy(probabilities, probabilities, kappa)
}

/// Eq. 2 with the weights of `truth` and the logarithms of `model`.
///
/// # Panics
/// If the lengths differ.
pub fn cross_entropy(truth: &[f64], model: &[f64], kappa: f64) -> f64 {
    coupled_average(model, truth, kappa, |probability| -ln(probability, kappa))
}

/// [`cross_entropy`] less the [`entropy`] of `truth`.
///
/// # Panics
/// If the lengths differ.
pub fn divergence(truth: &[f64], model: &[f64], kappa: f64) -> f64 {
    cross_entropy(truth, model, kappa) - entropy(truth, kappa)
}

/// Eq. 7: `mean(value^kappa)^(1 / kappa)`, and the geometric mean at 0. NaN for no values.
pub fn generalised_mean(values: &[f64], kappa: f64) -> f64 {
    log_generalised_mean(values.iter().map(|value| value.ln()), kappa).exp()
}

/// [`generalised_mean`] from and to natural logarithms.
pub fn log_generalised_mean(log_values: impl Iterator<Item = f64> + Clone, kappa: f64) -> f64 {
    log_weighted_mean(log_values.map(|log_value| (1.0, log_value)), kappa)
}

/// [`log_generalised_mean`] of terms `(weight, logarithm)`. Only relative weights matter.
pub fn log_weighted_mean(terms: impl Iterator<Item = (f64, f64)> + Clone, kappa: f64) -> f64 {
    let total: f64 = terms.clone().map(|(weight, _)| weight).sum();
    if total == 0.0 {
        return f64::NAN;
    }
    let shares = terms.map(|(weight, log_value)| (weight / total, log_value));
    log_combination(shares, 1.0, kappa)
}

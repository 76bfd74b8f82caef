use ip_prob::simd::exp_in_place;
use ndarray::{Array2, Axis, aview1};

use crate::error::Error;
use crate::gaussians::{GaussianGradient, Gaussians, flatten};

/// Eq. 16 and its gradient: the divergence of each Gaussian from `Normal(gamma * mean, 1)`,
/// summed over dimensions and averaged over rows. `gamma` is one value, or one a dimension.
///
/// # Errors
/// If `gamma` has another length.
pub fn regulariser(gaussians: Gaussians, gamma: &[f32]) -> Result<(f32, GaussianGradient), Error> {
    weighted_regulariser(gaussians, gamma, None)
}

/// [`regulariser`] with each row's term multiplied by its weight, if there are any.
///
/// # Errors
/// As [`regulariser`], or if there is not one weight a row.
pub fn weighted_regulariser(
    gaussians: Gaussians,
    gamma: &[f32],
    weights: Option<&[f32]>,
) -> Result<(f32, GaussianGradient), Error> {
    let (rows, dimensions) = gaussians.means.dim();
    if gamma.len() != 1 {
        ip_prob::Error::check_count("values of gamma", dimensions, gamma.len())?;
    }
    let pull: ndarray::Array1<f32> = gamma
        .iter()
        .cycle()
        .take(dimensions)
        .map(|g| (1.0 - g).powi(2))
        .collect();
    let mut variances = flatten(gaussians.log_vars);
    exp_in_place(&mut variances);
    let mut excess =
        Array2::from_shape_vec((rows, dimensions), variances).expect("one a log-variance") - 1.0;
    let mut pulled = &gaussians.means * &pull;
    let mut terms = &pulled * &gaussians.means + &excess - gaussians.log_vars;
    if let Some(weights) = weights {
        ip_prob::Error::check_count("weights", rows, weights.len())?;
        for by_row in [&mut terms, &mut pulled, &mut excess] {
            *by_row *= &aview1(weights).insert_axis(Axis(1));
        }
    }
    let share = 1.0 / rows.max(1) as f32;
    let value = 0.5 * share * terms.sum();
    let gradient = GaussianGradient {
        means: pulled * share,
        log_vars: excess * (0.5 * share),
    };
    Ok((value, gradient))
}

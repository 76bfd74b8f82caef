//! Losses that heads are built from, each with its gradient.
//!
//! A row's weight multiplies its term, and the sum is divided by the number of rows. With weights
//! whose mean over the training rows is 1, a batch's loss is then an unbiased estimate of the whole
//! set's, even if most batches lack the heavy rows.

use ip_core::{GaussianGradient, Gaussians, Targets};
use ip_prob::simd::exp_in_place;
use ip_prob::{InvalidSetting, Labels};
use ndarray::{Array2, ArrayView2, s};

use crate::error::Error;
use crate::head::Loss;
use crate::limits::MAX_LATENT;

/// A softmax weight below this counts as 0, so that the layers below never multiply denormals.
const LEAST_WEIGHT: f32 = 1e-12;

/// From this many outputs a row, the regulariser is worth a thread of its own.
const WIDE_OUTPUT: usize = 32;

/// Eq. 15, averaged over rows. A class of probability 0, which has no other row in the memory to
/// learn from, adds no loss.
///
/// # Errors
/// If the labels do not fit the log-probabilities, or are wide targets.
pub fn cross_entropy(log_probabilities: ArrayView2<f32>, labels: &Targets) -> Result<Loss, Error> {
    let (rows, classes) = log_probabilities.dim();
    ip_prob::Error::check_count("labels", rows, labels.rows())?;
    ip_prob::Error::check_count("classes", classes, labels.width())?;
    let mut loss = Loss {
        value: 0.0,
        gradient: Array2::zeros((rows, classes)),
    };
    let mut add = |place: (usize, usize), share: f32| {
        if share > 0.0 && log_probabilities[place] != f32::NEG_INFINITY {
            loss.gradient[place] = -share / rows as f32;
            loss.value += loss.gradient[place] * log_probabilities[place];
        }
    };
    match labels {
        Targets::Hard(labels) => {
            for (row, &class) in labels.indices().iter().enumerate() {
                add((row, class as usize), labels.weight(row));
            }
        }
        Targets::Soft(labels) => {
            for (place, &share) in labels.view().indexed_iter() {
                add(place, share);
            }
        }
        Targets::Wide(_) => InvalidSetting::check(false, "labels", "hard or soft", "wide")?,
    }
    Ok(loss)
}

/// The cross-entropy of the softmax of `scores`, averaged over rows.
///
/// # Errors
/// If there is not one row a label, or there are fewer columns than classes.
pub fn softmax_cross_entropy(scores: ArrayView2<f32>, labels: &Labels) -> Result<Loss, Error> {
    ip_prob::Error::check_count("labels", scores.nrows(), labels.rows())?;
    InvalidSetting::check_range("the number of classes", labels.classes(), 0, scores.ncols())?;
    let share_of = |row: usize| labels.weight(row) / labels.rows() as f32;
    let mut value = 0.0;
    let mut gradient = scores.as_standard_layout().into_owned();
    for (place, mut row) in gradient.outer_iter_mut().enumerate() {
        row -= row.fold(f32::NEG_INFINITY, |peak, &score| peak.max(score));
        value -= share_of(place) * row[labels.indices()[place] as usize];
    }
    exp_in_place(gradient.as_slice_mut().expect("standard layout"));
    for (place, mut row) in gradient.outer_iter_mut().enumerate() {
        let class = labels.indices()[place];
        let share = share_of(place);
        let sum = row.sum();
        value += share * sum.ln();

        row.mapv_inplace(|weight| {
            if weight < LEAST_WEIGHT {
                0.0
            } else {
                share * weight / sum
            }
        });
        row[class as usize] -= share;
    }
    Ok(Loss { value, gradient })
}

/// Checks the size of a latent space, and the settings of its [`regulariser`].
///
/// # Errors
/// The first that is impossible.
pub fn check_regulariser(latent: usize, beta: f32, gamma: &[f32]) -> Result<(), InvalidSetting> {
    InvalidSetting::check_range("latent", latent, 1, MAX_LATENT)?;
    InvalidSetting::check_amount("beta", beta)?;
    let counts = format_args!("one value, or one for each of the {latent} latent dimensions");
    let found = format_args!("{} values", gamma.len());
    InvalidSetting::check([1, latent].contains(&gamma.len()), "gamma", counts, found)?;
    gamma
        .iter()
        .try_for_each(|&gamma| InvalidSetting::check_range("gamma", gamma, 0.0, 1.0))
}

/// `beta` times [`ip_core::regulariser`] of an encoder's output: means, then log-variances.
///
/// # Errors
/// If the width is odd, or `gamma` is neither one value nor one a dimension.
pub fn regulariser(encoded: ArrayView2<f32>, beta: f32, gamma: &[f32]) -> Result<Loss, Error> {
    weighted_regulariser(encoded, beta, gamma, None)
}

/// [`regulariser`] of rows that may have weights.
///
/// # Errors
/// As [`regulariser`], or if there is not one weight a row.
pub fn weighted_regulariser(
    encoded: ArrayView2<f32>,
    beta: f32,
    gamma: &[f32],
    weights: Option<&[f32]>,
) -> Result<Loss, Error> {
    let mut loss = Loss {
        value: 0.0,
        gradient: Array2::zeros(encoded.dim()),
    };
    if beta != 0.0 {
        let gaussians = Gaussians::from_halves(encoded)?;
        let (value, gradient) = ip_core::weighted_regulariser(gaussians, gamma, weights)?;
        loss.value = beta * value;
        add_to_last_rows(&mut loss.gradient, beta, &gradient);
    }
    Ok(loss)
}

/// [`weighted_regulariser`], and what `step` returns. For a wide output they run side by side, since
/// the start of a [`Window`](crate::Window)'s step leaves the other threads idle.
///
/// # Errors
/// As [`regulariser`], or from `step`.
pub fn regulariser_beside<T: Send>(
    encoded: ArrayView2<f32>,
    beta: f32,
    gamma: &[f32],
    weights: Option<&[f32]>,
    step: impl FnOnce() -> Result<T, Error> + Send,
) -> Result<(Loss, T), Error> {
    let penalty = || weighted_regulariser(encoded, beta, gamma, weights);
    let (stepped, loss) = if encoded.ncols() >= WIDE_OUTPUT {
        rayon::join(step, penalty)
    } else {
        (step(), penalty())
    };
    Ok((loss?, stepped?))
}

/// Adds a multiple of `gradient` to the last rows of a gradient laid out as an encoder's output.
pub fn add_to_last_rows(total: &mut Array2<f32>, factor: f32, gradient: &GaussianGradient) {
    let first = total.nrows() - gradient.means.nrows();
    let dimensions = gradient.means.ncols();
    total
        .slice_mut(s![first.., ..dimensions])
        .scaled_add(factor, &gradient.means);
    total
        .slice_mut(s![first.., dimensions..])
        .scaled_add(factor, &gradient.log_vars);
}

/// Adds a multiple of `part`, a gradient for some of the columns, to `total`.
pub fn add_to_columns(total: &mut Array2<f32>, factor: f32, columns: &[usize], part: &Array2<f32>) {
    for (&column, part) in columns.iter().zip(part.columns()) {
        total.column_mut(column).scaled_add(factor, &part);
    }
}

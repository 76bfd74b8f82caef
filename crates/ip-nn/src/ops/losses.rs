use candle_core::Tensor;
use ip_core::{Gaussians, Targets};
use ip_prob::simd::exp_in_place;
use ndarray::{Array2, ArrayView2, Axis};

use super::posterior::side_by_side;
use super::precomputed::{matrix_op, scalar_op};
use crate::{Error, with_matrix};

/// Eq. 15, averaged over rows. A class of probability 0, which has no other row in the memory to
/// learn from, adds no loss.
///
/// # Errors
/// If the labels do not fit the log-probabilities, or are wide targets.
pub fn cross_entropy(log_probabilities: &Tensor, labels: &Targets) -> Result<Tensor, Error> {
    let (rows, classes) = log_probabilities.dims2()?;
    ip_prob::Error::check_count("labels", rows, labels.rows())?;
    ip_prob::Error::check_count("classes", classes, labels.width())?;
    let (mut loss, mut gradient) = (0.0, Array2::zeros((rows, classes)));
    with_matrix(log_probabilities, |log_probabilities| {
        let mut add = |place: (usize, usize), share: f32| {
            if share > 0.0 && log_probabilities[place] != f32::NEG_INFINITY {
                gradient[place] = -share / rows as f32;
                loss += gradient[place] * log_probabilities[place];
            }
        };
        match labels {
            Targets::Hard(labels) => {
                labels.indices().iter().zip(0..).for_each(|(&c, row)| add((row, c as usize), 1.0))
            }
            Targets::Soft(labels) => {
                labels.view().indexed_iter().for_each(|(place, &share)| add(place, share))
            }
            Targets::Wide(_) => {
                return ip_prob::InvalidSetting::check(false, "labels", "hard or soft", "wide");
            }
        }
        Ok(())
    })??;
    Ok(scalar_op("cross-entropy", log_probabilities, loss, gradient)?)
}

/// The logarithm of each row's softmax.
///
/// # Errors
/// If `scores` is not a single-precision CPU matrix.
pub fn log_softmax(scores: &Tensor) -> Result<Tensor, Error> {
    let mut shifted = with_matrix(scores, |scores| scores.as_standard_layout().into_owned())?;
    for mut row in shifted.outer_iter_mut() {
        row -= row.fold(f32::NEG_INFINITY, |peak, &score| peak.max(score));
    }
    let mut probabilities = shifted.clone();
    exp_in_place(probabilities.as_slice_mut().expect("standard layout"));
    let sums = probabilities.sum_axis(Axis(1)).insert_axis(Axis(1));
    probabilities /= &sums;
    // Flushed so that the layers below never multiply denormals.
    probabilities.mapv_inplace(|probability| if probability < 1e-20 { 0.0 } else { probability });
    let backward = move |upstream: ArrayView2<f32>| {
        Ok(&upstream - &probabilities * upstream.sum_axis(Axis(1)).insert_axis(Axis(1)))
    };
    Ok(matrix_op("log-softmax", scores, shifted - sums.ln(), backward)?)
}

/// [`ip_core::regulariser`] of an encoder's output, which holds means and then log-variances.
///
/// # Errors
/// If the width is odd, or `gamma` is neither one value nor one a dimension.
pub fn regulariser(encoded: &Tensor, gamma: &[f32]) -> Result<Tensor, Error> {
    let (value, gradient) =
        with_matrix(encoded, |encoded| ip_core::regulariser(Gaussians::from_halves(encoded)?, gamma))??;
    Ok(scalar_op("regulariser", encoded, value, side_by_side(&gradient))?)
}

//! Differentiable candle ops, each one fused pass forward and one backward. They take
//! single-precision CPU tensors with one row a sample.

mod dense;
mod precomputed;

use std::sync::Arc;

use candle_core::Tensor;
use ip_core::Memory;
use ndarray::Array2;

use super::tensor::with_matrix;
use crate::{Error, Head, PosteriorOptions, PosteriorPass};
pub use dense::{Activation, dense};
use precomputed::matrix_op;
pub(super) use precomputed::scalar_op;

/// The posterior of each row of `encoded`, which holds means and then log-variances:
/// log-probabilities for labels, or the mean target for wide targets.
///
/// # Errors
/// If `encoded` is not finite, or does not fit the memory and the options.
pub fn posterior(
    encoded: &Tensor,
    memory: &Arc<Memory>,
    options: PosteriorOptions,
) -> Result<Tensor, Error> {
    let shape = encoded.dims2()?;
    let (values, pass) = with_matrix(encoded, |encoded| {
        PosteriorPass::forward(encoded, memory, options)
    })??;
    Ok(matrix_op("posterior", encoded, values, move |upstream| {
        let mut gradient = Array2::zeros(shape);
        pass.add_gradient(upstream, &mut gradient)
            .map_err(candle_core::Error::wrap)?;
        Ok(gradient)
    })?)
}

/// A head's loss on the training rows `rows` as a scalar tensor, for a training loop of your own.
///
/// # Errors
/// As [`Head::loss`].
pub fn head_loss(head: &mut dyn Head, encoded: &Tensor, rows: &[usize]) -> Result<Tensor, Error> {
    let loss = with_matrix(encoded, |encoded| head.loss(encoded, rows))??;
    Ok(scalar_op("head", encoded, loss.value, loss.gradient)?)
}

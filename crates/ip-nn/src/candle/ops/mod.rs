//! Differentiable candle ops, each one fused pass forward and one backward. They take
//! single-precision tensors with one row a sample. On a GPU, [`dense`] is plain tensor operations,
//! and the others pass their few values through the host.

mod dense;
mod precomputed;

use std::sync::Arc;

use candle_core::{Device, Tensor};
use ip_core::Memory;
use ndarray::Array2;

use super::pass::{PosteriorOptions, PosteriorPass};
use super::tensor::with_matrix;
use crate::error::Error;
use crate::head::Head;
pub use dense::{Activation, dense};
use precomputed::{matrix_op, scalar_op};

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
    let on_host = encoded.to_device(&Device::Cpu)?;
    let (values, pass) = with_matrix(&on_host, |encoded| {
        PosteriorPass::forward(encoded, memory, options)
    })??;
    let output = matrix_op("posterior", &on_host, values, move |upstream| {
        let mut gradient = Array2::zeros(shape);
        pass.add_gradient(upstream, &mut gradient)
            .map_err(candle_core::Error::wrap)?;
        Ok(gradient)
    })?;
    Ok(output.to_device(encoded.device())?)
}

/// A head's loss on the training rows `rows` as a scalar tensor, for a training loop of your own.
///
/// # Errors
/// As [`Head::loss`].
pub fn head_loss(head: &mut dyn Head, encoded: &Tensor, rows: &[usize]) -> Result<Tensor, Error> {
    let on_host = encoded.to_device(&Device::Cpu)?;
    let loss = with_matrix(&on_host, |encoded| head.loss(encoded, rows))??;
    let output = scalar_op("head", &on_host, loss.value, loss.gradient)?;
    Ok(output.to_device(encoded.device())?)
}

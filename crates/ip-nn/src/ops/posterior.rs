use std::sync::Arc;

use candle_core::Tensor;
use ip_core::{GaussianGradient, Gaussians, Memory, Query};
use ndarray::{Array2, s};

use super::precomputed::matrix_op;
use crate::{Error, with_matrix};

/// How [`posterior`] asks its memory.
#[derive(Debug, Clone, Copy, Default)]
pub struct PosteriorOptions<'a> {
    /// Points drawn from each Gaussian; 0 takes its mean.
    pub draws: usize,
    /// The seed of each row's noise.
    pub seeds: &'a [u64],
    /// Each row's identity, to hide it from its copies in the memory.
    pub hidden: Option<&'a [u32]>,
    /// The clamp of Eq. 21; 0 for none.
    pub epsilon: f64,
    /// Where the batch's last rows lie in the memory, as [`Memory::remember`] returns it, to pass
    /// gradient through them too. Empty for a memory that carries no gradient.
    pub own_rows: &'a [usize],
}

/// The posterior of each row of `encoded`, which holds means and then log-variances:
/// log-probabilities for labels, or the mean target for wide targets.
///
/// # Errors
/// If `encoded` is not finite, or does not fit the memory and the options.
pub fn posterior(encoded: &Tensor, memory: &Arc<Memory>, options: PosteriorOptions) -> Result<Tensor, Error> {
    let rows = encoded.dims2()?.0;
    ip_prob::InvalidSetting::check_range("the number of own rows", options.own_rows.len(), 0, rows)?;
    let (posterior, tape) = with_matrix(encoded, |encoded| {
        let query = Query::sampled(Gaussians::from_halves(encoded.reborrow())?, options.draws, options.seeds);
        memory.posterior_with_tape(&options.hidden.map_or(query, |ids| query.hiding(ids)), options.epsilon)
    })??;
    let own_rows = options.own_rows.to_vec();
    Ok(matrix_op("posterior", encoded, posterior.values, move |upstream| {
        let gradient = tape.backward(upstream, &own_rows).map_err(candle_core::Error::wrap)?;
        let mut total = side_by_side(&gradient.queries);
        total.slice_mut(s![rows - own_rows.len().., ..]).scaled_add(1.0, &side_by_side(&gradient.rows));
        Ok(total)
    })?)
}

/// A gradient laid out as an encoder's output.
pub(super) fn side_by_side(gradient: &GaussianGradient) -> Array2<f32> {
    let (rows, dimensions) = gradient.means.dim();
    let mut both = Array2::zeros((rows, 2 * dimensions));
    both.slice_mut(s![.., ..dimensions]).assign(&gradient.means);
    both.slice_mut(s![.., dimensions..]).assign(&gradient.log_vars);
    both
}

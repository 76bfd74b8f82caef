//! The continuous posterior as a layer, by the fused kernel or by tensor operations.

use std::sync::Arc;

use ip_core::{Gaussians, Memory, Query, Tape};
use ip_prob::InvalidSetting;
use ndarray::{Array2, ArrayView2};

use super::posterior::PlacedPass;
use crate::device::Device;
use crate::error::Error;
use crate::losses::add_to_last_rows;

/// How a memory is asked about an encoder's output.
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
    /// Where it is computed.
    pub device: Device,
}

/// What the gradient of a posterior needs from its forward pass.
#[derive(Debug)]
pub struct PosteriorPass(Pass);

#[derive(Debug)]
enum Pass {
    Fused(Tape),
    Placed(Box<PlacedPass>),
}

impl PosteriorPass {
    /// The posterior of each row of `encoded`, which holds means and then log-variances.
    ///
    /// # Errors
    /// If `encoded` is not finite, or does not fit the memory and the options.
    pub fn forward(
        encoded: ArrayView2<f32>,
        memory: &Arc<Memory>,
        options: PosteriorOptions,
    ) -> Result<(Array2<f32>, Self), Error> {
        InvalidSetting::check_range(
            "the number of own rows",
            options.own_rows.len(),
            0,
            encoded.nrows(),
        )?;
        let query = Query::sampled(
            Gaussians::from_halves(encoded)?,
            options.draws,
            options.seeds,
        );
        let query = options.hidden.map_or(query, |ids| query.hiding(ids));
        if let Some(device) = options.device.open()? {
            let (values, pass) =
                PlacedPass::forward(device, memory, &query, options.epsilon, options.own_rows)?;
            return Ok((values, Self(Pass::Placed(Box::new(pass)))));
        }
        let (posterior, tape) =
            memory.posterior_with_tape(&query, options.epsilon, options.own_rows)?;
        Ok((posterior.values, Self(Pass::Fused(tape))))
    }

    /// Takes a gradient from the posterior back to the encoder's output, and adds it to `total`.
    ///
    /// # Errors
    /// If `upstream` has another shape than the posterior.
    pub fn add_gradient(
        &self,
        upstream: ArrayView2<f32>,
        total: &mut Array2<f32>,
    ) -> Result<(), Error> {
        let gradient = match &self.0 {
            Pass::Fused(tape) => tape.backward(upstream)?,
            Pass::Placed(pass) => pass.backward(upstream)?,
        };
        add_to_last_rows(total, 1.0, &gradient.queries);
        add_to_last_rows(total, 1.0, &gradient.rows);
        Ok(())
    }
}

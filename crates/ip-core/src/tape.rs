//! The posterior in training, and its gradient.

use std::sync::Arc;

use ip_prob::simd::{Arch, LANES};
use ip_prob::{Error as DataError, InvalidSetting, dispatch};
use ndarray::{ArrayView2, Axis};
use rayon::prelude::*;

use crate::error::Error;
use crate::forward::{Posterior, forward};
use crate::gaussians::GaussianGradient;
use crate::kernel::block::{BlockTape, Purpose};
use crate::kernel::gradient::{Chosen, row_gradient};
use crate::memory::Memory;
use crate::query::Query;

/// The gradient of a loss through a [`Posterior`].
#[derive(Debug, Clone, PartialEq)]
pub struct Gradient {
    /// The gradient for each query's Gaussian.
    pub queries: GaussianGradient,
    /// The gradient for the Gaussian of each chosen row of the memory.
    pub rows: GaussianGradient,
}

/// What the gradient needs from a forward pass: at most four bytes for each draw and memory row,
/// and twice that with heavy tails.
#[derive(Debug)]
pub struct Tape {
    memory: Arc<Memory>,
    blocks: Vec<BlockTape>,
    chosen: Chosen,
    queries: usize,
    arch: Arch,
}

impl Memory {
    /// The posterior for training, with the tape that gives its gradient for the queries and for
    /// the memory rows named in `rows`.
    ///
    /// An `epsilon` above 0 clamps H and G (Eqs. 22 and 23) from below as in Eq. 21: see
    /// [`log_clamp`](crate::log_clamp). Clamped probabilities need not sum to 1. Wide targets are never
    /// clamped.
    ///
    /// # Errors
    /// As [`Memory::posterior`], if `epsilon` is negative or not finite, or if a row is out of
    /// range or named twice.
    pub fn posterior_with_tape(
        self: &Arc<Self>,
        query: &Query,
        epsilon: f64,
        rows: &[usize],
    ) -> Result<(Posterior, Tape), Error> {
        InvalidSetting::check_amount("epsilon", epsilon)?;
        let chosen = Chosen::new(&self.store, rows)?;
        let purpose = Purpose::Train {
            epsilon,
            chosen: &chosen,
        };
        let (posterior, blocks) = forward(&self.store, query, purpose)?;
        let tape = Tape {
            memory: Arc::clone(self),
            blocks,
            chosen,
            queries: query.rows(),
            arch: query.arch,
        };
        Ok((posterior, tape))
    }
}

impl Tape {
    /// Turns a loss's gradient with respect to [`Posterior::values`] into its gradient with
    /// respect to the queries and the chosen memory rows.
    ///
    /// # Errors
    /// If `upstream` has another shape than the values.
    pub fn backward(&self, upstream: ArrayView2<f32>) -> Result<Gradient, Error> {
        let memory = &self.memory.store;
        DataError::check_count("gradient rows", self.queries, upstream.nrows())?;
        DataError::check_count(
            "gradient columns",
            memory.targets().width(),
            upstream.ncols(),
        )?;
        let chosen = &self.chosen;
        let rows = &self.chosen.rows;

        let mut queries = GaussianGradient::zeros(self.queries, memory.dimensions());
        let means = queries.means.axis_chunks_iter_mut(Axis(0), LANES);
        let outputs = means.zip(queries.log_vars.axis_chunks_iter_mut(Axis(0), LANES));
        let work: Vec<_> = self
            .blocks
            .iter()
            .zip(upstream.axis_chunks_iter(Axis(0), LANES))
            .zip(outputs)
            .collect();
        let pulls = work
            .into_par_iter()
            .map(|((block, upstream), (means, log_vars))| {
                dispatch!(self.arch, |simd| block
                    .backward(simd, memory, upstream, chosen, means, log_vars))
            });
        let pulls: Vec<_> = pulls.collect::<Vec<_>>().into_iter().flatten().collect();

        let mut gradient = GaussianGradient::zeros(rows.len(), memory.dimensions());
        let outputs: Vec<_> = gradient
            .means
            .outer_iter_mut()
            .zip(gradient.log_vars.outer_iter_mut())
            .collect();
        outputs
            .into_par_iter()
            .enumerate()
            .with_min_len(LANES)
            .for_each(|(index, (means, log_vars))| {
                let shape = memory.shape_of(rows[index]);
                dispatch!(self.arch, |simd| row_gradient(
                    simd, shape, &pulls, index, means, log_vars
                ));
            });
        Ok(Gradient {
            queries,
            rows: gradient,
        })
    }
}

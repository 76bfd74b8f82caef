//! The kernel's forward pass over a whole query, sixteen rows to a task.

use ip_prob::simd::LANES;
use ip_prob::{InvalidSetting, dispatch};
use ndarray::{Array2, Axis};
use rayon::prelude::*;

use crate::error::Error;
use crate::kernel::block::{Block, BlockTape, Purpose};
use crate::kernel::store::Store;
use crate::query::Query;

/// A memory's answer to a [`Query`].
#[derive(Debug, Clone, PartialEq)]
pub struct Posterior {
    /// One row a query: log-probabilities for labels, or the mean target for wide targets. A class
    /// with no visible row has minus infinity, and a query that sees no wide target has zeros.
    pub values: Array2<f32>,
    /// The logarithm of the total density G at each query, averaged over its draws.
    pub log_density: Vec<f64>,
}

/// The posterior, and when training a tape for each block of queries.
pub(crate) fn forward(
    memory: &Store,
    query: &Query,
    purpose: Purpose,
) -> Result<(Posterior, Vec<BlockTape>), Error> {
    query.check(memory.dimensions())?;
    InvalidSetting::check(
        memory.targets().width() > 0,
        "the number of classes",
        "at least 1",
        0,
    )?;
    let queries = query.means.nrows();
    let mut values = Array2::zeros((queries, memory.targets().width()));
    let mut log_density = vec![0.0; queries];
    // Built here, so that no thread sleeps while another builds it.
    memory.plan();
    let outputs: Vec<_> = values
        .axis_chunks_iter_mut(Axis(0), LANES)
        .zip(log_density.chunks_mut(LANES))
        .collect();
    let tapes = outputs
        .into_par_iter()
        .enumerate()
        .filter_map(|(index, (values, log_density))| {
            let block = Block {
                memory,
                query,
                first: index * LANES,
                purpose,
            };
            dispatch!(query.arch, |simd| block.forward(simd, values, log_density))
        });
    let tapes = tapes.collect();
    let posterior = Posterior {
        values,
        log_density,
    };
    Ok((posterior, tapes))
}

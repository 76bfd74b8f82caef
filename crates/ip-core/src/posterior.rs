use std::sync::Arc;

use ip_prob::simd::{Arch, LANES};
use ip_prob::{Error as DataError, InvalidSetting, dispatch, log_sum_exp};
use ndarray::{Array2, ArrayView2, Axis, aview1};
use rayon::prelude::*;

use crate::kernel::{Block, BlockTape, Chosen, Purpose, precise_distance, row_gradient};
use crate::{Error, Memory, Query, pruned};

/// A memory's answer to a [`Query`].
#[derive(Debug, Clone, PartialEq)]
pub struct Posterior {
    /// One row a query: log-probabilities for labels, or the mean target for wide targets. A class
    /// with no visible row has minus infinity, and a query that sees no wide target has zeros.
    pub values: Array2<f32>,
    /// The logarithm of the total density G at each query, averaged over its draws.
    pub log_density: Vec<f64>,
}

/// A gradient with respect to Gaussians, one a row.
#[derive(Debug, Clone, PartialEq)]
pub struct GaussianGradient {
    /// With respect to the means, or to the points of [`Query::at`].
    pub means: Array2<f32>,
    /// With respect to the log-variances.
    pub log_vars: Array2<f32>,
}

impl GaussianGradient {
    /// No gradient, for so many Gaussians.
    pub fn zeros(rows: usize, dimensions: usize) -> Self {
        Self {
            means: Array2::zeros((rows, dimensions)),
            log_vars: Array2::zeros((rows, dimensions)),
        }
    }
}

/// The gradient of a loss through a [`Posterior`].
#[derive(Debug, Clone, PartialEq)]
pub struct Gradient {
    /// For each query.
    pub queries: GaussianGradient,
    /// For each chosen row of the memory.
    pub rows: GaussianGradient,
}

/// One row's part in a posterior.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct RowShare {
    /// Its place in the memory.
    pub row: usize,
    /// Its weight over the total weight.
    pub share: f64,
}

/// What the gradient needs from a forward pass: at most four bytes for each draw and memory row.
#[derive(Debug)]
pub struct Tape {
    memory: Arc<Memory>,
    blocks: Vec<BlockTape>,
    chosen: Chosen,
    queries: usize,
    arch: Arch,
}

impl Memory {
    /// The posterior of each query. Every class's weights are summed on their own, so no class
    /// rounds to probability 0, and queries far from every row are scored in double precision.
    ///
    /// A large memory with hard labels skips rows that move no log-probability by 6.2e-5, all together.
    /// That is quickest for thousands of queries at a time.
    ///
    /// # Errors
    /// If the query does not fit the memory or is not finite.
    pub fn posterior(&self, query: &Query) -> Result<Posterior, Error> {
        match query.hidden.is_none().then(|| self.index()).flatten() {
            Some(index) => pruned::posterior(index, query),
            None => Ok(self.forward(query, Purpose::Predict(None))?.0),
        }
    }

    /// The posterior for training, with the tape that gives its gradient for the queries and for
    /// the memory rows named in `rows`.
    ///
    /// An `epsilon` above 0 clamps H and G from below as in Eq. 21, after each weight is scaled by
    /// `sqrt(2 pi e)` a dimension. Clamped probabilities need not sum to 1. Wide targets are never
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
        let chosen = Chosen::new(self, rows)?;
        let (posterior, blocks) = self.forward(
            query,
            Purpose::Train {
                epsilon,
                chosen: &chosen,
            },
        )?;
        Ok((
            posterior,
            Tape {
                memory: Arc::clone(self),
                blocks,
                chosen,
                queries: query.means.nrows(),
                arch: query.arch,
            },
        ))
    }

    pub(crate) fn forward(
        &self,
        query: &Query,
        purpose: Purpose,
    ) -> Result<(Posterior, Vec<BlockTape>), Error> {
        query.check(self.dimensions())?;
        InvalidSetting::check(
            self.targets().width() > 0,
            "the number of classes",
            "at least 1",
            0,
        )?;
        let queries = query.means.nrows();
        let mut values = Array2::zeros((queries, self.targets().width()));
        let mut log_density = vec![0.0; queries];
        // Built here, so that no thread sleeps while another builds it.
        self.plan();
        let outputs: Vec<_> = values
            .axis_chunks_iter_mut(Axis(0), LANES)
            .zip(log_density.chunks_mut(LANES))
            .collect();
        let tapes =
            outputs
                .into_par_iter()
                .enumerate()
                .filter_map(|(index, (values, log_density))| {
                    let block = Block {
                        memory: self,
                        query,
                        first: index * LANES,
                        purpose,
                    };
                    dispatch!(query.arch, |simd| block.forward(simd, values, log_density))
                });
        let tapes = tapes.collect();
        Ok((
            Posterior {
                values,
                log_density,
            },
            tapes,
        ))
    }

    /// The `count` rows that weigh most at a point, heaviest first.
    ///
    /// # Errors
    /// If the point does not fit the memory or is not finite.
    pub fn heaviest_rows(&self, point: &[f32], count: usize) -> Result<Vec<RowShare>, Error> {
        Query::at(aview1(point).insert_axis(Axis(0))).check(self.dimensions())?;
        let log_weight = |row: usize| {
            self.log_peaks()[row] - std::f64::consts::LN_2 * precise_distance(self, row, point)
        };
        let mut scores: Vec<f64> = (0..self.rows()).map(log_weight).collect();
        let peak = scores.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        scores.iter_mut().for_each(|score| *score -= peak);
        let log_total = log_sum_exp(scores.iter().copied());
        let heavier = |a: &usize, b: &usize| scores[*b].total_cmp(&scores[*a]).then(a.cmp(b));
        let mut rows: Vec<usize> = (0..self.rows()).collect();
        if count < rows.len() {
            rows.select_nth_unstable_by(count, heavier);
            rows.truncate(count);
        }
        rows.sort_unstable_by(heavier);
        Ok(rows
            .into_iter()
            .map(|row| RowShare {
                row,
                share: (scores[row] - log_total).exp(),
            })
            .collect())
    }
}

impl Tape {
    /// Turns a loss's gradient with respect to [`Posterior::values`] into its gradient with
    /// respect to the queries and the chosen memory rows.
    ///
    /// # Errors
    /// If `upstream` has another shape than the values.
    pub fn backward(&self, upstream: ArrayView2<f32>) -> Result<Gradient, Error> {
        let memory = &*self.memory;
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

//! One task of the kernel: sixteen queries, from their Gaussians to their values and back.

use ip_prob::simd::{Lanes, Simd, Vector};
use ndarray::{ArrayView2, ArrayViewMut2};

use super::classes::{Clamp, DrawMean, mass_gradient};
use super::gradient::{Chosen, ChosenEntry, PRECISION_PER_CURVATURE, RowPulls, add_slopes, damp};
use super::pruning::Index;
use super::store::Store;
use super::sweep::{Record, Recorded, Sweep, Sweeper};
use super::{sparse_slopes, wide};
use crate::lanes::{from_lanes, to_lanes};
use crate::query::Query;
use crate::targets::Targets;

/// Within this many bits of a row, single precision keeps probabilities within about 3e-5.
const FAR_BITS: f32 = 512.0;

/// A draw's own noise costs 1.4 bits a dimension. Training puts up with the rounding in that,
/// which is far below the noise itself.
const TRAINING_BITS_PER_DIMENSION: f32 = 16.0;

/// Smaller gradients are flushed to 0, so that no pull is a slow denormal.
const LEAST_GRADIENT: f32 = 1e-20;

#[derive(Debug, Clone, Copy)]
pub(crate) enum Purpose<'a> {
    Predict(Option<&'a Index>),
    Train { epsilon: f64, chosen: &'a Chosen },
}

pub(crate) struct Block<'a, 'q> {
    pub memory: &'a Store,
    pub query: &'a Query<'q>,
    /// The query in lane 0.
    pub first: usize,
    pub purpose: Purpose<'a>,
}

#[derive(Debug)]
pub(crate) struct BlockTape {
    draws: Vec<TapedDraw>,
    mean: Mean,
}

#[derive(Debug)]
struct TapedDraw {
    sweep: Sweep,
    /// How far the points lie from the queries' means: `sd * noise`.
    offsets: Vec<Lanes>,
}

/// The mean over draws.
#[derive(Debug)]
enum Mean {
    OfClasses(DrawMean, Clamp),
    OfShares(Vec<Lanes>),
}

impl Block<'_, '_> {
    /// Fills in the values and log-densities, and returns a tape when training.
    #[inline(always)]
    pub fn forward<S: Simd>(
        &self,
        simd: S,
        values: ArrayViewMut2<f32>,
        log_density: &mut [f64],
    ) -> Option<BlockTape> {
        let memory = self.memory;
        let plan = self.memory.plan();
        let rows = self.first..self.first + values.nrows();
        let training = matches!(self.purpose, Purpose::Train { .. });
        let allowance = if training {
            TRAINING_BITS_PER_DIMENSION
        } else {
            0.0
        };
        let epsilon = match self.purpose {
            Purpose::Predict(_) => 0.0,
            Purpose::Train { epsilon, .. } => epsilon,
        };
        let mut mean = match memory.targets() {
            Targets::Wide(_) => Mean::OfShares(vec![Lanes::default(); plan.entries.len()]),
            _ => Mean::OfClasses(
                DrawMean::new(plan.classes),
                Clamp::new(epsilon, memory.dimensions()),
            ),
        };
        let id_bits =
            |ids: &[u32], lane: usize| f32::from_bits(ids[(rows.start + lane).min(rows.end - 1)]);
        let sweeper = Sweeper {
            memory,
            index: if let Purpose::Predict(index) = self.purpose {
                index
            } else {
                None
            },
            used_lanes: rows.len(),
            hidden: self
                .query
                .hidden
                .map(|ids| Lanes(std::array::from_fn(|lane| id_bits(ids, lane)))),
            record: match (self.purpose, &mean) {
                (_, Mean::OfShares(_)) => Record::Weights,
                (Purpose::Predict(_), _) => Record::Nothing,
                // The tiles' slopes are kept if they take less room than the entries' weights.
                (Purpose::Train { chosen, .. }, _)
                    if plan.tiles.len() * memory.dimensions() <= plan.entries.len() =>
                {
                    Record::Slopes(chosen)
                }
                (Purpose::Train { .. }, _) => Record::Weights,
            },
            far_bits: FAR_BITS + allowance * memory.dimensions() as f32,
        };

        let mut sampler = self.query.sampler(simd, rows);
        let draws = self.query.draws();
        let mut taped = Vec::new();
        for _ in 0..draws {
            let draw = sampler.draw(simd);
            let sweep = sweeper.sweep(simd, draw.points);
            log_density
                .iter_mut()
                .zip(sweep.log_density)
                .for_each(|(mean, one)| *mean += one / draws as f64);
            match &mut mean {
                Mean::OfClasses(mean, clamp) => mean.add(simd, &plan.present, &sweep, *clamp),
                Mean::OfShares(shares) => wide::add_shares(simd, plan, &sweep, draws, shares),
            }
            if training {
                taped.push(TapedDraw {
                    sweep,
                    offsets: draw.offsets,
                });
            }
        }

        match (&mut mean, memory.targets()) {
            (Mean::OfShares(shares), Targets::Wide(targets)) => {
                wide::drop_negligible(simd, shares);
                from_lanes(&wide::mix(simd, targets, shares), values);
            }
            (Mean::OfClasses(mean, _), _) => {
                let present = plan.present.iter().copied();
                from_lanes(&mean.log_probabilities(simd, present, draws), values);
            }
            (Mean::OfShares(_), _) => unreachable!("only wide targets have shares"),
        }
        training.then_some(BlockTape { draws: taped, mean })
    }
}

impl BlockTape {
    /// Fills in the queries' gradient, and returns each draw's pulls on the chosen rows.
    #[inline(always)]
    pub fn backward<S: Simd>(
        &self,
        simd: S,
        memory: &Store,
        upstream: ArrayView2<f32>,
        chosen: &Chosen,
        d_means: ArrayViewMut2<f32>,
        d_log_vars: ArrayViewMut2<f32>,
    ) -> Vec<RowPulls<'_>> {
        let plan = memory.plan();
        let zero = Vector::splat(simd, 0.0);
        let in_use = Lanes(std::array::from_fn(|lane| {
            f32::from(lane < upstream.nrows())
        }));
        // One vector a class for labels, and one an entry for wide targets.
        let upstream = match (&self.mean, memory.targets()) {
            (Mean::OfShares(shares), Targets::Wide(targets)) => {
                wide::share_gradient(simd, targets, shares, &to_lanes(upstream))
            }
            _ => to_lanes(upstream),
        };
        let mut by_mean = vec![Lanes::default(); memory.dimensions()];
        let mut by_log_var = by_mean.clone();
        let mut row_pulls = Vec::with_capacity(self.draws.len());
        let mut pulls = vec![Lanes::default(); self.draws[0].sweep.recorded.weights().len()];
        for TapedDraw { sweep, offsets } in &self.draws {
            let by_class = match &self.mean {
                Mean::OfClasses(mean, clamp) => {
                    mass_gradient(simd, &plan.present, sweep, *clamp, mean, &upstream)
                }
                Mean::OfShares(_) => vec![zero.filled(1.0 / self.draws.len() as f32).lanes],
            };
            // A share pulls by how far its gradient lies from the mean over all shares.
            let baseline = match &self.mean {
                Mean::OfClasses(..) => None,
                Mean::OfShares(_) => Some(wide::draw_mean(simd, plan, sweep, &upstream)),
            };
            let mut slopes = vec![Lanes::default(); memory.dimensions()];
            let mut on_rows = vec![Lanes::default(); chosen.rows.len()];
            for (index, (tile, &factor)) in plan.tiles.iter().zip(&sweep.tile_factors).enumerate() {
                let factor = Vector::new(simd, factor) * by_class[tile.class] * in_use;
                let size = factor.max(zero - factor);
                let factor = size.if_above(zero.filled(LEAST_GRADIENT), factor, zero);
                let entries = tile.entries.clone();
                let its_chosen = chosen.within(tile);
                match &sweep.recorded {
                    Recorded::Slopes {
                        by_tile,
                        chosen_weights,
                    } => {
                        for (slope, &its_slope) in slopes
                            .iter_mut()
                            .zip(&by_tile[index * memory.dimensions()..])
                        {
                            *slope = (factor * its_slope + *slope).lanes;
                        }
                        for at in its_chosen {
                            let pull = &mut on_rows[chosen.entries[at].place];
                            *pull = (factor * chosen_weights[at] + *pull).lanes;
                        }
                    }
                    Recorded::Weights(weights) => {
                        for (pull, &weight) in pulls[entries.clone()]
                            .iter_mut()
                            .zip(&weights[entries.clone()])
                        {
                            *pull = (factor * weight).lanes;
                        }
                        if let Some(baseline) = baseline {
                            for (pull, &upstream) in
                                pulls[entries.clone()].iter_mut().zip(&upstream[entries])
                            {
                                *pull = ((Vector::new(simd, upstream) - baseline) * *pull).lanes;
                            }
                        }
                        for &ChosenEntry { entry, place } in &chosen.entries[its_chosen] {
                            on_rows[place] =
                                (Vector::new(simd, pulls[entry]) + on_rows[place]).lanes;
                        }
                    }
                }
            }
            if let Recorded::Weights(_) = sweep.recorded {
                damp(simd, &mut pulls, &sweep.dampings);
                match sparse_slopes::threshold(simd, memory, &pulls) {
                    Some(least) => sparse_slopes::add_slopes(
                        simd,
                        memory,
                        &pulls,
                        least,
                        &sweep.points,
                        &mut slopes,
                    ),
                    None => add_slopes(
                        simd,
                        memory,
                        &plan.entries,
                        &pulls,
                        &sweep.points,
                        &mut slopes,
                    ),
                }
            }
            for (dimension, &slope) in slopes.iter().enumerate() {
                let by_point = Vector::new(simd, slope) * PRECISION_PER_CURVATURE;
                by_mean[dimension] = (by_point + by_mean[dimension]).lanes;
                if let Some(&offset) = offsets.get(dimension) {
                    by_log_var[dimension] = (by_point * offset * 0.5 + by_log_var[dimension]).lanes;
                }
            }
            let dampings = sweep.row_dampings(simd, chosen);
            row_pulls.push(RowPulls::new(simd, &sweep.points, on_rows, &dampings));
        }
        from_lanes(&by_mean, d_means);
        from_lanes(&by_log_var, d_log_vars);
        row_pulls
    }
}

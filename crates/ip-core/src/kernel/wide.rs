//! Wide targets: the draws' shares are averaged first, and only rows that matter are read.

use ip_prob::simd::{LANES, Lanes, Simd, Vector};

use super::plan::Plan;
use super::sweep::Sweep;
use crate::WideTargets;
use crate::targets::{STRIP_VECTORS, Strip};

/// The rows that a query skips hold less than this of its weight, all together.
const SKIPPED_WEIGHT: f32 = 1e-6;

/// Rows whose strips stay in the first-level cache while all sixteen queries use them.
const BAND: usize = 64;

/// Adds one draw's share of each row to `shares`.
#[inline(always)]
pub(super) fn add_shares<S: Simd>(simd: S, plan: &Plan, sweep: &Sweep, draws: usize, shares: &mut [Lanes]) {
    for (tile, &factor) in plan.tiles.iter().zip(&sweep.tile_factors) {
        let factor = Vector::new(simd, factor) / draws as f32;
        for (share, &weight) in
            shares[tile.entries.clone()].iter_mut().zip(&sweep.weights[tile.entries.clone()])
        {
            *share = (factor * weight + *share).lanes;
        }
    }
}

/// For each query, the rows of one band that it does not skip.
struct Band {
    first: usize,
    rows: [[u8; BAND]; LANES],
    counts: [usize; LANES],
}

impl Band {
    #[inline(always)]
    fn new(shares: &[Lanes], first: usize) -> Self {
        let least = SKIPPED_WEIGHT / shares.len() as f32;
        let mut band = Self { first, rows: [[0; BAND]; LANES], counts: [0; LANES] };
        for lane in 0..LANES {
            let mut count = 0;
            for (row, share) in shares[first..].iter().take(BAND).enumerate() {
                // Written always and kept sometimes: a branch here would be a coin toss.
                band.rows[lane][count % BAND] = row as u8;
                count += usize::from(share.0[lane] > least);
            }
            band.counts[lane] = count;
        }
        band
    }

    #[inline(always)]
    fn rows_of(&self, lane: usize) -> impl Iterator<Item = usize> {
        self.rows[lane][..self.counts[lane]].iter().map(|&row| self.first + usize::from(row))
    }
}

#[inline(always)]
fn load<S: Simd>(simd: S, strip: &Strip) -> [Vector<S>; STRIP_VECTORS] {
    let [a, b, c, d] = *strip;
    [Vector::new(simd, a), Vector::new(simd, b), Vector::new(simd, c), Vector::new(simd, d)]
}

/// The mean target of each of the first `queries` lanes.
#[inline(always)]
pub(super) fn mix<S: Simd>(simd: S, targets: &WideTargets, shares: &[Lanes], queries: usize) -> WideTargets {
    let stride = targets.strips_per_row();
    let mut mixed = WideTargets::zeros(queries, targets.view().ncols());
    for first in (0..shares.len()).step_by(BAND) {
        let band = Band::new(shares, first);
        for strip in 0..stride {
            for lane in 0..queries {
                let mut sums = [Vector::splat(simd, 0.0); STRIP_VECTORS];
                for row in band.rows_of(lane) {
                    let share = Vector::splat(simd, shares[row].0[lane]);
                    for (sum, target) in
                        sums.iter_mut().zip(load(simd, &targets.strips[row * stride + strip]))
                    {
                        *sum = share.mul_add(target, *sum);
                    }
                }
                for (total, sum) in mixed.strips[lane * stride + strip].iter_mut().zip(sums) {
                    *total = (sum + *total).lanes;
                }
            }
        }
    }
    mixed
}

/// The gradient with respect to each row's share: its target times the query's `upstream`.
#[inline(always)]
pub(super) fn share_gradient<S: Simd>(
    simd: S,
    targets: &WideTargets,
    shares: &[Lanes],
    upstream: &WideTargets,
) -> Vec<Lanes> {
    let (stride, queries) = (targets.strips_per_row(), upstream.view().nrows());
    let mut gradient = vec![Lanes::default(); shares.len()];
    let mut partial_sums = vec![Lanes::default(); BAND * LANES];
    for first in (0..shares.len()).step_by(BAND) {
        let band = Band::new(shares, first);
        for strip in 0..stride {
            let mut sums = partial_sums.iter_mut();
            for lane in 0..queries {
                let upstream = load(simd, &upstream.strips[lane * stride + strip]);
                for (row, sum) in band.rows_of(lane).zip(&mut sums) {
                    let mut total = Vector::new(simd, *sum);
                    for (upstream, target) in
                        upstream.into_iter().zip(load(simd, &targets.strips[row * stride + strip]))
                    {
                        total = upstream.mul_add(target, total);
                    }
                    *sum = total.lanes;
                }
            }
        }
        let mut sums = partial_sums.iter_mut();
        for lane in 0..queries {
            for (row, sum) in band.rows_of(lane).zip(&mut sums) {
                gradient[row].0[lane] = Vector::new(simd, std::mem::take(sum)).sum();
            }
        }
    }
    gradient
}

/// The mean of `values`, one an entry, under one draw's shares.
#[inline(always)]
pub(super) fn draw_mean<S: Simd>(simd: S, plan: &Plan, sweep: &Sweep, values: &[Lanes]) -> Vector<S> {
    let mut mean = Vector::splat(simd, 0.0);
    for (tile, &factor) in plan.tiles.iter().zip(&sweep.tile_factors) {
        let mut sum = mean.filled(0.0);
        for (&value, &weight) in values[tile.entries.clone()].iter().zip(&sweep.weights[tile.entries.clone()])
        {
            sum = Vector::new(simd, value).mul_add(Vector::new(simd, weight), sum);
        }
        mean = mean + sum * factor;
    }
    mean
}

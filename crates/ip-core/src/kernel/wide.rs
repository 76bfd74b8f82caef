//! Wide targets: the draws' shares are averaged first, and only rows that matter are read.

use ip_prob::simd::{LANES, LaneMatrix, Lanes, PositionLists, STRIP, Simd, Vector};

use super::plan::Plan;
use super::sweep::Sweep;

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
            shares[tile.entries.clone()].iter_mut().zip(&sweep.recorded.weights()[tile.entries.clone()])
        {
            *share = (factor * weight + *share).lanes;
        }
    }
}

/// Calls `visit` for each band of rows with one list a lane: the rows that its query does not skip.
#[inline(always)]
fn for_each_band(shares: &[Lanes], mut visit: impl FnMut(&PositionLists)) {
    let (least, mut lists) =
        (SKIPPED_WEIGHT / shares.len() as f32, PositionLists::with_capacity(BAND * LANES));
    for (index, band) in shares.chunks(BAND).enumerate() {
        let mut bits = [[0u32; LANES]; BAND / 32];
        for (row, shares) in band.iter().enumerate() {
            for (bits, share) in bits[row / 32].iter_mut().zip(shares.0) {
                *bits |= u32::from(share > least) << (row % 32);
            }
        }
        lists.clear();
        for lane in 0..LANES {
            for (word, bits) in bits.iter().enumerate() {
                lists.push(index * BAND + 32 * word, bits[lane]);
            }
            lists.end_list();
        }
        visit(&lists);
    }
}

/// The mean target of each of the first `queries` lanes.
#[inline(always)]
pub(super) fn mix<S: Simd>(simd: S, targets: &LaneMatrix, shares: &[Lanes], queries: usize) -> LaneMatrix {
    let mut mixed = LaneMatrix::zeros(queries, targets.columns());
    for_each_band(
        shares,
        #[inline(always)]
        |band| {
            for strip in targets.strips() {
                for lane in 0..queries {
                    targets.add_rows(
                        simd,
                        band.list(lane),
                        |row| shares[row].0[lane],
                        strip.clone(),
                        mixed.row_mut(lane),
                    );
                }
            }
        },
    );
    mixed
}

/// The gradient with respect to each row's share: its target times the query's `upstream`.
#[inline(always)]
pub(super) fn share_gradient<S: Simd>(
    simd: S,
    targets: &LaneMatrix,
    shares: &[Lanes],
    upstream: &LaneMatrix,
) -> Vec<Lanes> {
    let mut gradient = vec![Lanes::default(); shares.len()];
    for_each_band(
        shares,
        #[inline(always)]
        |band| {
            for lane in 0..upstream.rows() {
                for &row in band.list(lane) {
                    gradient[row as usize].0[lane] = dot(simd, targets.row(row as usize), upstream.row(lane));
                }
            }
        },
    );
    gradient
}

#[inline(always)]
fn dot<S: Simd>(simd: S, left: &[Lanes], right: &[Lanes]) -> f32 {
    let ((left, left_rest), (right, right_rest)) = (left.as_chunks::<STRIP>(), right.as_chunks::<STRIP>());
    let mut sums = [Vector::splat(simd, 0.0); STRIP];
    for (left, right) in left.iter().zip(right) {
        for i in 0..STRIP {
            sums[i] = Vector::new(simd, left[i]).mul_add(Vector::new(simd, right[i]), sums[i]);
        }
    }
    let mut sum = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    for (&left, &right) in left_rest.iter().zip(right_rest) {
        sum = Vector::new(simd, left).mul_add(Vector::new(simd, right), sum);
    }
    sum.sum()
}

/// The mean of `values`, one an entry, under one draw's shares.
#[inline(always)]
pub(super) fn draw_mean<S: Simd>(simd: S, plan: &Plan, sweep: &Sweep, values: &[Lanes]) -> Vector<S> {
    let mut mean = Vector::splat(simd, 0.0);
    for (tile, &factor) in plan.tiles.iter().zip(&sweep.tile_factors) {
        let mut sum = mean.filled(0.0);
        for (&value, &weight) in
            values[tile.entries.clone()].iter().zip(&sweep.recorded.weights()[tile.entries.clone()])
        {
            sum = Vector::new(simd, value).mul_add(Vector::new(simd, weight), sum);
        }
        mean = mean + sum * factor;
    }
    mean
}

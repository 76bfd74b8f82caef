//! Wide targets: the draws' shares are averaged first, and only values that matter are read.
//!
//! Rows that together hold under 1e-6 of a query's weight are skipped, and so are columns where four
//! neighbouring rows are all 0. The clamp of Eq. 21 does not apply.

use std::ops::Range;

use ip_prob::simd::{Lanes, Simd, Vector, outlined};

use super::plan::Plan;
use super::sweep::Sweep;
use crate::limits::ROWS_AT_ONCE;
use crate::wide_targets::WideTargets;

/// The rows that a query skips hold less than this of its weight, all together.
const SKIPPED_WEIGHT: f32 = 1e-6;

/// Columns whose sums for sixteen queries stay near the processor while the memory streams past.
const BAND: usize = 1024;

/// Adds one draw's share of each row to `shares`.
#[inline(always)]
pub(super) fn add_shares<S: Simd>(
    simd: S,
    plan: &Plan,
    sweep: &Sweep,
    draws: usize,
    shares: &mut [Lanes],
) {
    for (tile, &factor) in plan.tiles.iter().zip(&sweep.tile_factors) {
        let factor = Vector::new(simd, factor) / draws as f32;
        for (share, &weight) in shares[tile.entries.clone()]
            .iter_mut()
            .zip(&sweep.recorded.weights()[tile.entries.clone()])
        {
            *share = (factor * weight + *share).lanes;
        }
    }
}

/// Sets the shares that are skipped to 0. That goes lane by lane, so no query depends on another.
#[inline(always)]
pub(super) fn drop_negligible<S: Simd>(simd: S, shares: &mut [Lanes]) {
    let least = Vector::splat(simd, SKIPPED_WEIGHT / shares.len() as f32);
    for share in shares {
        *share = Vector::new(simd, *share)
            .keep_if_above(least, Vector::new(simd, *share))
            .lanes;
    }
}

fn bands(width: usize) -> impl Iterator<Item = Range<usize>> {
    (0..width)
        .step_by(BAND)
        .map(move |first| first..width.min(first + BAND))
}

#[inline(always)]
fn is_skipped(shares: &[Lanes; ROWS_AT_ONCE]) -> bool {
    bytemuck::cast_slice::<_, u32>(shares)
        .iter()
        .fold(0, |bits, share| bits | share)
        == 0
}

/// The mean target of each lane, one vector a column.
#[inline(always)]
pub(super) fn mix<S: Simd>(simd: S, targets: &WideTargets, shares: &[Lanes]) -> Vec<Lanes> {
    let mut mixed = vec![Lanes::default(); targets.width()];
    for band in bands(targets.width()) {
        outlined(
            simd,
            #[inline(always)]
            || mix_band(simd, targets, &band, shares, &mut mixed),
        );
    }
    mixed
}

#[inline(always)]
fn mix_band<S: Simd>(
    simd: S,
    targets: &WideTargets,
    band: &Range<usize>,
    shares: &[Lanes],
    mixed: &mut [Lanes],
) {
    for (group, &shares) in shares.as_chunks::<ROWS_AT_ONCE>().0.iter().enumerate() {
        if is_skipped(&shares) {
            continue;
        }
        for column in targets.columns(group, band) {
            let out = &mut mixed[column.index as usize];
            let mut sum = Vector::new(simd, *out);
            for (&share, &value) in shares.iter().zip(&column.values) {
                sum = sum.filled(value).mul_add(Vector::new(simd, share), sum);
            }
            *out = sum.lanes;
        }
    }
}

/// The gradient with respect to each row's share: its target times `upstream`, which holds one
/// vector a column.
#[inline(always)]
pub(super) fn share_gradient<S: Simd>(
    simd: S,
    targets: &WideTargets,
    shares: &[Lanes],
    upstream: &[Lanes],
) -> Vec<Lanes> {
    let mut gradient = vec![Lanes::default(); shares.len()];
    for band in bands(targets.width()) {
        outlined(
            simd,
            #[inline(always)]
            || add_band_gradient(simd, targets, &band, shares, upstream, &mut gradient),
        );
    }
    gradient
}

#[inline(always)]
fn add_band_gradient<S: Simd>(
    simd: S,
    targets: &WideTargets,
    band: &Range<usize>,
    shares: &[Lanes],
    upstream: &[Lanes],
    gradient: &mut [Lanes],
) {
    let zero = Vector::splat(simd, 0.0);
    let groups = shares
        .as_chunks::<ROWS_AT_ONCE>()
        .0
        .iter()
        .zip(gradient.as_chunks_mut::<ROWS_AT_ONCE>().0);
    for (group, (shares, gradient)) in groups.enumerate() {
        if is_skipped(shares) {
            continue;
        }
        let mut sums = [zero; ROWS_AT_ONCE];
        for column in targets.columns(group, band) {
            let upstream = Vector::new(simd, upstream[column.index as usize]);
            for (sum, &value) in sums.iter_mut().zip(&column.values) {
                *sum = sum.filled(value).mul_add(upstream, *sum);
            }
        }
        for ((gradient, sum), &share) in gradient.iter_mut().zip(sums).zip(shares) {
            *gradient = (Vector::new(simd, share).keep_if_above(zero, sum) + *gradient).lanes;
        }
    }
}

/// The mean of `values`, one an entry, under one draw's shares.
#[inline(always)]
pub(super) fn draw_mean<S: Simd>(
    simd: S,
    plan: &Plan,
    sweep: &Sweep,
    values: &[Lanes],
) -> Vector<S> {
    let mut mean = Vector::splat(simd, 0.0);
    for (tile, &factor) in plan.tiles.iter().zip(&sweep.tile_factors) {
        let mut sum = mean.filled(0.0);
        for (&value, &weight) in values[tile.entries.clone()]
            .iter()
            .zip(&sweep.recorded.weights()[tile.entries.clone()])
        {
            sum = Vector::new(simd, value).mul_add(Vector::new(simd, weight), sum);
        }
        mean = mean + sum * factor;
    }
    mean
}

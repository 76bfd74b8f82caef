//! The product behind a convolution, and behind the gradient of its input.

use std::ops::Range;

use ip_prob::dispatch;
use ip_prob::simd::{Lanes, Simd, Vector};
use rayon::prelude::*;

use super::maps::{Band, Grid, Maps};
use super::window::links;

/// Rows whose sums stay in registers together: twelve of AVX2's sixteen.
pub(super) const TILE_ROWS: usize = 6;

/// The most rows in a task, and the most input values a row in one pass over them. A pass's inputs
/// then stay in the second cache, and a panel of its weights in the first.
const BAND_ROWS: usize = 144;
const DEPTH: usize = 256;

/// From this many rows on, the number of tasks is even, so that two threads finish together.
const PAIRED_ROWS: usize = 60;

static ZEROS: [f32; DEPTH] = [0.0; DEPTH];

/// Weights in panels of 16 outputs. A panel has one vector for each tap and, within it, each input.
#[derive(Clone, Copy)]
pub(super) struct Panels<'a> {
    pub vectors: &'a [Lanes],
    pub taps: usize,
}

/// What one tap brings to a tile.
struct Term<'a> {
    rows: [&'a [f32]; TILE_ROWS],
    /// Where its weights start in a panel.
    offset: usize,
}

/// For each row of `grid`, the sum over taps of the row of `input` that `link` names, times that
/// tap's weights. `finish` gets each band while it is in the cache. A row's sum is the same in any
/// band and any batch.
pub(super) fn convolve(
    input: &Maps,
    weights: Panels,
    grid: Grid,
    link: impl Fn([usize; 3], usize) -> Option<usize> + Sync,
    finish: impl Fn(&mut Band) + Sync,
) -> Maps {
    let depth = weights.taps * input.channels;
    let mut out = input.sibling(grid, weights.vectors.len() / depth * ip_prob::simd::LANES);
    let bands = grid
        .rows()
        .div_ceil(BAND_ROWS)
        .next_multiple_of(if grid.rows() < PAIRED_ROWS { 1 } else { 2 });
    out.bands(grid.rows().div_ceil(bands).next_multiple_of(TILE_ROWS))
        .for_each(|mut band| {
            let rows = band.vectors.len() / band.stride;
            let links = links(grid, band.first..band.first + rows, weights.taps, &link);
            let mut terms = Vec::new();
            let mut ends = Vec::new();
            for (pass, (taps, channels)) in passes(weights.taps, input.channels).enumerate() {
                terms.clear();
                ends.clear();
                for first in (0..rows).step_by(TILE_ROWS) {
                    for tap in taps.clone() {
                        let sources = &links[tap * rows..][first..rows.min(first + TILE_ROWS)];
                        if sources.iter().any(Option::is_some) {
                            let row = |place: usize| match sources.get(place) {
                                Some(&Some(row)) => &input.values(row)[channels.clone()],
                                _ => &ZEROS[..channels.len()],
                            };
                            let offset = tap * input.channels + channels.start;
                            terms.push(Term {
                                rows: std::array::from_fn(row),
                                offset,
                            });
                        }
                    }
                    ends.push(terms.len());
                }
                if pass == 0 || !terms.is_empty() {
                    dispatch!(|simd| multiply(
                        simd,
                        &terms,
                        &ends,
                        weights.vectors,
                        depth,
                        pass > 0,
                        &mut band
                    ));
                }
            }
            finish(&mut band);
        });
    out
}

/// Runs of taps and channels that together cover them all.
fn passes(taps: usize, channels: usize) -> impl Iterator<Item = (Range<usize>, Range<usize>)> {
    let together = (DEPTH / channels).max(1);
    let together = taps.div_ceil(taps.div_ceil(together));
    (0..taps).step_by(together).flat_map(move |tap| {
        let pass = move |first: usize| {
            (
                tap..taps.min(tap + together),
                first..channels.min(first + DEPTH),
            )
        };
        (0..channels).step_by(DEPTH).map(pass)
    })
}

#[inline(always)]
fn multiply<S: Simd>(
    simd: S,
    terms: &[Term],
    ends: &[usize],
    weights: &[Lanes],
    depth: usize,
    adds: bool,
    band: &mut Band,
) {
    for (panel, weights) in weights.chunks_exact(depth).enumerate() {
        let mut start = 0;
        for (out, &end) in band.vectors.chunks_mut(TILE_ROWS * band.stride).zip(ends) {
            let mut sums = [Vector::splat(simd, 0.0); TILE_ROWS];
            for Term {
                rows: [a, b, c, d, e, f],
                offset,
            } in &terms[start..end]
            {
                let length = a.len();
                let rows = [
                    &a[..length],
                    &b[..length],
                    &c[..length],
                    &d[..length],
                    &e[..length],
                    &f[..length],
                ];
                let weights = &weights[*offset..][..length];
                for (input, &weights) in weights.iter().enumerate() {
                    for (sum, row) in sums.iter_mut().zip(rows) {
                        *sum = sum
                            .filled(row[input])
                            .mul_add(Vector::new(simd, weights), *sum);
                    }
                }
            }
            start = end;
            for (row, sum) in sums.into_iter().enumerate() {
                if let Some(out) = out.get_mut(row * band.stride + panel) {
                    *out = if adds { (sum + *out).lanes } else { sum.lanes };
                }
            }
        }
    }
}

//! The search for a level's best split.
//!
//! A histogram has one line for each bucket, which holds the derivatives of every node side by side.
//! So the sums over buckets and the gains of all nodes are plain vector operations.

use std::array::from_fn;

use ip_prob::dispatch;

use crate::candidates::{AT_ONCE, Candidate, MOST_BUCKETS};
use crate::loss::{Derivatives, add};
use crate::sample::Sample;
use crate::tree::{MOST_DEPTH, Split};

/// As many cells as a `u16` can name, so that an index needs no check.
const CELLS: usize = 1 << 16;

const _: () = assert!(AT_ONCE * MOST_BUCKETS * (1 << (MOST_DEPTH - 1)) <= CELLS);

/// Gains are computed for this many pairs of a gradient and a curvature at once.
const PAIRS: usize = 8;

type Pairs = [[f32; 2]; PAIRS];

/// One level of a growing tree.
pub(crate) struct Level<'a, const N: usize> {
    pub features: &'a [Vec<u8>],
    pub sample: &'a Sample<N>,
    /// The node of each row.
    pub nodes: &'a [u8],
    pub depth: usize,
    pub l2: f32,
}

pub(crate) struct Histograms<const N: usize> {
    cells: Box<[Derivatives<N>; CELLS]>,
}

impl<const N: usize> Histograms<N> {
    pub fn new() -> Self {
        let cells = vec![[[0.0; 2]; N]; CELLS].try_into();
        Self {
            cells: cells.expect("as many cells as the array has"),
        }
    }

    /// Each candidate's best split, after its gain.
    pub fn search(
        &mut self,
        level: &Level<N>,
        candidates: &[Candidate; AT_ONCE],
    ) -> [(f32, Split); AT_ONCE] {
        let line = (1 << level.depth).max(PAIRS / N);
        let mut starts = [0; AT_ONCE + 1];
        for (index, candidate) in candidates.iter().enumerate() {
            starts[index + 1] = starts[index] + candidate.buckets() * line;
        }
        self.cells[..starts[AT_ONCE]].fill([[0.0; 2]; N]);

        let mut lines = [[0; 256]; AT_ONCE];
        dispatch!(|_simd| {
            for ((lines, candidate), start) in lines.iter_mut().zip(candidates).zip(starts) {
                for (bin, first_cell) in lines[..candidate.scale.bins].iter_mut().enumerate() {
                    *first_cell = (start + candidate.value_bucket(bin) * line) as u16;
                }
                lines[0] = (start + candidate.zero_bucket() * line) as u16;
            }
        });
        let bins = candidates.map(|candidate| &level.features[candidate.feature][..]);
        dispatch!(|_simd| accumulate(&mut self.cells, level, bins, &lines));

        from_fn(|index| {
            let candidate = &candidates[index];
            let cells = &mut self.cells[starts[index]..starts[index + 1]];
            let pairs = cells.as_flattened_mut().as_chunks_mut().0;
            let is_ordered = candidate.scale.is_ordered;
            let (gain, bucket) =
                dispatch!(|_simd| best_bucket(pairs, line * N / PAIRS, is_ordered, level.l2));
            (gain, candidate.split(bucket))
        })
    }
}

/// Adds each sampled row to one cell of each candidate. `lines` has the first cell of each bin.
#[inline(always)]
fn accumulate<const N: usize>(
    cells: &mut [Derivatives<N>; CELLS],
    level: &Level<N>,
    bins: [&[u8]; AT_ONCE],
    lines: &[[u16; 256]; AT_ONCE],
) {
    let nodes = level.nodes;
    let bins: [&[u8]; AT_ONCE] = from_fn(|index| &bins[index][..nodes.len()]);
    for (&row, &derivatives) in level.sample.rows.iter().zip(&level.sample.derivatives) {
        let node = u16::from(nodes[row as usize]);
        for index in 0..AT_ONCE {
            let line = lines[index][usize::from(bins[index][row as usize])];
            add(
                &mut cells[usize::from(line.wrapping_add(node))],
                derivatives,
            );
        }
    }
}

/// The greatest gain of a histogram whose lines are `width` long, and the bucket that gives it.
#[inline(always)]
fn best_bucket(histogram: &mut [Pairs], width: usize, is_ordered: bool, l2: f32) -> (f32, usize) {
    let mut gains = [[0.0; PAIRS]; MOST_BUCKETS];
    let buckets = histogram.len() / width;
    for place in 0..width {
        let mut total = [[0.0; 2]; PAIRS];
        for bucket in 0..buckets {
            let pairs = &mut histogram[bucket * width + place];
            add(&mut total, *pairs);
            if is_ordered {
                *pairs = total;
            }
        }
        for (bucket, gains) in gains[..buckets].iter_mut().enumerate() {
            add_gains(gains, &histogram[bucket * width + place], &total, l2);
        }
    }
    let mut best = (f32::NEG_INFINITY, 0);
    for (bucket, gains) in gains[..buckets].iter().enumerate() {
        let gain = gains.iter().sum();
        if gain > best.0 {
            best = (gain, bucket);
        }
    }
    best
}

/// Twice the fall in the loss if both sides of each node take their Newton step.
#[inline(always)]
fn add_gains(gains: &mut [f32; PAIRS], inside: &Pairs, total: &Pairs, l2: f32) {
    for lane in 0..PAIRS {
        let [gradient, curvature] = inside[lane];
        let other_gradient = total[lane][0] - gradient;
        let other_curvature = total[lane][1] - curvature;
        gains[lane] += gradient * gradient / (curvature + l2)
            + other_gradient * other_gradient / (other_curvature + l2);
    }
}

//! Scores: the base-2 logarithms of the entries' weights at a query.

use ip_prob::simd::{Lanes, Simd, Vector};

use super::plan::Entry;
use super::{ROWS_AT_ONCE, unrolled};
use crate::Memory;

/// Distances are summed in runs of this many dimensions, which limits rounding at large N.
const RUN: usize = 128;

/// Scores `entries` at the points, which hold one vector a dimension.
#[inline(always)]
pub(super) fn score<S: Simd>(
    simd: S,
    memory: &Memory,
    entries: &[Entry],
    points: &[Lanes],
    out: &mut [Lanes],
) {
    let groups = entries.as_chunks::<ROWS_AT_ONCE>().0.iter().zip(out.as_chunks_mut::<ROWS_AT_ONCE>().0);
    unrolled!(points.len(), |dimensions| {
        for (group, out) in groups {
            let shapes = shapes(memory, group, dimensions);
            for (out, entry) in out.iter_mut().zip(group) {
                *out = Vector::splat(simd, entry.height).lanes;
            }
            let mut start = 0;
            while start < dimensions {
                let end = dimensions.min(start + RUN);
                let mut distances = [Vector::splat(simd, 0.0); ROWS_AT_ONCE];
                for dimension in start..end {
                    let point = Vector::new(simd, points[dimension]);
                    for (distance, (means, curvatures)) in distances.iter_mut().zip(shapes) {
                        let offset = point - means[dimension];
                        *distance = offset.mul_add(offset * curvatures[dimension], *distance);
                    }
                }
                for (out, distance) in out.iter_mut().zip(distances) {
                    *out = (Vector::new(simd, *out) - distance).lanes;
                }
                start = end;
            }
        }
    });
}

/// The means and curvatures of a group's rows.
#[inline(always)]
pub(super) fn shapes<'a>(
    memory: &'a Memory,
    group: &[Entry; ROWS_AT_ONCE],
    dimensions: usize,
) -> [(&'a [f32], &'a [f32]); ROWS_AT_ONCE] {
    [
        memory.shape_in(group[0].row as usize, dimensions),
        memory.shape_in(group[1].row as usize, dimensions),
        memory.shape_in(group[2].row as usize, dimensions),
        memory.shape_in(group[3].row as usize, dimensions),
    ]
}

/// Takes all weight from the entries whose identity is the lane's. `ids` holds `u32` bits.
#[inline(always)]
pub(super) fn hide<S: Simd>(simd: S, memory: &Memory, entries: &[Entry], ids: Lanes, scores: &mut [Lanes]) {
    let (ids, nothing) = (Vector::new(simd, ids), Vector::splat(simd, f32::NEG_INFINITY));
    for (entry, score) in entries.iter().zip(scores) {
        let id = ids.filled(f32::from_bits(memory.ids()[entry.row as usize]));
        *score = ids.if_same_bits(id, nothing, Vector::new(simd, *score)).lanes;
    }
}

/// The bits of weight that a row loses at `point`, in double precision, which cannot overflow.
#[inline(always)]
pub(crate) fn precise_distance(memory: &Memory, row: usize, point: &[f32]) -> f64 {
    const WIDTH: usize = 8;
    let term =
        |z: f32, mean: f32, curvature: f32| (f64::from(z) - f64::from(mean)).powi(2) * f64::from(curvature);
    let (means, curvatures) = memory.shape_of(row);
    let whole = point.len() - point.len() % WIDTH;
    let mut sums = [0.0; WIDTH];
    let shapes = means.as_chunks::<WIDTH>().0.iter().zip(curvatures.as_chunks::<WIDTH>().0);
    for (point, (means, curvatures)) in point.as_chunks::<WIDTH>().0.iter().zip(shapes) {
        for i in 0..WIDTH {
            sums[i] += term(point[i], means[i], curvatures[i]);
        }
    }
    let rest = (whole..point.len()).map(|i| term(point[i], means[i], curvatures[i]));
    sums.iter().sum::<f64>() + rest.sum::<f64>()
}

/// One lane's scores, measured from its best, for a query too far away for single precision.
pub(super) struct Rescored {
    pub lane: usize,
    pub best: f64,
    pub scores: Vec<f32>,
}

impl Rescored {
    #[inline(always)]
    pub fn new(memory: &Memory, points: &[Lanes], hidden: Option<Lanes>, lane: usize) -> Self {
        let plan = memory.plan();
        let point: Vec<f32> = points.iter().map(|point| point.0[lane]).collect();
        let hidden = hidden.map(|ids| ids.0[lane].to_bits());
        let mut scores = vec![f64::NEG_INFINITY; plan.entries.len()];
        for ((score, entry), &remainder) in scores.iter_mut().zip(&plan.entries).zip(&plan.height_remainders)
        {
            let row = entry.row as usize;
            if hidden != Some(memory.ids()[row]) {
                *score =
                    f64::from(entry.height) + f64::from(remainder) - precise_distance(memory, row, &point);
            }
        }
        let best = scores.iter().copied().fold(f64::MIN, f64::max);
        // A visible row stays finite, so that its class keeps a finite log-probability.
        let relative =
            |score: f64| if score.is_finite() { (score - best).max(-1e37) as f32 } else { f32::NEG_INFINITY };
        Self { lane, best, scores: scores.into_iter().map(relative).collect() }
    }
}

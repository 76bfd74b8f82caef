//! Scores: the base-2 logarithms of the entries' weights at a query.
//!
//! A query that is over 26 standard deviations from every row is scored again in double precision.

use std::ops::Range;

use ip_prob::simd::{Lanes, NEGLIGIBLE_BITS, Simd, Vector};

use super::mass::Mass;
use super::plan::Entry;
use super::shape::{RUN, Shape};
use super::specialised::specialised;
use super::store::Store;

/// The least score of a visible row, which stays finite in single precision.
const LEAST_SCORE: f64 = -1e37;

/// Scores `entries` at the points, which hold one vector a dimension. Returns the best score.
#[inline(always)]
pub(super) fn score<S: Simd>(
    simd: S,
    memory: &Store,
    entries: &[Entry],
    points: &[Lanes],
    out: &mut [Lanes],
) -> Lanes {
    specialised!(score_groups(simd, memory, entries, points, out))
}

#[inline(always)]
fn score_groups<S: Simd, const ROWS: usize, const EXPANDED: bool>(
    simd: S,
    table: &[Shape],
    entries: &[Entry],
    points: &[Lanes],
    out: &mut [Lanes],
    dimensions: usize,
) -> Lanes {
    let few = first_few(points, dimensions);
    let mut best = Vector::splat(simd, f32::MIN);
    let points = if ROWS == 1 {
        &few[..dimensions]
    } else {
        &points[..dimensions]
    };
    for (group, out) in entries
        .as_chunks::<ROWS>()
        .0
        .iter()
        .zip(out.as_chunks_mut::<ROWS>().0)
    {
        let shapes = shapes(table, group, dimensions);
        let mut scores = [best; ROWS];
        for (score, entry) in scores.iter_mut().zip(group) {
            *score = Vector::splat(simd, entry.height);
        }
        add_parabolas::<_, ROWS, EXPANDED>(
            simd,
            points,
            shapes,
            0..dimensions.min(RUN),
            &mut scores,
        );
        for start in (RUN..dimensions).step_by(RUN) {
            let mut run = [Vector::splat(simd, 0.0); ROWS];
            add_parabolas::<_, ROWS, EXPANDED>(
                simd,
                points,
                shapes,
                start..dimensions.min(start + RUN),
                &mut run,
            );
            for (score, run) in scores.iter_mut().zip(run) {
                *score = *score + run;
            }
        }
        for (out, score) in out.iter_mut().zip(scores) {
            best = best.max(score);
            *out = score.lanes;
        }
    }
    best.lanes
}

#[inline(always)]
fn add_parabolas<S: Simd, const ROWS: usize, const EXPANDED: bool>(
    simd: S,
    points: &[Lanes],
    mut shapes: [&[Shape]; ROWS],
    dimensions: Range<usize>,
    scores: &mut [Vector<S>; ROWS],
) {
    let points = &points[dimensions.clone()];
    for shape in &mut shapes {
        *shape = &shape[dimensions.start..][..points.len()];
    }
    for (dimension, &point) in points.iter().enumerate() {
        for (score, shape) in scores.iter_mut().zip(shapes) {
            *score = shape[dimension].add_value::<_, EXPANDED>(Vector::new(simd, point), *score);
        }
    }
}

/// A local copy of up to three points, which the compiler can keep in registers.
#[inline(always)]
pub(super) fn first_few(points: &[Lanes], dimensions: usize) -> [Lanes; 3] {
    [
        points[0],
        points[1.min(dimensions - 1)],
        points[2.min(dimensions - 1)],
    ]
}

/// The rows of a group of entries.
#[inline(always)]
pub(super) fn shapes<'a, const ROWS: usize>(
    table: &'a [Shape],
    group: &[Entry; ROWS],
    dimensions: usize,
) -> [&'a [Shape]; ROWS] {
    let mut shapes: [&[Shape]; ROWS] = [&[]; ROWS];
    for (shape, entry) in shapes.iter_mut().zip(group) {
        let first = entry.row as usize * dimensions;
        *shape = &table[first..first + dimensions][..dimensions];
    }
    shapes
}

/// Takes all weight from the entries whose identity is the lane's. `ids` holds `u32` bits.
#[inline(always)]
pub(super) fn hide<S: Simd>(
    simd: S,
    memory: &Store,
    entries: &[Entry],
    ids: Lanes,
    scores: &mut [Lanes],
) {
    let ids = Vector::new(simd, ids);
    let nothing = Vector::splat(simd, f32::NEG_INFINITY);
    for (entry, score) in entries.iter().zip(scores) {
        let id = ids.filled(f32::from_bits(memory.ids()[entry.row as usize]));
        *score = ids
            .if_same_bits(id, nothing, Vector::new(simd, *score))
            .lanes;
    }
}

/// The bits of weight that a row loses at `point`, in double precision, which cannot overflow.
#[inline(always)]
pub(crate) fn precise_distance(memory: &Store, row: usize, point: &[f32]) -> f64 {
    const WIDTH: usize = 8;
    let term = |z: f32, shape: Shape| {
        (f64::from(z) - f64::from(shape.mean)).powi(2) * f64::from(shape.curvature)
    };
    let (whole, rest) = point.as_chunks::<WIDTH>();
    let (whole_shapes, other_shapes) = memory.shape_of(row).as_chunks::<WIDTH>();
    let mut sums = [0.0; WIDTH];
    for (point, shapes) in whole.iter().zip(whole_shapes) {
        for i in 0..WIDTH {
            sums[i] += term(point[i], shapes[i]);
        }
    }
    sums.iter().sum::<f64>()
        + rest
            .iter()
            .zip(other_shapes)
            .map(|(&z, &shape)| term(z, shape))
            .sum::<f64>()
}

/// One lane's scores, measured from its best, for a query too far away for single precision.
pub(super) struct Rescored {
    pub lane: usize,
    pub best: f64,
    pub scores: Vec<f32>,
    /// Each entry's damping, if the kernel is coupled.
    pub dampings: Vec<f32>,
}

impl Rescored {
    #[inline(always)]
    pub fn new(memory: &Store, points: &[Lanes], hidden: Option<Lanes>, lane: usize) -> Self {
        let plan = memory.plan();
        let point: Vec<f32> = points.iter().map(|point| point.0[lane]).collect();
        let hidden = hidden.map(|ids| ids.0[lane].to_bits());
        let mut scores = vec![f64::NEG_INFINITY; plan.entries.len()];
        let coupling = plan.tails.as_ref().map(|tails| tails.coupling);
        let mut dampings = vec![0.0; coupling.map_or(0, |_| scores.len())];
        for tile in &plan.tiles {
            for place in tile.entries.clone() {
                let entry = plan.entries[place];
                let row = entry.row as usize;
                if hidden != Some(memory.ids()[row]) {
                    let log_height = memory.precise_height(tile, entry) - plan.heaviest;
                    let height = log_height * std::f64::consts::LOG2_E;
                    let distance = precise_distance(memory, row, &point);
                    let mut lost_bits = distance;
                    if let Some(coupling) = coupling {
                        lost_bits = coupling.lost_bits(distance);
                        dampings[place] = coupling.damping(distance) as f32;
                    }
                    scores[place] = height - lost_bits;
                }
            }
        }
        let best = scores.iter().copied().fold(f64::MIN, f64::max);
        // A visible row stays finite, so that its class keeps a finite log-probability.
        let relative = |score: f64| {
            if score.is_finite() {
                (score - best).max(LEAST_SCORE) as f32
            } else {
                f32::NEG_INFINITY
            }
        };
        Self {
            lane,
            best,
            scores: scores.into_iter().map(relative).collect(),
            dampings,
        }
    }

    /// Replaces this lane of a tile's weights and mass, and of its dampings unless they are empty.
    pub fn overwrite(
        &self,
        entries: Range<usize>,
        weights: &mut [Lanes],
        dampings: &mut [Lanes],
        mass: &mut Mass,
    ) {
        let scores = &self.scores[entries.clone()];
        let peak = scores.iter().copied().fold(f32::MIN, f32::max);
        let mut sum = 0.0;
        for (weight, score) in weights.iter_mut().zip(scores) {
            let bits = score - peak;
            let value = if bits > NEGLIGIBLE_BITS {
                bits.exp2()
            } else {
                0.0
            };
            weight.0[self.lane] = value;
            sum += value;
        }
        for (damping, &value) in dampings.iter_mut().zip(&self.dampings[entries]) {
            damping.0[self.lane] = value;
        }
        mass.peak.0[self.lane] = peak;
        mass.sum.0[self.lane] = sum;
    }
}

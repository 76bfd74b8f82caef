//! Scores for a block of one query. Its lanes take sixteen entries, where they would otherwise all
//! repeat the query. The arithmetic is the same, so the bits are too.

use std::array;
use std::ops::RangeInclusive;

use ip_prob::simd::{LANES, Lanes, Simd, Vector};

use super::plan::Entry;
use super::shape::{RUN, Shape, add_parabola};

/// With fewer dimensions there is little to gain, and more are summed in several runs.
const DIMENSIONS: RangeInclusive<usize> = 4..=RUN;

/// A larger memory is not worth a second copy.
const MOST_SHAPES: usize = 1 << 20;

pub(super) fn suits(entries: usize, dimensions: usize) -> bool {
    DIMENSIONS.contains(&dimensions) && entries * dimensions <= MOST_SHAPES
}

/// The entries of one tile, sixteen to a vector.
#[derive(Debug, Clone)]
pub(super) struct TransposedTile {
    heights: Vec<Lanes>,
    /// For each sixteen entries and each dimension, the means and the curvatures.
    shapes: Vec<[Lanes; 2]>,
}

impl TransposedTile {
    pub fn new(entries: &[Entry], table: &[Shape], dimensions: usize) -> Self {
        let mut heights = Vec::new();
        let mut shapes = Vec::new();
        for group in entries.chunks(LANES) {
            let group: [Entry; LANES] = array::from_fn(|lane| group[lane.min(group.len() - 1)]);
            heights.push(Lanes(group.map(|entry| entry.height)));
            for dimension in 0..dimensions {
                let own = group.map(|entry| table[entry.row as usize * dimensions + dimension]);
                let means = Lanes(own.map(|shape| shape.mean));
                shapes.push([means, Lanes(own.map(|shape| shape.curvature))]);
            }
        }
        Self { heights, shapes }
    }

    /// As [`score`](super::scores::score), with the first lane's scores in every lane.
    #[inline(always)]
    pub fn score<S: Simd>(
        &self,
        simd: S,
        expanded: bool,
        points: &[Lanes],
        out: &mut [Lanes],
    ) -> Lanes {
        let mut best = Vector::splat(simd, f32::MIN);
        let groups = self.heights.iter().zip(self.shapes.chunks(points.len()));
        for ((&heights, shapes), out) in groups.zip(out.chunks_mut(LANES)) {
            let mut scores = Vector::new(simd, heights);
            for (&[means, curvatures], &point) in shapes.iter().zip(points) {
                let means = Vector::new(simd, means);
                let curvatures = Vector::new(simd, curvatures);
                let point = Vector::splat(simd, point.0[0]);
                scores = if expanded {
                    add_parabola::<_, true>(means, curvatures, point, scores)
                } else {
                    add_parabola::<_, false>(means, curvatures, point, scores)
                };
            }
            best = best.max(scores);
            for (out, score) in out.iter_mut().zip(scores.lanes.0) {
                *out = Lanes([score; LANES]);
            }
        }
        Lanes([best.lanes.0.into_iter().fold(f32::MIN, f32::max); LANES])
    }
}

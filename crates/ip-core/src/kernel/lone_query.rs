//! The masses for a block of one query. Its lanes take sixteen entries, where they would otherwise
//! all repeat the query.

use std::array;
use std::ops::RangeInclusive;

use ip_prob::simd::{LANES, Lanes, Simd, Vector};

use super::layout::{EntryLanes, Layout};
use super::mass::{Mass, exponentiate};
use super::plan::{Plan, TILE_ENTRIES, Tile};
use super::shape::{RUN, Shape, add_parabola};
use crate::limits::ROWS_AT_ONCE;

/// More dimensions are summed in several runs.
const DIMENSIONS: RangeInclusive<usize> = 1..=RUN;

/// A larger memory is not worth a second copy.
const MOST_SHAPES: usize = 1 << 20;

pub(super) fn suits(entries: usize, dimensions: usize) -> bool {
    DIMENSIONS.contains(&dimensions) && entries * dimensions <= MOST_SHAPES
}

/// The entries of one tile, sixteen to a vector, in whole groups of [`ROWS_AT_ONCE`] vectors.
#[derive(Debug, Clone)]
pub(super) struct TransposedTile {
    entries: usize,
    heights: Vec<Lanes>,
    /// For each sixteen entries and each dimension, the means and the curvatures.
    shapes: Vec<[Lanes; 2]>,
    /// The constants of the plan's tails, if it has any.
    tail_constants: Vec<Lanes>,
}

impl TransposedTile {
    pub fn new(plan: &Plan, tile: &Tile, table: &[Shape], dimensions: usize) -> Self {
        let entries = tile.entries.len();
        let mut heights = Vec::new();
        let mut shapes = Vec::new();
        let mut tail_constants = Vec::new();
        for first in (0..entries.next_multiple_of(ROWS_AT_ONCE * LANES)).step_by(LANES) {
            let place = |lane| tile.entries.start + usize::min(first + lane, entries - 1);
            let places: [usize; LANES] = array::from_fn(place);
            let group = places.map(|place| plan.entries[place]);
            heights.push(Lanes(group.map(|entry| entry.height)));
            for dimension in 0..dimensions {
                let own = group.map(|entry| table[entry.row as usize * dimensions + dimension]);
                let means = Lanes(own.map(|shape| shape.mean));
                shapes.push([means, Lanes(own.map(|shape| shape.curvature))]);
            }
            if let Some(tails) = &plan.tails {
                tail_constants.push(Lanes(places.map(|place| tails.constants[place])));
            }
        }
        Self {
            entries,
            heights,
            shapes,
            tail_constants,
        }
    }

    /// Its mass at the first lane's point, in every lane.
    #[inline(always)]
    pub fn mass<S: Simd>(&self, simd: S, plan: &Plan, points: &[Lanes]) -> Mass {
        let layout = EntryLanes {
            entries: self.entries,
        };
        let mut buffer = [Lanes::default(); TILE_ENTRIES / LANES];
        let scores = &mut buffer[..self.heights.len()];
        let best = self.score(simd, plan.expanded, points, scores);
        if let Some(tails) = &plan.tails {
            return tails.weigh(simd, layout, &self.tail_constants, scores, &mut []);
        }
        let mut mass = exponentiate(simd, EntryLanes::largest(best), scores);
        mass.sum = layout.sum(mass.sum, scores);
        mass
    }

    /// As [`score`](super::scores::score). Returns each lane's best.
    #[inline(always)]
    fn score<S: Simd>(
        &self,
        simd: S,
        expanded: bool,
        points: &[Lanes],
        out: &mut [Lanes],
    ) -> Vector<S> {
        let mut best = Vector::splat(simd, f32::MIN);
        let groups = self.heights.iter().zip(self.shapes.chunks(points.len()));
        for ((&heights, shapes), out) in groups.zip(out) {
            let mut scores = Vector::new(simd, heights);
            for (&[means, curvatures], point) in shapes.iter().zip(points) {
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
            *out = scores.lanes;
        }
        best
    }
}

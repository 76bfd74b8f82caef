//! What the lanes of a tile's scores stand for. The arithmetic on each score is the same in both
//! layouts, and so is the order of each sum, so the bits are too.

use ip_prob::simd::{Lanes, Simd, Vector};

pub(super) trait Layout: Copy {
    /// What holds a number of each entry, for one vector of scores.
    type Constant: Copy;

    fn load<S: Simd>(simd: S, constant: Self::Constant) -> Vector<S>;

    /// Each query's largest value, given each lane's.
    fn largest<S: Simd>(by_lane: Vector<S>) -> Vector<S>;

    /// Each query's sum of `weights`, given each lane's.
    fn sum(self, by_lane: Lanes, weights: &[Lanes]) -> Lanes;
}

/// A vector holds one entry's scores at sixteen queries.
#[derive(Clone, Copy)]
pub(super) struct QueryLanes;

impl Layout for QueryLanes {
    type Constant = f32;

    #[inline(always)]
    fn load<S: Simd>(simd: S, constant: f32) -> Vector<S> {
        Vector::splat(simd, constant)
    }

    #[inline(always)]
    fn largest<S: Simd>(by_lane: Vector<S>) -> Vector<S> {
        by_lane
    }

    #[inline(always)]
    fn sum(self, by_lane: Lanes, _weights: &[Lanes]) -> Lanes {
        by_lane
    }
}

/// A vector holds sixteen entries' scores at one query. Lanes past the last entry repeat it.
#[derive(Clone, Copy)]
pub(super) struct EntryLanes {
    pub entries: usize,
}

impl Layout for EntryLanes {
    type Constant = Lanes;

    #[inline(always)]
    fn load<S: Simd>(simd: S, constant: Lanes) -> Vector<S> {
        Vector::new(simd, constant)
    }

    #[inline(always)]
    fn largest<S: Simd>(by_lane: Vector<S>) -> Vector<S> {
        by_lane.filled(by_lane.lanes.0.into_iter().fold(f32::MIN, f32::max))
    }

    #[inline(always)]
    fn sum(self, _by_lane: Lanes, weights: &[Lanes]) -> Lanes {
        let weights: &[f32] = bytemuck::cast_slice(weights);
        let sum = weights[..self.entries]
            .iter()
            .fold(0.0, |sum, weight| sum + weight);
        Lanes([sum; _])
    }
}

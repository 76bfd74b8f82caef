//! The parabola that one dimension of one row adds to a score, in two forms.
//!
//! The direct form, `-curvature * (z - mean)^2`, is accurate everywhere. Multiplied out it takes
//! two instructions instead of three, but its terms cancel, by as much as the row has lost at the
//! origin. So a memory is expanded only if that reach is small for all its rows: within about 26
//! standard deviations.

use bytemuck::{Pod, Zeroable};
use ip_prob::simd::{Simd, Vector};

/// Up to this many bits, cancellation moves a probability by less than about 3e-5.
pub(super) const MOST_EXPANDED_REACH: f64 = 512.0;

/// Distances are summed in runs of this many dimensions, which limits rounding at large N.
pub(super) const RUN: usize = 128;

/// `score` plus the parabola of each lane at `point`.
#[inline(always)]
pub(super) fn add_parabola<S: Simd, const EXPANDED: bool>(
    mean: Vector<S>,
    curvature: Vector<S>,
    point: Vector<S>,
    score: Vector<S>,
) -> Vector<S> {
    if EXPANDED {
        return curvature.negated_mul_add(point, mean).mul_add(point, score);
    }
    (mean - point).negated_mul_add((mean - point) * curvature, score)
}

#[derive(Debug, Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Shape {
    pub mean: f32,
    /// `log2(e) / (2 * variance)`: the bits of weight lost for each squared unit of distance.
    pub curvature: f32,
}

impl Shape {
    /// The expanded form, which holds the coefficient of `z` in place of the mean. Its constant
    /// term is left to the entry's height.
    pub fn expanded(self) -> Self {
        Self {
            mean: 2.0 * self.curvature * self.mean,
            ..self
        }
    }

    /// `score` plus the parabola at `point`.
    #[inline(always)]
    pub(super) fn add_value<S: Simd, const EXPANDED: bool>(
        self,
        point: Vector<S>,
        score: Vector<S>,
    ) -> Vector<S> {
        let mean = point.filled(self.mean);
        let curvature = point.filled(self.curvature);
        add_parabola::<S, EXPANDED>(mean, curvature, point, score)
    }

    /// `sum` plus `pull` times the parabola's slope: half of it in the direct form, and all of it
    /// in the expanded one.
    #[inline(always)]
    pub(super) fn add_slope<S: Simd, const EXPANDED: bool>(
        self,
        point: Vector<S>,
        pull: Vector<S>,
        sum: Vector<S>,
    ) -> Vector<S> {
        let mean = point.filled(self.mean);
        let curvature = point.filled(self.curvature);
        if EXPANDED {
            return curvature
                .negated_mul_add(point + point, mean)
                .mul_add(pull, sum);
        }
        // The pull comes first: it is 0 wherever the other product could overflow.
        (mean - point).mul_add(pull * curvature, sum)
    }
}

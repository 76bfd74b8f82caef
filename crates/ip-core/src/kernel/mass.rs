//! Sums of weights that neither overflow nor underflow.
//!
//! Scores are logarithms, and each tile subtracts its own largest, so no class rounds to 0. A row
//! under 2^-40 of its class's heaviest may be dropped.

use ip_prob::simd::{LANES, Lanes, Simd, Vector};

/// Below this many bits, a peak is subtracted in a pass of its own.
const HUGE_PEAK: f32 = -1e6;

/// A sum of weights: `sum * 2^peak`. The peak is up to one bit below the best score.
#[derive(Clone, Copy)]
pub(super) struct Mass {
    pub peak: Lanes,
    pub sum: Lanes,
}

impl Mass {
    /// The peak is finite, so that subtracting it from a score never gives NaN.
    pub const NONE: Self = Self {
        peak: Lanes([f32::MIN; LANES]),
        sum: Lanes([0.0; LANES]),
    };

    /// What rescales this mass's terms to the peak of a `whole` that includes it.
    #[inline(always)]
    pub fn scale_within<S: Simd>(&self, simd: S, whole: &Self) -> Vector<S> {
        (Vector::new(simd, self.peak) - whole.peak).exp2_from(Vector::splat(simd, 0.0))
    }

    #[inline(always)]
    pub fn add<S: Simd>(&mut self, simd: S, part: &Self) {
        let peak = Vector::new(simd, self.peak).max(Vector::new(simd, part.peak));
        let mut whole = Self {
            peak: peak.lanes,
            ..*self
        };
        let own = self.scale_within(simd, &whole) * self.sum;
        let added = part.scale_within(simd, &whole) * part.sum;
        whole.sum = (own + added).lanes;
        *self = whole;
    }

    /// Becomes `other` in the lanes where `wanted` is above 0.
    #[inline(always)]
    pub fn take_where<S: Simd>(&mut self, wanted: Vector<S>, other: &Self) {
        let zero = wanted.filled(0.0);
        self.peak = wanted
            .if_above(zero, zero + other.peak, zero + self.peak)
            .lanes;
        self.sum = wanted
            .if_above(zero, zero + other.sum, zero + self.sum)
            .lanes;
    }

    /// Its base-2 logarithm.
    #[inline(always)]
    pub fn bits<S: Simd>(&self, simd: S) -> Vector<S> {
        self.divisor(simd).ln() * std::f32::consts::LOG2_E + self.peak
    }

    /// The sum as a divisor. It is at least 1 already, unless no row is visible.
    #[inline(always)]
    pub fn divisor<S: Simd>(&self, simd: S) -> Vector<S> {
        Vector::new(simd, self.sum).max(Vector::splat(simd, 1.0))
    }
}

/// Turns a tile's scores into weights, the largest of which is from 1 to 2.
#[inline(always)]
pub(super) fn exponentiate<S: Simd>(simd: S, peak: Vector<S>, scores: &mut [Lanes]) -> Mass {
    // A whole-number peak is subtracted for free. A huge one needs a pass of its own.
    let zero = peak.filled(0.0);
    let huge = peak.if_above(peak.filled(HUGE_PEAK), zero, peak);
    if huge.lanes != Lanes::default() {
        for score in &mut *scores {
            *score = (zero - huge + *score).lanes;
        }
    }
    let base = (peak - huge - 0.5).round();
    let mut sum = zero;
    for score in scores {
        let weight = Vector::new(simd, *score).exp2_from(base);
        sum = sum + weight;
        *score = weight.lanes;
    }
    Mass {
        peak: (huge + base).lanes,
        sum: sum.lanes,
    }
}

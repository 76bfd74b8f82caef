//! Heavy tails: from the Gaussian's distances to the coupled Gaussian's weights.
//!
//! An entry weighs `2^height * (1 + rate * distance)^-exponent`. If the exponent is whole, the height
//! moves inside the power: the weight is `base^-exponent`, and the base is linear in the distance. A
//! tile's weights are then powers of its least base over each base, which takes one division and a
//! few multiplications. Any other exponent takes a logarithm and an exponential.
//!
//! An entry's gradient is the Gaussian's times its damping, which falls with the distance.

use std::f32::consts::LOG2_E;

use ip_prob::simd::{Lanes, NEGLIGIBLE_BITS, Simd, Vector};

use super::layout::Layout;
use super::mass::{Mass, exponentiate};
use crate::coupling::Coupling;
use crate::limits::ROWS_AT_ONCE;

/// A power multiplies its base's rounding by the exponent, so larger ones go through logarithms.
const MOST_WHOLE_EXPONENT: f64 = 128.0;

/// An exponent within this share of a whole number is whole, even if kappa was once an `f32`.
const WHOLE_TOLERANCE: f64 = 1e-7;

/// A distance and a height's part in a base, below which the base fits in single precision.
const MOST_DISTANCE: f64 = 1e25;
const MOST_HEIGHT_FACTOR: f64 = 1e9;

/// What a plan needs besides its entries when the kernel is coupled.
#[derive(Debug, Clone)]
pub(super) struct Tails {
    pub coupling: Coupling,
    form: Form,
    /// One number an entry, whose meaning depends on the form.
    pub constants: Vec<f32>,
    /// No distance overflows at a point whose squared length is below this.
    safe_squared_length: f64,
}

#[derive(Debug, Clone)]
enum Form {
    /// An entry's constant is its base at its own mean.
    Powers { exponent: u32 },
    /// An entry's constant is its weight at its own mean, in bits below the heaviest.
    Logarithms,
}

/// The greatest values among a memory's rows, which bound their distances.
#[derive(Debug, Clone, Copy)]
pub(super) struct Extent {
    pub reach: f64,
    pub curvature: f64,
}

impl Tails {
    /// For entries of these heights, in bits below the heaviest. Padding has minus infinity.
    pub fn new(coupling: Coupling, heights: Vec<f32>, extent: Extent) -> Self {
        let whole = coupling.exponent.round();
        let is_whole = (coupling.exponent - whole).abs() <= WHOLE_TOLERANCE * whole;
        let least_height = -whole * MOST_HEIGHT_FACTOR.log2();
        let fits = |&height: &f32| f64::from(height) > least_height || height.is_infinite();
        let has_powers = is_whole && whole <= MOST_WHOLE_EXPONENT && heights.iter().all(fits);
        let (form, constants) = if has_powers {
            // Padding's factor is finite, so that its damping is 0.
            let factor = |&height: &f32| (-height / whole as f32).exp2().min(f32::MAX);
            let exponent = whole as u32;
            (
                Form::Powers { exponent },
                heights.iter().map(factor).collect(),
            )
        } else {
            (Form::Logarithms, heights)
        };
        let most_distance = MOST_DISTANCE / coupling.rate.max(1.0);
        Self {
            coupling,
            form,
            constants,
            // A distance is at most twice the sum of the row's and the point's from the origin.
            safe_squared_length: (0.5 * most_distance - extent.reach) / extent.curvature,
        }
    }

    /// Whether a distance from one lane's point could be too large for single precision. Under a
    /// heavy tail, even such a row has a weight that can be told.
    pub fn may_overflow(&self, points: &[Lanes], lane: usize) -> bool {
        let squares = points.iter().map(|point| f64::from(point.0[lane]).powi(2));
        squares.sum::<f64>() >= self.safe_squared_length
    }

    /// Turns the `scores` of a tile's entries, which are minus their distances, into weights. Fills
    /// in their `dampings`, unless that is empty.
    #[inline(always)]
    pub fn weigh<S: Simd, L: Layout>(
        &self,
        simd: S,
        layout: L,
        constants: &[L::Constant],
        scores: &mut [Lanes],
        dampings: &mut [Lanes],
    ) -> Mass {
        match self.form {
            Form::Powers { exponent } => {
                self.weigh_by_powers(simd, layout, exponent, constants, scores, dampings)
            }
            Form::Logarithms => self.weigh_by_logarithms(simd, layout, constants, scores, dampings),
        }
    }

    #[inline(always)]
    fn weigh_by_powers<S: Simd, L: Layout>(
        &self,
        simd: S,
        layout: L,
        exponent: u32,
        factors: &[L::Constant],
        scores: &mut [Lanes],
        dampings: &mut [Lanes],
    ) -> Mass {
        let zero = Vector::splat(simd, 0.0);
        let rate = zero.filled(self.coupling.rate as f32);
        let minus_one = zero.filled(-1.0);
        // The bases are negated, so the least is their maximum.
        let mut least_base = zero.filled(f32::MIN);
        for (score, &factor) in scores.iter_mut().zip(factors) {
            let base = Vector::new(simd, *score).mul_add(rate, minus_one) * L::load(simd, factor);
            least_base = least_base.max(base);
            *score = base.lanes;
        }
        let least_base = L::largest(least_base);

        let least_ratio = zero.filled((NEGLIGIBLE_BITS / exponent as f32).exp2());
        let damping_scale = zero.filled(-self.coupling.damping(0.0) as f32) / least_base;
        let mut damping_groups = dampings.as_chunks_mut::<ROWS_AT_ONCE>().0.iter_mut();
        let factor_groups = factors.as_chunks::<ROWS_AT_ONCE>().0;
        let groups = scores.as_chunks_mut::<ROWS_AT_ONCE>().0;
        let mut sum = zero;
        for (group, factors) in groups.iter_mut().zip(factor_groups) {
            let mut ratios = [zero; ROWS_AT_ONCE];
            for (ratio, &base) in ratios.iter_mut().zip(&*group) {
                let exact = least_base / base;
                *ratio = exact.keep_if_above(least_ratio, exact);
            }
            if let Some(dampings) = damping_groups.next() {
                for row in 0..ROWS_AT_ONCE {
                    let factor = L::load(simd, factors[row]);
                    dampings[row] = (ratios[row] * factor * damping_scale).lanes;
                }
            }
            for (out, weight) in group.iter_mut().zip(raise(ratios, exponent)) {
                sum = sum + weight;
                *out = weight.lanes;
            }
        }
        let sum = Vector::new(simd, layout.sum(sum.lanes, scores));
        let peak = (zero - least_base).ln() * (-LOG2_E * exponent as f32);
        Mass {
            peak: sum.if_above(zero, peak, zero + Mass::NONE.peak).lanes,
            sum: sum.lanes,
        }
    }

    #[inline(always)]
    fn weigh_by_logarithms<S: Simd, L: Layout>(
        &self,
        simd: S,
        layout: L,
        heights: &[L::Constant],
        scores: &mut [Lanes],
        dampings: &mut [Lanes],
    ) -> Mass {
        let one = Vector::splat(simd, 1.0);
        let nothing = one.filled(f32::NEG_INFINITY);
        let rate = one.filled(self.coupling.rate as f32);
        let most_damping = one.filled(self.coupling.damping(0.0) as f32);
        let mut dampings = dampings.iter_mut();
        let mut peak = Vector::new(simd, Mass::NONE.peak);
        for (out, &height) in scores.iter_mut().zip(heights) {
            let gaussian = Vector::new(simd, *out);
            let base = gaussian.negated_mul_add(rate, one);
            // `ln(1 + x) / x`, in which the rounding of `1 + x` cancels.
            let flattening = base.if_above(one, base.ln() / (base - one), one);
            let score = (gaussian * most_damping).mul_add(flattening, L::load(simd, height));
            // A hidden entry has given NaN.
            let score = score.if_above(nothing, score, nothing);
            peak = peak.max(score);
            *out = score.lanes;
            if let Some(damping) = dampings.next() {
                *damping = (most_damping / base).lanes;
            }
        }
        let mut mass = exponentiate(simd, L::largest(peak), scores);
        mass.sum = layout.sum(mass.sum, scores);
        mass
    }
}

/// Each value to a power of at least 1, by squaring.
#[inline(always)]
fn raise<S: Simd>(values: [Vector<S>; ROWS_AT_ONCE], exponent: u32) -> [Vector<S>; ROWS_AT_ONCE] {
    let mut powers = values;
    for bit in (0..exponent.ilog2()).rev() {
        for power in &mut powers {
            *power = *power * *power;
        }
        if exponent >> bit & 1 == 1 {
            for (power, value) in powers.iter_mut().zip(values) {
                *power = *power * value;
            }
        }
    }
    powers
}

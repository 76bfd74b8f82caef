//! Exponentials and logarithms to about one part in five million.

use std::f32::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use pulp::Simd;

use super::{LANES, Lanes, Vector};

/// Adding this rounds a small number to an integer, and leaves that integer in the low bits.
const ROUNDER: f32 = 12_582_912.0;
const MANTISSA_BITS: u32 = 23;

/// Where [`Vector::exp2_from`] becomes 0: at about 1e-12.
pub const NEGLIGIBLE_BITS: f32 = -40.0;

impl<S: Simd> Vector<S> {
    /// The polynomial with these coefficients, highest power first.
    #[inline(always)]
    pub fn polynomial<const N: usize>(self, coefficients: [f32; N]) -> Self {
        let mut value = self.filled(coefficients[0]);
        for &coefficient in &coefficients[1..] {
            value = value.mul_add(self, self.filled(coefficient));
        }
        value
    }

    /// `2^(self + whole)` for `self` from -1/2 to 1/2, given `whole + ROUNDER`.
    #[inline(always)]
    fn power_of_two(self, rounded: Self) -> Self {
        // The minimax fit that is exact at 0.
        let power = self.polynomial([
            0.001_326_472_7,
            0.009_671_513,
            0.055_507_336,
            0.240_222_42,
            LN_2 - 1.8e-7,
            1.0,
        ]);
        power.add_shifted_bits(rounded, MANTISSA_BITS)
    }

    /// The nearest whole number, for values within two million of 0.
    #[inline(always)]
    pub fn round(self) -> Self {
        self + ROUNDER - ROUNDER
    }

    /// `2^(self - base)` within 3e-6 of its size, and exactly 0 from [`NEGLIGIBLE_BITS`] down, so
    /// that no result is a slow denormal. `base` must be whole numbers within two million of 0, and
    /// `self` at most 40 above them.
    #[inline(always)]
    pub fn exp2_from(self, base: Self) -> Self {
        // The whole part becomes an exponent field that is 0 at the floor. The polynomial, a
        // minimax fit that is exact at 0, makes up for the rest of the field's bias.
        const BIAS: f32 = (1u128 << (127 + NEGLIGIBLE_BITS as i32)) as f32;
        let floor = base + NEGLIGIBLE_BITS;
        let value = self.max(floor);
        let rounder = self.filled(ROUNDER) - floor;
        let rounded = value + rounder;
        let coefficients = [
            0.009_582_853 * BIAS,
            0.055_906_426 * BIAS,
            0.240_240_99 * BIAS,
            0.693_124_2 * BIAS,
            BIAS,
        ];
        let fraction = value - (rounded - rounder);
        let whole_power = self.filled(0.0).add_shifted_bits(rounded, MANTISSA_BITS);
        fraction.polynomial(coefficients) * whole_power
    }

    /// `e^self`: 0 below -86 and for NaN, infinite above 88.
    #[inline(always)]
    pub fn exp(self) -> Self {
        // ln 2 in two parts; the first has so few bits that its multiples are exact.
        const HIGH: f32 = 355.0 / 512.0;
        const LOW: f32 = (std::f64::consts::LN_2 - HIGH as f64) as f32;
        let rounded = self * LOG2_E + ROUNDER;
        let whole = rounded - ROUNDER;
        let remainder = self - whole * HIGH - whole * LOW;
        let power = (remainder * LOG2_E).power_of_two(rounded);
        let power = self.keep_if_above(self.filled(-86.0), power);
        self.if_above(self.filled(88.0), self.filled(f32::INFINITY), power)
    }

    /// The natural logarithm of finite values; minus infinity for 0, denormals and below.
    #[inline(always)]
    pub fn ln(self) -> Self {
        // self = mantissa * 2^exponent, with the mantissa from 1/sqrt(2) to sqrt(2).
        let offset = 1f32.to_bits() - FRAC_1_SQRT_2.to_bits();
        let exponent = self.high_bits(offset, MANTISSA_BITS, ROUNDER.to_bits()) - (ROUNDER + 127.0);
        let mantissa = self.add_shifted_bits(self.filled(ROUNDER) - exponent, MANTISSA_BITS);
        // The series of 2 atanh(ratio).
        let ratio = (mantissa - 1.0) / (mantissa + 1.0);
        let series = (ratio * ratio).polynomial([2.0 / 9.0, 2.0 / 7.0, 2.0 / 5.0, 2.0 / 3.0, 2.0]);
        let logarithm = exponent.mul_add(self.filled(LN_2), ratio * series);
        self.if_above(
            self.filled(f32::MIN_POSITIVE.next_down()),
            logarithm,
            self.filled(f32::NEG_INFINITY),
        )
    }
}

macro_rules! in_place {
    ($values:ident, $function:ident) => {
        crate::dispatch!(|simd| {
            let (whole, rest) = $values.as_chunks_mut::<LANES>();
            for chunk in whole {
                *chunk = Vector::new(simd, Lanes(*chunk)).$function().lanes.0;
            }
            let mut padded = Lanes::default();
            padded.0[..rest.len()].copy_from_slice(rest);
            rest.copy_from_slice(&Vector::new(simd, padded).$function().lanes.0[..rest.len()]);
        })
    };
}

/// Replaces each value by its [`Vector::exp`].
pub fn exp_in_place(values: &mut [f32]) {
    in_place!(values, exp);
}

/// Replaces each value by its [`Vector::ln`].
pub fn ln_in_place(values: &mut [f32]) {
    in_place!(values, ln);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exp_and_ln_match_the_standard_library() {
        let points: Vec<f32> = (-8000..8001).map(|step| step as f32 / 100.0).collect();
        let mut powers = points.clone();
        exp_in_place(&mut powers);
        let mut logarithms = powers.clone();
        ln_in_place(&mut logarithms);
        for ((&x, &power), &logarithm) in points.iter().zip(&powers).zip(&logarithms) {
            let x = f64::from(x);
            let power = f64::from(power);
            assert!((power / x.exp() - 1.0).abs() < 3e-7, "exp({x}) = {power}");
            assert!(
                (f64::from(logarithm) - power.ln()).abs() <= 3e-7 * x.abs(),
                "ln({power}) = {logarithm}"
            );
        }
    }

    #[test]
    fn the_ends_of_the_range_are_exact() {
        let mut values = [f32::NEG_INFINITY, -1e30, -100.0, 0.0, 100.0, f32::INFINITY];
        exp_in_place(&mut values);
        assert_eq!(values, [0.0, 0.0, 0.0, 1.0, f32::INFINITY, f32::INFINITY]);
        let mut values = [0.0, 1.0];
        ln_in_place(&mut values);
        assert_eq!(values, [f32::NEG_INFINITY, 0.0]);
    }

    /// Register widths of processors that may not be at hand: one lane, NEON's and AVX-512's.
    #[test]
    fn every_register_width_gives_the_same_answer() {
        fn compute<S: Simd>(simd: S) -> f32 {
            let x = Vector::new(simd, Lanes(std::array::from_fn(|lane| lane as f32 - 7.5)));
            (x.exp() + 1.0).ln().max(x.filled(0.25)).sum()
        }
        let expected: f32 = (0..16)
            .map(|lane| (lane as f32 - 7.5).exp().ln_1p().max(0.25))
            .sum();
        for sum in [
            compute(pulp::Scalar),
            compute(pulp::Scalar128b),
            compute(pulp::Scalar512b),
        ] {
            assert!((sum - expected).abs() < 1e-4, "{sum} is not {expected}");
        }
    }
}

use std::ops::{Add, Div, Mul, Sub};

use bytemuck::{Pod, Zeroable, cast_slice, cast_slice_mut};
use pulp::Simd;

/// The number of values in a [`Vector`].
pub const LANES: usize = 16;

/// A vector at rest: one cache line of values.
#[derive(Debug, Clone, Copy, Default, PartialEq, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Lanes(pub [f32; LANES]);

/// [`Lanes`] with the instruction set that works on them.
#[derive(Debug, Clone, Copy)]
pub struct Vector<S: Simd> {
    simd: S,
    /// The values.
    pub lanes: Lanes,
}

/// Applies an expression to each hardware register of one or more vectors.
macro_rules! by_register {
    ($first:ident $(, $other:ident)* => |$simd:ident| $value:expr) => {{
        let $simd = $first.simd;
        let mut result = $first;
        let registers: &mut [S::f32s] = cast_slice_mut(&mut result.lanes.0);
        $(let $other: &[S::f32s] = cast_slice(&$other.lanes.0);)*
        let mut index = 0;
        while index < LANES / S::F32_LANES {
            let $first = registers[index];
            $(let $other = $other[index];)*
            registers[index] = $value;
            index += 1;
        }
        result
    }};
}

macro_rules! operator {
    ($trait:ident, $method:ident, $instruction:ident) => {
        impl<S: Simd> $trait for Vector<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                let this = self;
                by_register!(this, other => |simd| simd.$instruction(this, other))
            }
        }

        impl<S: Simd> $trait<f32> for Vector<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: f32) -> Self {
                self.$method(self.filled(other))
            }
        }

        impl<S: Simd> $trait<Lanes> for Vector<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Lanes) -> Self {
                self.$method(Self::new(self.simd, other))
            }
        }
    };
}

operator!(Add, add, add_f32s);
operator!(Sub, sub, sub_f32s);
operator!(Mul, mul, mul_f32s);
operator!(Div, div, div_f32s);

impl<S: Simd> Vector<S> {
    /// A vector of the given values.
    #[inline(always)]
    pub fn new(simd: S, lanes: Lanes) -> Self {
        Self { simd, lanes }
    }

    /// A vector with `value` in every lane.
    #[inline(always)]
    pub fn splat(simd: S, value: f32) -> Self {
        let this = Self::new(simd, Lanes([0.0; LANES]));
        by_register!(this => |simd| {
            let _ = this;
            simd.splat_f32s(value)
        })
    }

    /// [`Vector::splat`] with this vector's instruction set.
    #[inline(always)]
    pub fn filled(self, value: f32) -> Self {
        Self::splat(self.simd, value)
    }

    /// `self * factor + term`, with one rounding where the processor can.
    #[inline(always)]
    pub fn mul_add(self, factor: Self, term: Self) -> Self {
        let this = self;
        by_register!(this, factor, term => |simd| simd.mul_add_e_f32s(this, factor, term))
    }

    /// `term - self * factor`, with one rounding where the processor can.
    #[inline(always)]
    pub fn negated_mul_add(self, factor: Self, term: Self) -> Self {
        let this = self;
        by_register!(this, factor, term => |simd| simd.negate_mul_add_e_f32s(this, factor, term))
    }

    /// The square root.
    #[inline(always)]
    pub fn sqrt(self) -> Self {
        let this = self;
        by_register!(this => |simd| simd.sqrt_f32s(this))
    }

    /// The larger value in each lane. Neither side may be NaN.
    #[inline(always)]
    pub fn max(self, other: Self) -> Self {
        let this = self;
        by_register!(this, other => |simd| simd.max_f32s(this, other))
    }

    /// `yes` in the lanes where `self > limit`, and `no` in the others, NaN included.
    #[inline(always)]
    pub fn if_above(self, limit: Self, yes: Self, no: Self) -> Self {
        let this = self;
        by_register!(this, limit, yes, no => |simd| {
            simd.select_f32s(simd.greater_than_f32s(this, limit), yes, no)
        })
    }

    /// [`Vector::if_above`] with 0 for `no`, in fewer instructions.
    #[inline(always)]
    pub fn keep_if_above(self, limit: Self, yes: Self) -> Self {
        let this = self;
        by_register!(this, limit, yes => |simd| {
            let above = simd.greater_than_f32s(this, limit);
            // A mask as wide as a register has all or none of each lane's bits set.
            match bytemuck::try_cast(above) {
                Ok(mask) if !S::IS_SCALAR => simd.transmute_f32s_u32s(simd.and_u32s(mask, simd.transmute_u32s_f32s(yes))),
                _ => simd.select_f32s(above, yes, simd.splat_f32s(0.0)),
            }
        })
    }

    /// `yes` in the lanes where both vectors have the same bits, and `no` in the others.
    #[inline(always)]
    pub fn if_same_bits(self, other: Self, yes: Self, no: Self) -> Self {
        let this = self;
        by_register!(this, other, yes, no => |simd| {
            let same = simd.equal_u32s(simd.transmute_u32s_f32s(this), simd.transmute_u32s_f32s(other));
            simd.select_f32s(same, yes, no)
        })
    }

    /// Adds `amount`'s bits, shifted left by `shift`, to this vector's bits.
    #[inline(always)]
    pub(super) fn add_shifted_bits(self, amount: Self, shift: u32) -> Self {
        let this = self;
        by_register!(this, amount => |simd| {
            let shifted = simd.wrapping_dyn_shl_u32s(simd.transmute_u32s_f32s(amount), simd.splat_u32s(shift));
            simd.transmute_f32s_u32s(simd.add_u32s(simd.transmute_u32s_f32s(this), shifted))
        })
    }

    /// Adds `offset` to this vector's bits, shifts them right, and sets the bits of `fill`.
    #[inline(always)]
    pub(super) fn high_bits(self, offset: u32, shift: u32, fill: u32) -> Self {
        let this = self;
        by_register!(this => |simd| {
            let bits = simd.add_u32s(simd.transmute_u32s_f32s(this), simd.splat_u32s(offset));
            let high = simd.wrapping_dyn_shr_u32s(bits, simd.splat_u32s(shift));
            simd.transmute_f32s_u32s(simd.or_u32s(high, simd.splat_u32s(fill)))
        })
    }

    /// The sum of the lanes, added pairwise.
    #[inline(always)]
    pub fn sum(self) -> f32 {
        let mut values = self.lanes.0;
        for width in [8, 4, 2, 1] {
            for lane in 0..width {
                values[lane] += values[lane + width];
            }
        }
        values[0]
    }
}

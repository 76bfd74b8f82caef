//! The fused kernel.
//!
//! Each vector lane is one query, and memory rows stream past in a fixed order. No lane ever reads
//! another, which is why a result depends neither on the batch nor on the thread count.
//!
//! Distances are always `(z - mean)^2 * curvature`. Expanded into a matrix product they take as
//! many multiplications, and cancel badly for narrow Gaussians far from the origin.

mod block;
mod classes;
mod gradient;
mod noise;
mod plan;
mod scores;
mod sweep;
mod wide;

pub(crate) use block::{Block, BlockTape, Purpose};
pub(crate) use gradient::{Chosen, row_gradient};
pub(crate) use noise::Noise;
pub(crate) use plan::Plan;
pub(crate) use scores::precise_distance;

/// Weights below `2^NEGLIGIBLE_BITS` of their tile's largest are exactly 0. That keeps denormals
/// out, and a class loses less than 1e-12 of its mass for each of its rows.
const NEGLIGIBLE_BITS: f32 = -40.0;

/// Memory rows that share one pass over the dimensions: as many as fit in 16 AVX2 registers.
const ROWS_AT_ONCE: usize = 4;

/// Calls a function that takes the number of dimensions last. The smallest numbers are constants,
/// so that its loops unroll and it needs no other rows to keep the processor busy.
macro_rules! by_dimensions {
    ($function:ident($simd:ident, $($argument:expr),*; $count:expr)) => {
        match $count {
            1 => ip_prob::simd::outlined($simd, #[inline(always)] || $function::<_, 1>($simd, $($argument,)* 1)),
            2 => ip_prob::simd::outlined($simd, #[inline(always)] || $function::<_, 1>($simd, $($argument,)* 2)),
            3 => ip_prob::simd::outlined($simd, #[inline(always)] || $function::<_, 1>($simd, $($argument,)* 3)),
            count => ip_prob::simd::outlined($simd, #[inline(always)] || $function::<_, ROWS_AT_ONCE>($simd, $($argument,)* count)),
        }
    };
}
use by_dimensions;

//! The fused kernel.
//!
//! Each vector lane is one query, and memory rows stream past in a fixed order. No lane ever reads
//! another, which is why a result depends neither on the batch nor on the thread count.

mod block;
mod classes;
mod gradient;
mod lanes;
mod mass;
mod neighbours;
mod noise;
mod plan;
mod pruning;
mod scores;
mod shape;
mod sparse_slopes;
mod sweep;
mod wide;

pub(crate) use block::{Block, BlockTape, Purpose};
pub(crate) use classes::DrawMean;
pub(crate) use gradient::{Chosen, row_gradient};
pub(crate) use neighbours::sort_into_leaves;
pub(crate) use noise::Noise;
pub(crate) use plan::Plan;
pub(crate) use pruning::Index;
pub(crate) use scores::precise_distance;
pub(crate) use shape::Shape;

/// Memory rows that share one pass over the dimensions: as many as fit in 16 AVX2 registers.
pub(crate) const ROWS_AT_ONCE: usize = 4;

/// Calls the copy of a function that suits a memory. It takes the shapes first and the number of
/// dimensions last. The smallest numbers are constants, so that its loops unroll and it needs no
/// other rows to keep the processor busy.
macro_rules! specialised {
    ($function:ident($simd:ident, $memory:ident, $($argument:expr),*)) => {{
        let expanded = $memory.plan().expanded;
        let shapes = $memory.shapes(expanded);
        macro_rules! call {
            ($rows:expr, $expanded:literal, $dimensions:expr) => {
                ip_prob::simd::outlined($simd, #[inline(always)] || $function::<_, $rows, $expanded>($simd, shapes, $($argument,)* $dimensions))
            };
        }
        match (expanded, $memory.dimensions()) {
            (true, 1) => call!(1, true, 1),
            (true, 2) => call!(1, true, 2),
            (true, 3) => call!(1, true, 3),
            (true, count) => call!(ROWS_AT_ONCE, true, count),
            (false, 1) => call!(1, false, 1),
            (false, 2) => call!(1, false, 2),
            (false, 3) => call!(1, false, 3),
            (false, count) => call!(ROWS_AT_ONCE, false, count),
        }
    }};
}
use specialised;

//! Sixteen-lane vectors whose instructions are chosen at run time.
//!
//! The width is the same on every processor, so a kernel is written once and adds its terms in
//! the same order everywhere. Code that takes a [`Simd`] must be `#[inline(always)]` all the way
//! up to its [`dispatch!`](crate::dispatch), or it is compiled without the vector instructions.

mod dispatch;
mod functions;
mod matrix;
mod vector;

pub use dispatch::outlined;
pub use functions::{NEGLIGIBLE_BITS, exp_in_place, ln_in_place};
pub use matrix::LaneMatrix;
pub use pulp::{Arch, Scalar, Simd};
pub use vector::{LANES, Lanes, Vector};

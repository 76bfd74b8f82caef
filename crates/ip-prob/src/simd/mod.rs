//! Sixteen-lane vectors whose instructions are chosen at run time.
//!
//! The width is the same on every processor, so a kernel is written once and adds its terms in
//! the same order everywhere. Code that takes a [`Simd`] must be `#[inline(always)]` all the way
//! up to its [`dispatch!`](crate::dispatch), or it is compiled without the vector instructions.

mod functions;
mod vector;

pub use functions::{exp_in_place, ln_in_place};
pub use pulp::{Arch, Scalar, Simd};
pub use vector::{LANES, Lanes, Vector};

/// Runs `|simd| body` with the processor's best instructions, or with a given [`Arch`] first.
#[macro_export]
macro_rules! dispatch {
    (|$simd:ident| $body:expr) => {
        $crate::dispatch!($crate::simd::Arch::new(), |$simd| $body)
    };
    (@with $simd:ident, $body:expr) => {
        $crate::simd::Simd::vectorize(
            $simd,
            #[inline(always)]
            || $body,
        )
    };
    ($arch:expr, |$simd:ident| $body:expr) => {
        match $arch {
            #[cfg(target_arch = "x86_64")]
            $crate::simd::Arch::V4($simd) => $crate::dispatch!(@with $simd, $body),
            #[cfg(target_arch = "x86_64")]
            $crate::simd::Arch::V3($simd) => $crate::dispatch!(@with $simd, $body),
            #[cfg(target_arch = "aarch64")]
            $crate::simd::Arch::Neon($simd) => $crate::dispatch!(@with $simd, $body),
            _ => {
                let $simd = $crate::simd::Scalar;
                $crate::dispatch!(@with $simd, $body)
            }
        }
    };
}

//! Choosing the instructions at run time.

use pulp::Simd;

/// Runs `|simd| body` with the processor's best instructions, or with a given [`Arch`](crate::simd::Arch) first.
#[macro_export]
macro_rules! dispatch {
    (|$simd:ident| $body:expr) => {
        $crate::dispatch!($crate::simd::Arch::new(), |$simd| $body)
    };
    (@with $simd:ident, $body:expr) => {
        $crate::simd::outlined(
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

/// Runs an `#[inline(always)]` closure as a function of its own, compiled for `simd`. A hot loop
/// inside a large kernel then has the registers to itself.
// The bound makes the closure an `FnOnce`. Any other kind is called through a shim that the
// compiler may not inline, which would leave the closure without its vector instructions.
#[inline(never)]
pub fn outlined<S: Simd, T>(simd: S, work: impl FnOnce() -> T) -> T {
    simd.vectorize(work)
}

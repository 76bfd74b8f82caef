//! Copies of the inner loops for the smallest numbers of dimensions.

/// Calls the copy of a function that suits a memory. It takes the shapes first and the number of
/// dimensions last. The smallest numbers are constants, so that its loops unroll and it needs no
/// other rows to keep the processor busy.
macro_rules! specialised {
    ($function:ident($simd:ident, $memory:ident, $($argument:expr),*)) => {{
        let expanded = $memory.plan().expanded;
        let shapes = $memory.shapes(expanded);
        macro_rules! call {
            ($rows:expr, $expanded:literal, $dimensions:expr) => {
                ip_prob::simd::outlined($simd, #[inline(always)] || $function::<_, { $rows }, $expanded>($simd, shapes, $($argument,)* $dimensions))
            };
        }
        match (expanded, $memory.dimensions()) {
            (true, 1) => call!(1, true, 1),
            (true, 2) => call!(1, true, 2),
            (true, 3) => call!(1, true, 3),
            (true, count) => call!($crate::limits::ROWS_AT_ONCE, true, count),
            (false, 1) => call!(1, false, 1),
            (false, 2) => call!(1, false, 2),
            (false, 3) => call!(1, false, 3),
            (false, count) => call!($crate::limits::ROWS_AT_ONCE, false, count),
        }
    }};
}
pub(super) use specialised;

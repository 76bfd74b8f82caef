//! Sizes that the memory and the kernel agree on.

/// The largest size of a log-variance whose variance and precision both fit in single precision.
pub const MAX_LOG_VAR: f32 = 80.0;

/// Memory rows that share one pass over the dimensions: as many as fit in 16 AVX2 registers.
pub(crate) const ROWS_AT_ONCE: usize = 4;

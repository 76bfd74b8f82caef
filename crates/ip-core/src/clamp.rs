//! The stable number of Eq. 21.

use std::f64::consts::{E, TAU};

/// The least that `ln H` and `ln G` (Eqs. 22 and 23) count as under the `epsilon` of Eq. 21, which
/// applies after each weight is scaled by `sqrt(2 pi e)` a dimension (Eq. 37). An `epsilon` of 0
/// gives minus infinity.
pub fn log_clamp(epsilon: f64, dimensions: usize) -> f64 {
    epsilon.ln() - 0.5 * dimensions as f64 * (TAU * E).ln()
}

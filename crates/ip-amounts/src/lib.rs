#![doc = include_str!("../README.md")]

mod bands;
mod distribution;
mod linear;
mod network;
mod posterior;
mod scale;
mod stack;

pub use bands::Bands;
pub use distribution::Distribution;
pub use linear::Linear;
pub use network::NetworkConfig;
pub use posterior::{Estimate, Kernel, Movement, Posterior, Remembered, Shape};
pub use scale::Scale;
pub use stack::Stack;

/// At most about this many amounts are sorted to find their quantiles.
const SORTED_AMOUNTS: usize = 200_000;

/// An evenly spaced sample of the amounts, in rising order.
fn sorted_sample(amounts: &[f64]) -> Vec<f64> {
    let step = amounts.len().div_ceil(SORTED_AMOUNTS).max(1);
    let mut sample = Vec::from_iter(amounts.iter().copied().step_by(step));
    sample.sort_unstable_by(f64::total_cmp);
    sample
}

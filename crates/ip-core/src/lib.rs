#![doc = include_str!("../README.md")]
//!
//! Row `k` of a [`Memory`] is a diagonal Gaussian with a target `y_k`. At a latent point `z` it
//! weighs `w_k = Normal(z; mean_k, var_k)`, and the posterior is `sum(w_k y_k) / sum(w_k)`
//! (Eq. 1 of the CIPNN paper). A [`Query`] that is itself a Gaussian averages that over draws
//! (Eq. 14).
//!
//! One kernel computes it in the log domain for any number of dimensions, and a [`Tape`] gives
//! its gradient. Results do not depend on the thread count, nor on the other queries of a batch.
//! IPNN's posterior over discrete variables is in [`joint`].

mod error;
mod gaussians;
pub mod joint;
mod kernel;
mod memory;
mod posterior;
mod pruned;
mod query;
mod regulariser;
mod targets;
mod wide_targets;

pub use error::Error;
pub use gaussians::{Gaussians, MAX_LOG_VAR};
pub use memory::Memory;
pub use posterior::{GaussianGradient, Gradient, Posterior, RowShare, Tape};
pub use query::Query;
pub use regulariser::regulariser;
pub use targets::Targets;
pub use wide_targets::WideTargets;

#![doc = include_str!("../README.md")]
//!
//! Row `k` of a [`Memory`] is a diagonal Gaussian with a target `y_k`. At a latent point `z` it
//! weighs `w_k = Normal(z; mean_k, var_k)`, and the posterior is `sum(w_k y_k) / sum(w_k)`
//! (Eq. 1 of the CIPNN paper), whose two sums are H and G (Eqs. 22 and 23).
//! A [`Query`] that is itself a Gaussian averages that over draws
//! (Eq. 14). [`Memory::with_kappa`] gives the rows heavy tails.
//!
//! One kernel computes it in the log domain for any number of dimensions, and a [`Tape`] gives
//! its gradient. Results do not depend on the thread count, nor on the other queries of a batch.
//! IPNN's posterior over discrete variables is in [`joint`].

mod clamp;
mod coupling;
mod error;
mod forward;
mod gaussians;
pub mod joint;
mod kernel;
mod lanes;
mod limits;
mod memory;
mod noise;
mod pruned;
mod query;
mod regulariser;
mod tape;
mod targets;
mod wide_targets;

pub use clamp::log_clamp;
pub use coupling::check_kappa;
pub use error::Error;
pub use forward::Posterior;
pub use gaussians::{GaussianGradient, Gaussians};
pub use limits::MAX_LOG_VAR;
pub use memory::{Memory, RowShare};
pub use query::Query;
pub use regulariser::regulariser;
pub use tape::{Gradient, Tape};
pub use targets::Targets;
pub use wide_targets::WideTargets;

#![doc = include_str!("../README.md")]
//!
//! Everything is computed from log-probabilities, and no probability is ever floored.

mod calibration;
mod clustered;
mod error;
mod outcomes;
mod ranking;
mod resampling;
mod risk;
mod summary;

pub use calibration::{Bin, CALIBRATION_BINS};
pub use clustered::ClusteredMean;
pub use error::Error;
pub use outcomes::Outcomes;
pub use ranking::auroc;
pub use risk::{Bootstrap, DECISIVENESS, Interval, PROBABILITY_ACCURACY, ROBUSTNESS};
pub use summary::Summary;

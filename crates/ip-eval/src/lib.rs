#![doc = include_str!("../README.md")]
//!
//! Everything is computed from log-probabilities, and no probability is ever floored.

mod calibration;
mod clustered;
mod outcomes;
mod ranking;
mod resampling;
mod risk;

pub use calibration::{Bin, CALIBRATION_BINS};
pub use clustered::ClusteredMean;
pub use outcomes::{Outcomes, Summary};
pub use ranking::auroc;
pub use risk::{Bootstrap, DECISIVENESS, Interval, PROBABILITY_ACCURACY, ROBUSTNESS};

/// Why predictions cannot be scored.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message describes its variant and fields")]
pub enum Error {
    #[error(transparent)]
    Data(#[from] ip_prob::Error),
    #[error(transparent)]
    Setting(#[from] ip_prob::InvalidSetting),
    #[error("there are no rows to score")]
    NoRows,
}

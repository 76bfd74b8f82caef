#![doc = include_str!("../README.md")]
//!
//! Everything is computed from log-probabilities, and no probability is ever floored.

mod amounts;
mod calibration;
mod classes;
mod clustered;
mod conformal;
mod costs;
mod coverage;
mod error;
mod one_vs_rest;
mod outcomes;
mod ranking;
mod resampling;
mod risk;
mod summary;

pub use amounts::{AmountOutcomes, AmountSummary, IntervalScores};
pub use calibration::{Bin, CALIBRATION_BINS};
pub use classes::{ClassScores, Retrieval, constant_predictions, positive_class};
pub use clustered::ClusteredMean;
pub use conformal::{Conformal, Cutoffs, check_coverage};
pub use costs::{ClassCost, CostScores, Costs, USUAL_COST};
pub use coverage::{Coverage, SetScores};
pub use error::Error;
pub use one_vs_rest::{ClassBin, CurvePoint, OneVsRest, OperatingPoint};
pub use outcomes::Outcomes;
pub use ranking::auroc;
pub use risk::{Bootstrap, DECISIVENESS, Interval, PROBABILITY_ACCURACY, ROBUSTNESS};
pub use summary::Summary;

#![doc = include_str!("../README.md")]

mod classifier;
mod error;
mod inputs;
mod labels;
mod log_probabilities;
pub mod simd;
mod splitter;
mod wrappers;

pub use classifier::{Classifier, Predictions};
pub use error::{Error, InvalidSetting};
pub use inputs::{Inputs, Pixels, Selection, narrow};
pub use labels::{Labels, SoftLabels};
pub use log_probabilities::{LogProbabilities, log_sum_exp};
pub use splitter::{Fold, Splitter};
pub use wrappers::{Chain, Grouped};

#![doc = include_str!("../README.md")]
//!
//! The same seed gives the same bits at any thread count, and a row's scores do not depend on its
//! batch.
//!
//! | Step | Module |
//! |---|---|
//! | Columns become features of one byte, once for all folds | `cuts`, `differences`, `binning` |
//! | Each fold adds target statistics of categories and pairs | `fold_rows`, `statistics`, `pairs`, `fold_features` |
//! | A round of boosting | `outputs`, `loss`, `sample`, `candidates`, `histogram`, `booster` |
//! | The folds in step, and when they stop | `plan`, `fit` |
//! | Prediction | `tree`, `forest`, `model` |

mod binning;
mod booster;
mod candidates;
mod config;
mod cuts;
mod differences;
mod error;
mod fit;
mod fold_features;
mod fold_rows;
mod forest;
mod histogram;
mod levels;
mod loss;
mod model;
mod outputs;
mod pairs;
mod plan;
mod sample;
mod statistics;
mod tree;

pub use binning::{Binning, Feature};
pub use config::{Config, MOST_CLASSES};
pub use cuts::Cuts;
pub use differences::Difference;
pub use error::Error;
pub use fit::Round;
pub use forest::{Forest, SKETCH_WIDTH};
pub use model::Model;
pub use statistics::{Key, Statistic};
pub use tree::Split;

#![doc = include_str!("../README.md")]

// The command line. It is in the library so that the Python package can install it too.
mod aligned;
mod amount_scores;
mod assessment;
mod audit;
mod command;
mod decisions;
mod device;
// `indet::drift` is the library's module.
mod drift_command;
mod embed;
mod encoder;
mod evaluate;
mod explain;
mod fit;
mod fuse;
mod info;
mod predict;
mod reconstruct;
mod report;
mod score;
mod scores;
mod source;
mod suspects;
mod training;

pub use command::run_command;
pub use ip_amounts::Distribution;
pub use ip_data::{Dataset, Features, IdColumn, NamedLabels, Table};
pub use ip_eval::{AmountSummary, Summary};
pub use ip_nn::Device;
pub use ip_pipeline::*;
pub use ip_prob::{Fold, Inputs, Labels, LogProbabilities, Predictions};
pub use ip_report::Report;

/// The crates underneath, for all that the names above leave out.
pub mod parts {
    pub use {
        cipae, cipnn, coupled, ip_amounts, ip_data, ip_eval, ip_nn, ip_prob, ip_report, ip_text,
        ip_trees, ipnn, ndarray,
    };
}

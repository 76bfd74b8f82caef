#![doc = include_str!("../README.md")]

pub use ip_data::{Dataset, Features, IdColumn, NamedLabels, Table};
pub use ip_eval::Summary;
pub use ip_nn::Device;
pub use ip_pipeline::*;
pub use ip_prob::{Fold, Inputs, Labels, LogProbabilities, Predictions};
pub use ip_report::Report;

/// The crates underneath, for all that the names above leave out.
pub mod parts {
    pub use {
        cipae, cipnn, coupled, ip_data, ip_eval, ip_nn, ip_prob, ip_report, ip_trees, ipnn, ndarray,
    };
}

//! How far new rows have moved from the training rows.
//!
//! Give a [`Monitor`] any number of batches, and then ask for its [`Report`].

mod column;
mod file;
mod monitor;
mod numbers;
mod report;
mod shares;
mod statistics;
mod wording;

pub use crate::profile::Profile;
pub use monitor::Monitor;
pub use report::{Change, ColumnDrift, NoveltyDrift, Part, PredictionDrift, Report, Shift};

//! How far new rows have moved from the training rows.

use ip_data::Dataset;
use ip_prob::LogProbabilities;
use serde::{Deserialize, Serialize};

use crate::pipeline::Pipeline;

/// What the training rows were like.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Profile {}

impl Profile {
    /// `held_out` are the whole model's predictions of rows that it had not learnt from.
    pub(crate) fn of_training(
        _pipeline: &Pipeline,
        _data: &Dataset,
        _held_out: Option<&LogProbabilities>,
        _false_alarms: f64,
    ) -> Option<Self> {
        None
    }
}

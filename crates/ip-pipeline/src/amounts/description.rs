//! What a model of amounts says about itself.

use ip_amounts::Bands;
use ip_eval::AmountSummary;
use serde::{Deserialize, Serialize};

use crate::findings::JudgedOn;

/// The part of a [`Description`](crate::Description) that is about amounts.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct AmountDescription {
    /// The ranges that stand in for classes.
    pub bands: Bands,
    /// The mean of the training amounts.
    pub mean: f64,
    /// The learners that its means come from.
    pub learners: Vec<LearnerShare>,
    /// How its learners, and last the whole model, scored on rows that they did not learn from.
    pub estimates: Vec<AmountEstimate>,
    /// What those estimates mean, if there are any.
    pub verdict: Option<AmountVerdict>,
}

/// One learner's part in the mean.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LearnerShare {
    /// Its name, such as `trees` or `log trees`.
    pub learner: String,
    /// Its weight. The weights need not sum to 1.
    pub weight: f64,
}

/// How a model scored on rows that it did not learn from.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct AmountEstimate {
    /// The model, or one of its learners.
    pub model: String,
    /// Its scores.
    pub summary: AmountSummary,
    /// The 95% interval of its RMSE, which allows for the groups among the rows.
    pub rmse_interval: [f64; 2],
}

/// The whole model beside the simplest alternative, on the same rows.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct AmountVerdict {
    /// Which rows those were.
    pub judged_on: JudgedOn,
    /// The score of always predicting the mean of the training rows.
    pub baseline: AmountEstimate,
    /// Whether the model's squared error is below the baseline's by more than chance.
    pub beats_baseline: bool,
}

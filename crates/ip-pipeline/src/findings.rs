//! What a fit found out about its data, and about the model.

use ip_eval::Summary;
use serde::{Deserialize, Serialize};

/// What a fit found. Models before format 4 have none of it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Findings {
    /// The rows that were held out together, and why.
    pub relations: Vec<Relation>,
    /// The validation rows that are copies or near copies of training rows.
    pub validation_copies: usize,
    /// The columns that all but give the label away on their own, the most accurate first.
    pub telltales: Vec<Telltale>,
    /// The date that the label changes with, if there is one, and what was done about it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub time: Option<TimeFinding>,
    /// What the model's estimates mean, if it has any.
    pub verdict: Option<Verdict>,
}

/// A column of dates that the label changes with.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct TimeFinding {
    /// Its name.
    pub column: String,
    /// What was done about it.
    pub handling: TimeHandling,
}

/// What a fit does about a date that the label changes with.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TimeHandling {
    /// The model is tuned and judged on later rows.
    LaterRows,
    /// Rows are held out at random, so the estimate holds only within the period of the training rows.
    SamePeriod,
    /// The date is no feature, as it follows the order of the file and later rows cannot judge it.
    LeftOut,
}

/// Rows that belong together for one reason.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Relation {
    /// The reason.
    pub kind: RelationKind,
    /// The rows that have company.
    pub rows: usize,
    /// The groups that they form.
    pub groups: usize,
}

/// Why rows belong together.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum RelationKind {
    /// The user said so.
    Declared {
        /// The column of the groups.
        column: String,
    },
    /// They share the value of an identifier.
    Identifier {
        /// The identifier's name.
        column: String,
        /// Whether the model still learns from it, as it does from a measurement.
        is_feature: bool,
    },
    /// Their features are equal, and not by nature.
    Copies,
    /// They are far closer to each other than to any other row.
    NearCopies,
    /// They have the same text in some column.
    TextCopies,
    /// They are neighbours in a file whose neighbours resemble each other.
    Runs,
}

/// A column that predicts the label almost perfectly by itself.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Telltale {
    /// Its name.
    pub column: String,
    /// Its accuracy in cross-validation.
    pub accuracy: f64,
}

/// How a model scored on rows that it did not learn from.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Estimate {
    /// The model, or one of its parts.
    pub model: String,
    /// Its scores.
    pub summary: Summary,
    /// How sure those are. Models before format 4 do not say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub intervals: Option<Intervals>,
}

/// 95% intervals, which allow for the groups among the rows.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Intervals {
    /// Of the accuracy.
    pub accuracy: [f64; 2],
    /// Of the probability accuracy.
    pub probability_accuracy: [f64; 2],
}

/// The whole model beside the simplest alternative, on the same rows.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    /// Which rows those were.
    pub judged_on: JudgedOn,
    /// Whether settings were chosen on them, which flatters the model a little.
    pub is_tuned: bool,
    /// The score of always predicting the class frequencies.
    pub baseline: Estimate,
    /// Whether the model's probability accuracy is above the baseline's by more than chance.
    pub beats_baseline: bool,
}

/// The rows that an estimate comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum JudgedOn {
    /// Training rows drawn at random, in whole groups.
    HeldOutRows,
    /// The latest training rows.
    LaterRows,
    /// The rows that the user gave for it.
    ValidationRows,
}

impl JudgedOn {
    pub(crate) fn of(splitter: &ip_prob::Splitter) -> Self {
        if splitter.has_validation() {
            Self::ValidationRows
        } else if splitter.has_times() {
            Self::LaterRows
        } else {
            Self::HeldOutRows
        }
    }
}

impl std::fmt::Display for JudgedOn {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(match self {
            Self::HeldOutRows => "held-out rows",
            Self::LaterRows => "later rows",
            Self::ValidationRows => "validation rows",
        })
    }
}

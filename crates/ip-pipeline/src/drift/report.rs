//! What a monitor found, as plain data.

use serde::{Deserialize, Serialize};

/// How new rows differ from the training rows.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Report {
    /// The number of new rows.
    pub rows: usize,
    /// Whether a column, the predictions or the novelty rate has drifted.
    pub drifted: bool,
    /// Whether the model has a profile, as those before format 6 do not. Without one, only absent
    /// columns, missing values, text among numbers and unseen categories are checked.
    pub has_profile: bool,
    /// Every column of the model, in its order. Images have none.
    pub columns: Vec<ColumnDrift>,
    /// None if the model kept no held-out predictions.
    pub predictions: Option<PredictionDrift>,
    /// None if the model has no novelty threshold.
    pub novelty: Option<NoveltyDrift>,
}

impl Report {
    /// The columns that have drifted, the largest PSI first.
    pub fn drifted_columns(&self) -> Vec<&ColumnDrift> {
        let mut drifted = Vec::from_iter(self.columns.iter().filter(|column| column.drifted));
        drifted.sort_by(|a, b| b.psi.unwrap_or(0.0).total_cmp(&a.psi.unwrap_or(0.0)));
        drifted
    }
}

/// How one column has moved. It displays as one line.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ColumnDrift {
    /// Its name.
    pub column: String,
    /// Whether it has any `changes`.
    pub drifted: bool,
    /// The population stability index, with missing values as a bin. It needs a profile.
    pub psi: Option<f64>,
    /// The share of the new rows that have no usable value.
    pub missing_share: f64,
    /// The cells that hold text where numbers belong. They count as missing too.
    pub text_cells: usize,
    /// Its moves that are beyond chance and large enough to matter.
    pub changes: Vec<Change>,
}

/// A share in training, and in the new rows.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Shift {
    /// In training, or as expected from it.
    pub before: f64,
    /// In the new rows.
    pub after: f64,
}

/// One way in which values have moved. It displays as a phrase.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Change {
    /// The data lacks the column.
    Absent,
    /// Every row lacks a value, and the model does not know how many did in training.
    Empty,
    /// The share of rows without a value.
    Missing(Shift),
    /// Cells hold text where training had numbers.
    Text {
        /// Their share of the rows.
        share: f64,
        /// One of them.
        example: String,
    },
    /// The column holds numbers where training had categories.
    Numbers,
    /// Values are categories that the model never saw.
    NewCategories {
        /// Their share of the filled cells.
        share: Shift,
        /// One of them.
        example: String,
    },
    /// The values other than 0 have another size.
    Scale {
        /// Their geometric mean, over that of training.
        factor: f64,
    },
    /// The share of the values other than 0 that are not whole numbers, as all were in training.
    Fractions(Shift),
    /// The distribution has moved.
    Distribution {
        /// The part whose share has moved most.
        part: Part,
        /// That share.
        share: Shift,
        /// Whether it is a share of the values other than 0.
        among_nonzero: bool,
    },
}

/// Some of a distribution's values.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Part {
    /// One category, or one predicted class.
    Category(String),
    /// The categories that are too rare for the model to name.
    RareCategories,
    /// One number.
    Value(f32),
    /// The numbers that training rarely or never had.
    OtherValues,
    /// The numbers in a range.
    Range {
        /// None if it has no lower end.
        above: Option<f64>,
        /// None if it has no upper end.
        up_to: Option<f64>,
    },
}

/// How the predictions compare with those of held-out training rows. It displays as one line.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PredictionDrift {
    /// Whether there is a `class_change` or a `probability_change`.
    pub drifted: bool,
    /// The larger population stability index, of the classes or of the probabilities.
    pub psi: f64,
    /// Each class, with the share of rows for which it is the likeliest. For amounts, each band with
    /// the share of the means that are in it.
    pub class_shares: Vec<(String, Shift)>,
    /// How those shares have drifted, if they have.
    pub class_change: Option<Change>,
    /// The class whose probability is compared. None stands for each row's likeliest.
    pub probability_of: Option<String>,
    /// How the distribution of that probability has drifted, if it has.
    pub probability_change: Option<Change>,
}

/// How many rows are novel. It displays as one line.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct NoveltyDrift {
    /// Whether far more are than expected.
    pub drifted: bool,
    /// Their share.
    pub share: f64,
    /// The share that the threshold was set to flag. It needs a profile.
    pub expected: Option<f64>,
}

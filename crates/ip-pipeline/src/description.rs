//! The part of a model that is saved as JSON.

use ip_data::PixelScale;
use ip_eval::Conformal;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::amounts::AmountDescription;
use crate::findings::{Estimate, Findings, JudgedOn};
use crate::prior_blend::PriorBlend;
use crate::profile::Profile;
use crate::schema::Schema;

/// The version of the files that are written, and the newest that can be read.
pub const FORMAT_VERSION: u64 = 7;

/// Everything about a model but its numbers.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Description {
    /// What it was fitted with, as [`Settings::to_json`](crate::Settings::to_json) gives it.
    pub settings: Value,
    /// The inputs that it takes.
    pub schema: Schema,
    /// The name of the label column.
    pub label: String,
    /// The columns that say whom a row is about. They are no features.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub identifiers: Vec<String>,
    /// The name of each class, in the order of the probabilities. Those of amounts are their bands.
    pub classes: Vec<String>,
    /// What only a model of amounts has.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub amounts: Option<AmountDescription>,
    /// Each class's share of the training rows' weight. Models before format 6 have none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub class_frequencies: Option<Vec<f64>>,
    /// The number of rows that it was fitted on.
    pub training_rows: usize,
    /// If it was fitted on partitions, the number of rows in the sample that gave its schema and profile.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sample_rows: Option<usize>,
    /// The novelty above which a row counts as novel, if rows were held out to set it.
    #[serde(default)]
    pub novelty_threshold: Option<f64>,
    /// How far its probabilities are drawn toward the class frequencies, if at all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub blend: Option<PriorBlend>,
    /// How its parts, and last the whole model, scored on rows that they did not learn from.
    #[serde(default)]
    pub estimates: Vec<Estimate>,
    /// What its sets are made from, if it held rows out. Models before format 6 have none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub conformal: Option<Conformal>,
    /// What the fit found out about the rows, and what the estimates mean.
    #[serde(default)]
    pub findings: Findings,
    /// What drift is measured from. Models before format 6 have none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub profile: Option<Profile>,
    /// Which values of its training images stood for black and white. Models of tables have none,
    /// and nor have those before format 4.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pixel_scale: Option<PixelScale>,
    /// The encoder that images pass first, as it [describes](crate::ImageEncoder::describe) itself.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trunk: Option<Value>,
    /// Whether that kept the weights that it was given.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub frozen: bool,
    /// What the program that fitted it wants back, such as the type of its labels. No prediction
    /// depends on it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub annotation: Option<Value>,
}

impl Description {
    /// The rows that its estimates come from, if it has any.
    pub fn judged_on(&self) -> Option<JudgedOn> {
        match &self.amounts {
            Some(amounts) => Some(amounts.verdict.as_ref()?.judged_on),
            None => Some(self.findings.verdict.as_ref()?.judged_on),
        }
    }

    /// The number of rows behind the shares in its schema and its profile.
    pub(crate) fn profiled_rows(&self) -> usize {
        self.sample_rows.unwrap_or(self.training_rows)
    }

    /// Checks that what it has for each class suits the classes.
    pub(crate) fn check_classes(&self) -> Result<(), &'static str> {
        let counts = [
            self.class_frequencies.as_ref().map(Vec::len),
            self.conformal.as_ref().map(Conformal::classes),
            self.amounts.as_ref().map(|amounts| amounts.bands.count()),
        ];
        let mut counts = counts.into_iter().flatten();
        if counts.any(|count| count != self.classes.len()) {
            return Err("the class frequencies or the sets are for other classes");
        }
        Ok(())
    }
}

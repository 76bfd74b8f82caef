//! The settings of a regression.

use ip_amounts::NetworkConfig;
use serde::{Deserialize, Serialize};

use crate::settings::AUTO;

pub(super) const KIND: &str = "regression";

/// The learners of a model of amounts, besides the linear one that it always has.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RegressionConfig {
    /// Networks that embed the table's cells.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub networks: Option<NetworkConfig>,
    /// Boosted trees.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trees: Option<ip_trees::Config>,
    /// A linear model of the words, if the table has text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<ip_text::Config>,
    /// The seed of the folds, of all trees and of the model of text.
    pub seed: u64,
}

impl Default for RegressionConfig {
    fn default() -> Self {
        Self {
            networks: Some(NetworkConfig::default()),
            trees: Some(ip_trees::Config::default()),
            text: Some(ip_text::Config::default()),
            seed: 0,
        }
    }
}

impl RegressionConfig {
    /// The settings that a model's name stands for, if it can predict amounts.
    pub fn named(model: &str) -> Option<Self> {
        let all = Self::default();
        let has = |kind: &str| [AUTO, KIND, kind].contains(&model);
        let config = Self {
            networks: all.networks.filter(|_| has("cipnn")),
            trees: all.trees.filter(|_| has("trees")),
            text: all.text.filter(|_| has("text")),
            seed: all.seed,
        };
        let has_learner = config.has_column_learners() || config.text.is_some();
        has_learner.then_some(config)
    }

    pub(super) fn has_column_learners(&self) -> bool {
        self.networks.is_some() || self.trees.is_some()
    }
}

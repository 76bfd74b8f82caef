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
    /// The seed of the folds and of all trees.
    pub seed: u64,
}

impl Default for RegressionConfig {
    fn default() -> Self {
        Self {
            networks: Some(NetworkConfig::default()),
            trees: Some(ip_trees::Config::default()),
            seed: 0,
        }
    }
}

impl RegressionConfig {
    /// The settings that a model's name stands for, if it can predict amounts.
    pub fn named(model: &str) -> Option<Self> {
        let all = Self::default();
        match model {
            AUTO | KIND => Some(all),
            "cipnn" => Some(Self { trees: None, ..all }),
            "trees" => Some(Self {
                networks: None,
                ..all
            }),
            _ => None,
        }
    }
}

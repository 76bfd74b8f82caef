//! The settings of boosting.

use ip_prob::InvalidSetting;
use serde::{Deserialize, Serialize};

use crate::tree::MOST_DEPTH;

/// Every leaf holds a score for every class, so time and size grow with their number.
pub const MOST_CLASSES: usize = 100;

/// How trees are grown.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Config {
    /// The number of trees in each forest. Unset, held-out rows decide it.
    pub rounds: Option<usize>,
    /// The number of splits from a tree's root to a leaf. Unset, it grows with the number of rows.
    pub depth: Option<usize>,
    /// The share of its Newton step that the first tree takes. Later trees take more.
    pub learning_rate: f32,
    /// How firmly a node is held to its parent's value, where the mean row has a weight of 1.
    pub l2: f32,
    /// About this share of the rows chooses a tree's splits. At 1, all do.
    pub subsample: f32,
    /// The seed of every random choice.
    pub seed: u64,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            rounds: None,
            depth: None,
            learning_rate: 0.03,
            l2: 5.0,
            subsample: 0.3,
            seed: 0,
        }
    }
}

impl Config {
    /// Checks every setting.
    ///
    /// # Errors
    /// The first that is impossible.
    pub fn check(&self) -> Result<(), InvalidSetting> {
        if let Some(depth) = self.depth {
            InvalidSetting::check_range("depth", depth, 1, MOST_DEPTH)?;
        }
        InvalidSetting::check_range("learning_rate", self.learning_rate, 1e-4, 1.0)?;
        InvalidSetting::check_range("l2", self.l2, 1e-3, 1e6)?;
        InvalidSetting::check_range("subsample", self.subsample, 0.01, 1.0)
    }
}

//! What a table's encoder has besides its widths and its schedule.

use ip_prob::InvalidSetting;
use serde::{Deserialize, Serialize};

/// TEMPORARY
pub fn tune(name: &str, default: f32) -> f32 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

/// The settings of a [`TableDraft`](crate::TableDraft).
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct TableSettings {
    /// The most straight pieces in the embedding of a column of numbers.
    pub pieces: usize,
    /// The share of the hidden units that are set to 0 in training.
    pub dropout: f32,
    /// Each step moves a column's gate toward 0 by this times the gate's learning rate.
    pub gate_penalty: f32,
    /// Each step shrinks the embeddings by this times the learning rate.
    pub embedding_decay: f32,
}

impl Default for TableSettings {
    fn default() -> Self {
        Self {
            pieces: tune("PIECES", 64.0) as usize,
            dropout: tune("DROP", 0.25),
            gate_penalty: tune("GATE", 0.05),
            embedding_decay: tune("EDECAY", 0.1),
        }
    }
}

impl TableSettings {
    /// Checks every setting.
    ///
    /// # Errors
    /// The first that is impossible.
    pub fn check(&self) -> Result<(), InvalidSetting> {
        InvalidSetting::check_range("pieces", self.pieces, 1, 1024)?;
        InvalidSetting::check_range("dropout", self.dropout, 0.0, 0.9)?;
        InvalidSetting::check_amount("gate_penalty", self.gate_penalty)?;
        InvalidSetting::check_amount("embedding_decay", self.embedding_decay)
    }
}

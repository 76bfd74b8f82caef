//! What a table's encoder has besides its widths and its schedule.

use ip_prob::InvalidSetting;
use serde::{Deserialize, Serialize};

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
            pieces: 64,
            dropout: 0.15,
            gate_penalty: 0.05,
            embedding_decay: 0.1,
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

//! Finding a model's remembered rows again in the table that it was fitted on.

use ip_data::{Dataset, Features};

use crate::cell::Cell;
use crate::error::Error;
use crate::pipeline::Pipeline;
use crate::traces::remembered_classes;

/// The table that a model was fitted on.
#[derive(Debug)]
pub struct TrainingTable(Dataset);

impl TrainingTable {
    /// A column's cell in a record, counted from 0, if the table has both.
    pub fn cell(&self, record: usize, column: &str) -> Option<Cell> {
        let Features::Table(table) = &self.0.features else {
            return None;
        };
        let column = table.names.iter().position(|name| name == column)?;
        Some(Cell::at(table, self.0.row_of(record)?, column))
    }

    /// All of it.
    pub fn data(&self) -> &Dataset {
        &self.0
    }
}

impl Pipeline {
    /// Checks that each remembered row is in its old place in `training`, by its label. Rows may have
    /// been added at the end.
    ///
    /// # Errors
    /// If the model remembers no rows, or the data has no labels or other rows.
    pub fn find_training_rows(&self, training: Dataset) -> Result<TrainingTable, Error> {
        let remembered = remembered_classes(&self.model);
        if remembered.is_empty() {
            return Err(Error::NoRememberedRows);
        }
        let truth = self.truth(&training)?;
        for (record, class) in remembered {
            let row = training.row_of(record as usize);
            if row.is_none_or(|row| truth.indices()[row] != class) {
                return Err(Error::NotTrainingRows {
                    row: record as usize + 1,
                });
            }
        }
        Ok(TrainingTable(training))
    }
}

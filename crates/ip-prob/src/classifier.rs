use crate::{Inputs, LogProbabilities};

/// What a classifier says about a set of rows.
#[derive(Debug, Clone, PartialEq)]
pub struct Predictions {
    /// The class probabilities of each row.
    pub log_probabilities: LogProbabilities,
    /// One unbounded score a row; higher is stranger. Comparable within one model only.
    pub novelty: Vec<f64>,
}

/// A fitted model. A row's result never depends on the rows that come with it.
pub trait Classifier {
    /// Why a prediction can fail.
    type Error: std::error::Error;

    /// The class probabilities of each row.
    ///
    /// # Errors
    /// If the rows have the wrong width or hold values that the model cannot take.
    fn log_probabilities(&self, inputs: &dyn Inputs) -> Result<LogProbabilities, Self::Error> {
        Ok(self.predict(inputs)?.log_probabilities)
    }

    /// The same probabilities, with each row's novelty.
    ///
    /// # Errors
    /// As [`Classifier::log_probabilities`].
    fn predict(&self, inputs: &dyn Inputs) -> Result<Predictions, Self::Error>;
}

impl Predictions {
    /// The rows of `parts`, one after another.
    ///
    /// # Panics
    /// If a part does not have `classes` columns.
    pub fn concatenate(classes: usize, parts: Vec<Self>) -> Self {
        Self {
            log_probabilities: LogProbabilities::concatenate(
                classes,
                parts.iter().map(|part| &part.log_probabilities),
            ),
            novelty: parts.into_iter().flat_map(|part| part.novelty).collect(),
        }
    }
}

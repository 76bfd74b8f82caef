//! The numbers that reasons explain: each class's log-odds, or the mean of an amount.

use ip_prob::LogProbabilities;
use ndarray::Array2;

use super::walks::log_odds;
use crate::batch::Batch;
use crate::error::Error;
use crate::pipeline::Pipeline;

/// The whole model's outputs for some rows. An amount is the only class, number 0.
pub(super) enum Outputs {
    Classes(LogProbabilities),
    Amounts(Vec<f64>),
}

impl Outputs {
    pub fn of(pipeline: &Pipeline, batch: &Batch) -> Result<Self, Error> {
        if pipeline.predicts_amounts() {
            return Ok(Self::Amounts(pipeline.regressor("a mean")?.means(batch)?));
        }
        let predicted = pipeline.model.log_probabilities(batch)?;
        Ok(Self::Classes(pipeline.blended(predicted)?))
    }

    /// A row's log-odds of a class, or its mean.
    pub fn at(&self, row: usize, class: usize) -> f64 {
        match self {
            Self::Classes(predicted) => log_odds(predicted.view().row(row), class),
            Self::Amounts(means) => means[row],
        }
    }

    /// By row and class.
    pub fn all(&self) -> Array2<f64> {
        let shape = match self {
            Self::Classes(predicted) => predicted.view().dim(),
            Self::Amounts(means) => (means.len(), 1),
        };
        Array2::from_shape_fn(shape, |(row, class)| self.at(row, class))
    }

    pub fn top_class(&self, row: usize) -> usize {
        match self {
            Self::Classes(predicted) => predicted.top_class(row),
            Self::Amounts(_) => 0,
        }
    }
}

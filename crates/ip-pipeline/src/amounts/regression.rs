//! From a row's cells to its estimate.

use ip_amounts::{Estimate, Posterior};

use super::blend::Blend;
use super::learner::{Learner, Models};
use crate::batch::Batch;
use crate::error::Error;

/// No spread is less than this share of the usual one.
const LEAST_SPREAD: f64 = 0.02;

#[derive(Debug, Clone)]
pub(super) struct Regression {
    pub mean: Mean,
    pub spread: Spread,
    pub posterior: Posterior,
    /// The range of its first learner's amounts on the training rows. That learner is linear, in the
    /// columns or else in the words.
    pub trend: Option<[f64; 2]>,
}

/// Learners and their weights.
#[derive(Debug, Clone)]
pub(super) struct Mean {
    pub learners: Vec<Learner>,
    pub blend: Blend,
}

/// The learner of how far amounts are from their means.
#[derive(Debug, Clone)]
pub(super) struct Spread {
    pub learner: Option<Learner>,
    /// The mean size of an error. It is above 0.
    pub usual: f64,
}

impl Mean {
    /// By one fold's models, or else by all.
    pub fn predict(&self, batch: &Batch, fold: Option<usize>) -> Result<Vec<f64>, Error> {
        let each = self.learners.iter().map(|it| it.predict(batch, fold));
        let each = each.collect::<Result<_, _>>()?;
        Ok(self.blend.apply(each, batch.rows()))
    }

    pub fn text_model(&self) -> Option<&ip_text::Model> {
        self.learners.iter().find_map(|it| match &it.models {
            Models::Text { model, .. } => Some(model),
            _ => None,
        })
    }

    pub fn trees(&self) -> Option<&ip_trees::Model> {
        self.learners.iter().find_map(|it| match &it.models {
            Models::Trees(model) => Some(model),
            _ => None,
        })
    }
}

impl Spread {
    pub fn predict(&self, batch: &Batch) -> Result<Vec<f64>, Error> {
        match &self.learner {
            Some(learner) => Ok(self.floored(learner.predict(batch, None)?)),
            None => Ok(vec![self.usual; batch.rows()]),
        }
    }

    pub fn floored(&self, spreads: Vec<f64>) -> Vec<f64> {
        let least = LEAST_SPREAD * self.usual;
        spreads.into_iter().map(|it| it.max(least)).collect()
    }
}

impl Regression {
    pub fn means(&self, batch: &Batch) -> Result<Vec<f64>, Error> {
        let means = self.mean.predict(batch, None)?.into_iter();
        Ok(means.map(|it| self.posterior.shape().bounded(it)).collect())
    }

    pub fn estimates(&self, batch: &Batch) -> Result<Vec<Estimate>, Error> {
        let pairs = std::iter::zip(self.means(batch)?, self.spread.predict(batch)?);
        Ok(pairs
            .map(|(mean, spread)| Estimate { mean, spread })
            .collect())
    }

    /// The novelty of each row's words, or 0 without a model of text.
    pub fn text_novelty(&self, batch: &Batch) -> Vec<f64> {
        match self.mean.text_model() {
            Some(model) => model.novelty(batch.texts()),
            None => vec![0.0; batch.rows()],
        }
    }

    /// How far each row's linear trend is past that of every training row, as a share of their range.
    pub fn overshoots(&self, batch: &Batch) -> Result<Vec<f64>, Error> {
        let Some(([low, high], linear)) = self.trend.zip(self.mean.learners.first()) else {
            return Ok(vec![0.0; batch.rows()]);
        };
        let overshoot = |trend: f64| (low - trend).max(trend - high) / (high - low);
        let trends = linear.predict(batch, None)?;
        Ok(trends.into_iter().map(overshoot).collect())
    }
}

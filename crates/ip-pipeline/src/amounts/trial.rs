//! Trying a regression on rows that nothing in it was chosen on.

use ip_eval::{AmountOutcomes, AmountSummary, ClusteredMean};
use ip_prob::{Fold, Labels};

use super::config::KIND;
use super::description::{AmountEstimate, AmountVerdict};
use super::fit::Fitted;
use super::forecast::{Forecast, USUAL_COVERAGE};
use super::regression::Regression;
use crate::batch::Batch;
use crate::error::Error;
use crate::findings::JudgedOn;
use crate::training_set::TrainingSet;

/// Errors are taken to be at least this share of those of one fold's models.
const LEAST_NARROWING: f64 = 0.6;

pub(super) struct Trial<'a> {
    set: &'a TrainingSet<'a>,
    fold: &'a Fold,
    pub batch: Batch<'a>,
    truth: Labels,
}

/// The weighted mean of some amounts.
pub(super) fn mean_amount(labels: &Labels) -> f64 {
    let amounts = labels.amounts().unwrap_or_default().iter().enumerate();
    let weighted = amounts.map(|(row, amount)| f64::from(labels.weight(row)) * amount);
    weighted.sum::<f64>() / labels.total_weight()
}

impl<'a> Trial<'a> {
    pub fn new(set: &'a TrainingSet<'a>, fold: &'a Fold) -> Self {
        Self {
            set,
            fold,
            batch: set.batch.select(&fold.held_out),
            truth: set.labels.select(&fold.held_out),
        }
    }

    /// The remembered errors are those of one fold's models, and the mean of all folds errs less.
    /// This is the ratio of the two. Both are measured on the same rows, so few are enough.
    pub fn narrowing(&self, fitted: &Fitted) -> Result<f64, Error> {
        let error = |fold| -> Result<f64, Error> {
            let means = fitted.regression.mean.predict(&self.batch, fold)?;
            Ok(AmountOutcomes::new(&means, &self.truth)?.summary().mae)
        };
        let each = (0..fitted.folds).map(|fold| error(Some(fold)));
        let of_one = each.sum::<Result<f64, _>>()? / fitted.folds as f64;
        let ratio = error(None)? / of_one;
        Ok(if ratio.is_finite() {
            ratio.clamp(LEAST_NARROWING, 1.0)
        } else {
            1.0
        })
    }

    /// The scores of each learner and then of the whole model, whose forecast of its rows is given.
    pub fn score(
        &self,
        regression: &Regression,
        forecast: &Forecast,
    ) -> Result<(Vec<AmountEstimate>, AmountVerdict), Error> {
        let groups = self.set.groups_of(&self.fold.held_out);
        let estimate =
            |model: String, outcomes: AmountOutcomes, summary: AmountSummary| AmountEstimate {
                model,
                summary,
                rmse_interval: outcomes.rmse_interval(&groups),
            };
        let mut estimates = Vec::new();
        for learner in &regression.mean.learners {
            let means = learner.predict(&self.batch, None)?;
            let outcomes = AmountOutcomes::new(&means, &self.truth)?;
            estimates.push(estimate(learner.name(), outcomes, outcomes.summary()));
        }
        let means = forecast.means();
        let whole = AmountOutcomes::new(&means, &self.truth)?;
        let summary = forecast.score(&self.truth, USUAL_COVERAGE)?;
        estimates.push(estimate(KIND.into(), whole, summary));

        let constant = mean_amount(&self.set.labels.select(&self.fold.training));
        let constant = vec![constant; means.len()];
        let baseline = AmountOutcomes::new(&constant, &self.truth)?;
        let pairs = std::iter::zip(baseline.squared_errors(), whole.squared_errors());
        let gains = Vec::from_iter(pairs.map(|(baseline, model)| baseline - model));
        let gain = ClusteredMean::weighted(&gains, &groups, self.truth.weights());
        let verdict = AmountVerdict {
            judged_on: JudgedOn::of(self.set.splitter),
            baseline: estimate("the mean".into(), baseline, baseline.summary()),
            beats_baseline: gain.mean > gain.margin,
        };
        Ok((estimates, verdict))
    }
}

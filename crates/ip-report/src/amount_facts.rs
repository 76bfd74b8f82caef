//! What a report on amounts works out once.

use ip_data::Dataset;
use ip_eval::{AmountOutcomes, AmountSummary};
use ip_pipeline::{DecisionError, DecisionRule, Forecast, Pipeline, USUAL_COVERAGE};
use ip_prob::Labels;

use crate::error::Error;

pub(crate) struct AmountFacts<'a> {
    pub forecast: Forecast<'a>,
    pub coverage: f64,
    /// None if no row has an amount.
    pub scored: Option<ScoredAmounts<'a>>,
}

/// The rows that have an amount.
pub(crate) struct ScoredAmounts<'a> {
    pub rows: Vec<usize>,
    pub truth: Labels,
    pub forecast: Forecast<'a>,
    pub coverage: f64,
    pub means: Vec<f64>,
    pub intervals: Vec<[f64; 2]>,
    pub summary: AmountSummary,
    /// The scores of always predicting the training mean.
    pub baseline: AmountSummary,
}

impl<'a> AmountFacts<'a> {
    /// None if the model predicts classes.
    pub fn gather(
        pipeline: &'a Pipeline,
        data: &Dataset,
        rule: &DecisionRule,
    ) -> Result<Option<Self>, Error> {
        let Some(described) = &pipeline.description().amounts else {
            return Ok(None);
        };
        if !rule.costs.is_empty() {
            return Err(DecisionError::Amounts.into());
        }
        let mut facts = Self {
            forecast: pipeline.forecast(&data.features)?,
            coverage: rule.coverage.unwrap_or(USUAL_COVERAGE),
            scored: None,
        };
        let amounts = data.amounts().unwrap_or_default();
        let rows = Vec::from_iter((0..amounts.len()).filter(|&row| !amounts[row].is_nan()));
        if rows.is_empty() {
            return Ok(Some(facts));
        }
        let truth = pipeline.truth(data)?.select(&rows);
        let forecast = facts.forecast.select(&rows);
        let constant = vec![described.mean; rows.len()];
        let intervals = forecast.intervals(facts.coverage);
        facts.scored = Some(ScoredAmounts {
            coverage: facts.coverage,
            means: forecast.means(),
            intervals: intervals.map_err(ip_pipeline::Error::from)?,
            summary: forecast.score(&truth, facts.coverage)?,
            baseline: AmountOutcomes::new(&constant, &truth)?.summary(),
            rows,
            truth,
            forecast,
        });
        Ok(Some(facts))
    }
}

impl ScoredAmounts<'_> {
    pub fn amounts(&self) -> &[f64] {
        self.truth.amounts().unwrap_or_default()
    }

    /// Whether a row's interval holds its amount.
    pub fn holds(&self, place: usize) -> bool {
        let [low, high] = self.intervals[place];
        (low..=high).contains(&self.amounts()[place])
    }

    /// A row's prediction less its amount.
    pub fn error(&self, place: usize) -> f64 {
        self.means[place] - self.amounts()[place]
    }
}

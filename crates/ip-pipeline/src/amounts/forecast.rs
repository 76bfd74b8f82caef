//! What a model of amounts says about some rows.

use ip_amounts::{Bands, Distribution, Estimate, Posterior};
use ip_data::{Dataset, Features};
use ip_eval::{AmountOutcomes, AmountSummary, check_coverage};
use ip_prob::{InvalidSetting, Labels, LogProbabilities, Predictions};
use ndarray::Array2;
use rayon::prelude::*;

use super::member::Regressor;
use super::regression::Regression;
use crate::batch::Batch;
use crate::error::Error;
use crate::novelty;
use crate::pipeline::Pipeline;

/// The coverage of the intervals that are scored, where none is asked for.
pub const USUAL_COVERAGE: f64 = 0.9;

/// A row is novel if its linear trend is past every training row's by this share of their range.
const MOST_OVERSHOOT: f64 = 0.05;

/// No band has a lower probability.
const LEAST_PROBABILITY: f64 = 1e-6;

/// Fewer rows than this are not worth a task of their own.
const TASK_ROWS: usize = 16;

/// The mean, the novelty and the whole distribution of each row's amount. Distributions are worked
/// out when they are asked for.
#[derive(Debug, Clone)]
pub struct Forecast<'a> {
    /// One unbounded score a row; higher is stranger.
    pub novelty: Vec<f64>,
    estimates: Vec<Estimate>,
    posterior: &'a Posterior,
    bands: &'a Bands,
}

pub(crate) fn check_levels(levels: &[f64]) -> Result<(), InvalidSetting> {
    for &level in levels {
        let requirement = "above 0 and below 1, such as 0.5";
        InvalidSetting::check(level > 0.0 && level < 1.0, "quantiles", requirement, level)?;
    }
    Ok(())
}

impl Pipeline {
    /// Whether it is a regression.
    pub fn predicts_amounts(&self) -> bool {
        self.description.amounts.is_some()
    }

    pub(crate) fn regressor(&self, what: &'static str) -> Result<&Regressor, Error> {
        self.model.member().ok_or(Error::NeedsAmounts { what })
    }

    /// The mean of each row's amount. It is quicker than a whole forecast.
    ///
    /// # Errors
    /// If the model predicts classes, and as [`Pipeline::predict`].
    pub fn means(&self, features: &Features) -> Result<Vec<f64>, Error> {
        let regressor = self.regressor("a mean")?;
        regressor.means(&self.stage().batch(features)?)
    }

    /// All that it can say of each row's amount.
    ///
    /// # Errors
    /// As [`Pipeline::means`].
    pub fn forecast(&self, features: &Features) -> Result<Forecast<'_>, Error> {
        let regressor = self.regressor("a forecast")?;
        let batch = self.stage().batch(features)?;
        let mut forecast = regressor.forecast(&batch)?;
        if let Features::Table(table) = features {
            novelty::raise_for_strange_cells(&mut forecast.novelty, &self.description, table);
        }
        if let Some(threshold) = self.description.novelty_threshold {
            let overshoots = regressor.regression.overshoots(&batch)?;
            for (novelty, overshoot) in forecast.novelty.iter_mut().zip(overshoots) {
                if overshoot > MOST_OVERSHOOT {
                    *novelty = novelty.max(threshold + 1.0 + overshoot.ln_1p());
                }
            }
        }
        Ok(forecast)
    }

    /// Scores a model of amounts on labelled data, with intervals of this coverage.
    ///
    /// # Errors
    /// As [`Pipeline::forecast`] and [`Forecast::score`].
    pub fn evaluate_amounts(&self, data: &Dataset, coverage: f64) -> Result<AmountSummary, Error> {
        let forecast = self.forecast(&data.features)?;
        forecast.score(&self.truth(data)?, coverage)
    }
}

impl<'a> Forecast<'a> {
    pub(super) fn new(
        regression: &'a Regression,
        bands: &'a Bands,
        batch: &Batch,
        novelty: Vec<f64>,
    ) -> Result<Self, Error> {
        Ok(Self {
            novelty,
            estimates: regression.estimates(batch)?,
            posterior: &regression.posterior,
            bands,
        })
    }

    /// The mean of each row's amount.
    pub fn means(&self) -> Vec<f64> {
        self.estimates.iter().map(|it| it.mean).collect()
    }

    /// The distribution of one row's amount.
    ///
    /// # Panics
    /// If there is no such row.
    pub fn distribution(&self, row: usize) -> Distribution {
        self.posterior.at(self.estimates[row])
    }

    /// The forecast of the given rows.
    #[must_use]
    pub fn select(&self, rows: &[usize]) -> Self {
        Self {
            novelty: rows.iter().map(|&row| self.novelty[row]).collect(),
            estimates: rows.iter().map(|&row| self.estimates[row]).collect(),
            ..*self
        }
    }

    fn map<T: Send>(&self, of_row: impl Fn(usize, Distribution) -> T + Sync) -> Vec<T> {
        let rows = (0..self.estimates.len()).into_par_iter();
        let rows = rows.with_min_len(TASK_ROWS);
        rows.map(|row| of_row(row, self.distribution(row)))
            .collect()
    }

    /// The lowest and the highest end of each row's interval. This share of them hold the true amount.
    ///
    /// # Errors
    /// Unless the coverage lies between 0 and 1.
    pub fn intervals(&self, coverage: f64) -> Result<Vec<[f64; 2]>, InvalidSetting> {
        check_coverage(coverage)?;
        Ok(self.map(|_, distribution| self.posterior.interval(&distribution, coverage)))
    }

    /// One row a row, with its quantile at each level.
    ///
    /// # Errors
    /// Unless every level lies between 0 and 1.
    pub fn quantiles(&self, levels: &[f64]) -> Result<Array2<f64>, InvalidSetting> {
        check_levels(levels)?;
        let of_row = |_, distribution: Distribution| {
            Vec::from_iter(levels.iter().map(|&level| distribution.quantile(level)))
        };
        let shape = (self.estimates.len(), levels.len());
        Ok(Array2::from_shape_vec(shape, self.map(of_row).concat()).expect("whole rows"))
    }

    /// The scores against the true amounts, with intervals of this coverage.
    ///
    /// # Errors
    /// If there is not one amount for each row, no row, or the coverage is impossible.
    pub fn score(&self, truth: &Labels, coverage: f64) -> Result<AmountSummary, Error> {
        check_coverage(coverage)?;
        let means = self.means();
        let outcomes = AmountOutcomes::new(&means, truth)?;
        let amounts = truth.amounts().unwrap_or_default();
        let of_row = |row: usize, distribution: Distribution| {
            let interval = self.posterior.interval(&distribution, coverage);
            (distribution.crps(amounts[row]), interval)
        };
        let (crps, intervals): (Vec<_>, Vec<_>) = self.map(of_row).into_iter().unzip();
        Ok(AmountSummary {
            crps: Some(outcomes.mean_of(|row| crps[row])),
            intervals: Some(outcomes.interval_scores(&intervals, Some(coverage))),
            ..outcomes.summary()
        })
    }

    /// Each row as if it were certainly in the band of its mean. Drift is measured on that.
    pub(crate) fn by_band_of_mean(&self) -> Result<Predictions, Error> {
        let shape = (self.estimates.len(), self.bands.count());
        let mut logs = Array2::from_elem(shape, LEAST_PROBABILITY.ln());
        for (row, estimate) in self.estimates.iter().enumerate() {
            logs[[row, self.bands.find(estimate.mean) as usize]] = 0.0;
        }
        self.with_scores(logs)
    }

    /// The probability of each band.
    pub(crate) fn by_band(&self) -> Result<Predictions, Error> {
        let of_row = |_, distribution: Distribution| {
            let tops = self.bands.tops.iter().map(|&top| distribution.at_most(top));
            let steps = Vec::from_iter([0.0].into_iter().chain(tops).chain([1.0]));
            let log = |&[below, through]: &[f64; 2]| (through - below).max(LEAST_PROBABILITY).ln();
            Vec::from_iter(steps.array_windows().map(log))
        };
        let shape = (self.estimates.len(), self.bands.count());
        let logs = Array2::from_shape_vec(shape, self.map(of_row).concat()).expect("whole rows");
        self.with_scores(logs)
    }

    fn with_scores(&self, logs: Array2<f64>) -> Result<Predictions, Error> {
        Ok(Predictions {
            log_probabilities: LogProbabilities::from_scores(logs)?,
            novelty: self.novelty.clone(),
        })
    }
}

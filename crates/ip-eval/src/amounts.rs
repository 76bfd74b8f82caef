//! The scores of a regression.

use ip_prob::Labels;
use serde::{Deserialize, Serialize};

use crate::clustered::ClusteredMean;
use crate::error::Error;

/// Predicted means beside the true amounts. Every score weighs the rows by their labels' weights.
#[derive(Debug, Clone, Copy)]
pub struct AmountOutcomes<'a> {
    means: &'a [f64],
    amounts: &'a [f64],
    truth: &'a Labels,
}

/// How well amounts were predicted.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct AmountSummary {
    /// The number of rows.
    pub rows: usize,
    /// The root mean squared error.
    pub rmse: f64,
    /// The mean absolute error.
    pub mae: f64,
    /// The share of the amounts' variance that the means explain. None if the amounts are all equal.
    pub r2: Option<f64>,
    /// The mean of the predictions less that of the amounts.
    pub bias: f64,
    /// The mean continuous ranked probability score, if there were distributions.
    pub crps: Option<f64>,
    /// The scores of the intervals, if there were any.
    #[serde(flatten)]
    pub intervals: Option<IntervalScores>,
}

/// How well intervals held the true amounts.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct IntervalScores {
    /// The share that they were meant to hold, if that is known.
    pub target_coverage: Option<f64>,
    /// The share that they held, ends included.
    pub coverage: f64,
    /// Their mean width.
    pub mean_width: f64,
}

impl<'a> AmountOutcomes<'a> {
    /// Pairs each mean with its row's amount.
    ///
    /// # Errors
    /// If there are no rows, or not one amount for each mean.
    pub fn new(means: &'a [f64], truth: &'a Labels) -> Result<Self, Error> {
        let amounts = truth.amounts().unwrap_or_default();
        let known = amounts.iter().filter(|amount| amount.is_finite()).count();
        ip_prob::Error::check_count("true amounts", means.len(), known)?;
        ip_prob::Error::check_count("true amounts", means.len(), amounts.len())?;
        if means.is_empty() {
            return Err(Error::NoRows);
        }
        Ok(Self {
            means,
            amounts,
            truth,
        })
    }

    /// The weighted mean of one value a row.
    pub fn mean_of(&self, of_row: impl Fn(usize) -> f64) -> f64 {
        let weighted = |row: usize| f64::from(self.truth.weight(row)) * of_row(row);
        (0..self.means.len()).map(weighted).sum::<f64>() / self.truth.total_weight()
    }

    /// A row's prediction less its amount.
    pub fn error(&self, row: usize) -> f64 {
        self.means[row] - self.amounts[row]
    }

    /// Each row's squared error.
    pub fn squared_errors(&self) -> Vec<f64> {
        let rows = 0..self.means.len();
        rows.map(|row| self.error(row).powi(2)).collect()
    }

    /// The scores of the means alone.
    pub fn summary(&self) -> AmountSummary {
        let mean_amount = self.mean_of(|row| self.amounts[row]);
        let variance = self.mean_of(|row| (self.amounts[row] - mean_amount).powi(2));
        let varies = self.amounts.iter().any(|&it| it != self.amounts[0]);
        let squared_error = self.mean_of(|row| self.error(row).powi(2));
        AmountSummary {
            rows: self.means.len(),
            rmse: squared_error.sqrt(),
            mae: self.mean_of(|row| self.error(row).abs()),
            r2: (varies && variance > 0.0).then(|| 1.0 - squared_error / variance),
            bias: self.mean_of(|row| self.error(row)),
            crps: None,
            intervals: None,
        }
    }

    /// The scores of one interval a row.
    pub fn interval_scores(&self, intervals: &[[f64; 2]], target: Option<f64>) -> IntervalScores {
        let holds =
            |row: usize| (intervals[row][0]..=intervals[row][1]).contains(&self.amounts[row]);
        IntervalScores {
            target_coverage: target,
            coverage: self.mean_of(|row| f64::from(holds(row))),
            mean_width: self.mean_of(|row| intervals[row][1] - intervals[row][0]),
        }
    }

    /// The CRPS as far as some quantiles show it: twice their mean pinball loss, where each stands
    /// for the levels that are nearest to its own. Each level comes with one quantile a row.
    pub fn crps_of_quantiles(&self, quantiles: &[(f64, Vec<f64>)]) -> f64 {
        let mut rising = Vec::from_iter(quantiles);
        rising.sort_by(|first, second| first.0.total_cmp(&second.0));
        let mut total = 0.0;
        let mut start = 0.0;
        for (place, (level, predicted)) in rising.iter().enumerate() {
            let next = rising.get(place + 1);
            let end = next.map_or(1.0, |(next, _)| level.midpoint(*next));
            let pinball = |row: usize| {
                let miss = self.amounts[row] - predicted[row];
                miss * (level - f64::from(miss < 0.0))
            };
            total += 2.0 * (end - start) * self.mean_of(pinball);
            start = end;
        }
        total
    }

    /// The 95% interval of the RMSE, allowing for each row's group.
    pub fn rmse_interval(&self, groups: &[u32]) -> [f64; 2] {
        let found = ClusteredMean::weighted(&self.squared_errors(), groups, self.truth.weights());
        // Squared errors are skewed, so the margin is taken as a factor.
        let factor = (found.margin / found.mean.max(f64::MIN_POSITIVE))
            .min(10.0)
            .exp();
        [found.mean / factor, found.mean * factor].map(f64::sqrt)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scores_agree_with_a_calculation_by_hand() {
        let truth = Labels::of_amounts(vec![3.0, -0.5, 2.0, 7.0]);
        let truth = truth.with_weights(vec![1.0, 1.0, 1.0, 2.0]).unwrap();
        let outcomes = AmountOutcomes::new(&[2.5, 0.0, 2.0, 8.0], &truth).unwrap();
        let summary = outcomes.summary();
        assert_eq!(
            [summary.rmse, summary.mae, summary.bias],
            [0.5f64.sqrt(), 0.6, 0.4]
        );
        // The amounts have a mean of 3.7 and a variance of 8.56.
        assert!((summary.r2.unwrap() - (1.0 - 0.5 / 8.56)).abs() < 1e-12);
        let intervals = [[3.0, 4.0], [0.0, 1.0], [0.0, 1.0], [5.0, 8.5]];
        let scores = outcomes.interval_scores(&intervals, None);
        assert_eq!([scores.coverage, scores.mean_width], [0.6, 2.0]);
        let median = (0.5, vec![2.5, 0.0, 2.0, 8.0]);
        assert_eq!(outcomes.crps_of_quantiles(&[median]), summary.mae);
    }
}

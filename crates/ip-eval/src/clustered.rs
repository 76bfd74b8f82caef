//! Intervals that allow for rows that belong together.

use std::collections::BTreeMap;

use crate::Outcomes;

/// The 97.5th percentile of the normal distribution.
const NORMAL_QUANTILE: f64 = 1.959_963_984_540_054;

/// The same percentile of Student's t, from one degree of freedom on, where the series is too rough.
const FIRST_T_QUANTILES: [f64; 4] = [12.706, 4.303, 3.182, 2.776];

/// An event that n rows never showed may still come about this many times in n rows.
const UNSEEN_EVENTS: f64 = 3.0;

/// The mean of one value a row, where rows of a group are not independent.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ClusteredMean {
    /// The mean over the rows.
    pub mean: f64,
    /// Half the width of its 95% interval, from the cluster-robust standard error and Student's t.
    /// It is infinite with fewer than two groups.
    pub margin: f64,
    /// How many independent rows would give as sure a mean. Without weights, it lies between the
    /// number of groups and the number of rows.
    pub effective_rows: f64,
}

impl ClusteredMean {
    /// The mean of values whose rows are each a group of their own.
    pub fn of_rows(values: &[f64], weights: Option<&[f32]>) -> Self {
        Self::weighted(values, &Vec::from_iter(0..values.len() as u32), weights)
    }

    /// `groups` has the group of each value. There must be some values, and all must be finite.
    pub fn of(values: &[f64], groups: &[u32]) -> Self {
        Self::weighted(values, groups, None)
    }

    /// [`ClusteredMean::of`] for rows that may have weights. Unequal ones make fewer effective rows,
    /// and fewer effective groups.
    pub fn weighted(values: &[f64], groups: &[u32], weights: Option<&[f32]>) -> Self {
        let rows = values.len() as f64;
        let weight = |row: usize| weights.map_or(1.0, |weights| f64::from(weights[row]));
        let sum = |term: &dyn Fn(usize) -> f64| (0..values.len()).map(term).sum::<f64>();
        let total_weight = sum(&weight);
        let mean = sum(&|row| weight(row) * values[row]) / total_weight;
        let residual = |row: usize| weight(row) * (values[row] - mean);
        let mut group_residuals = BTreeMap::<u32, f64>::new();
        for (row, &group) in groups.iter().enumerate() {
            *group_residuals.entry(group).or_default() += residual(row);
        }
        let group_count = group_residuals.len();
        if group_count < 2 {
            return Self {
                mean,
                margin: f64::INFINITY,
                effective_rows: 1.0,
            };
        }

        let variance_of_mean = |squares: f64, count: f64| {
            squares * count / (count - 1.0) / (total_weight * total_weight)
        };
        let row_squares = sum(&|row| residual(row).powi(2));
        let group_squares = group_residuals.values().map(|sum| sum * sum).sum();
        let independent = variance_of_mean(row_squares, rows);
        // A few groups can agree by chance, so they never count as surer than independent rows.
        let clustered = variance_of_mean(group_squares, group_count as f64).max(independent);
        // Kish's effective sample size, as a share of the rows.
        let efficiency = total_weight.powi(2) / sum(&|row| weight(row).powi(2)) / rows;
        let effective_groups = efficiency * group_count as f64;
        let degrees_of_freedom = (effective_groups.round() as usize).max(2) - 1;
        let effective_rows = if clustered > 0.0 {
            efficiency * rows * independent / clustered
        } else {
            0.0
        };
        Self {
            mean,
            margin: t_quantile(degrees_of_freedom) * clustered.sqrt(),
            effective_rows: effective_rows.max(effective_groups),
        }
    }

    /// Rows that were all predicted well have no spread, but cannot rule out a rare miss.
    fn lower_bound(&self) -> f64 {
        self.mean - self.margin.max(UNSEEN_EVENTS / self.effective_rows)
    }
}

/// The 97.5th percentile of Student's t, by the Cornish-Fisher series.
fn t_quantile(degrees_of_freedom: usize) -> f64 {
    if let Some(&quantile) = FIRST_T_QUANTILES.get(degrees_of_freedom - 1) {
        return quantile;
    }
    let z = NORMAL_QUANTILE;
    let degrees = degrees_of_freedom as f64;
    let first = (z.powi(3) + z) / 4.0;
    let second = (5.0 * z.powi(5) + 16.0 * z.powi(3) + 3.0 * z) / 96.0;
    let third = (3.0 * z.powi(7) + 19.0 * z.powi(5) + 17.0 * z.powi(3) - 15.0 * z) / 384.0;
    z + first / degrees + second / degrees.powi(2) + third / degrees.powi(3)
}

impl Outcomes<'_> {
    /// Each row's log-probability of its true class.
    pub fn true_log_probabilities(&self) -> &[f64] {
        &self.log_true
    }

    /// The 95% interval of the accuracy. `groups` has the group of each row.
    pub fn accuracy_interval(&self, groups: &[u32]) -> [f64; 2] {
        let hits = Vec::from_iter((0..self.truth.rows()).map(|row| f64::from(self.is_right(row))));
        let hits = ClusteredMean::weighted(&hits, groups, self.truth.weights());
        [
            hits.lower_bound().max(0.0),
            (hits.mean + hits.margin).min(1.0),
        ]
    }

    /// The 95% interval of the probability accuracy. `groups` has the group of each row.
    pub fn probability_accuracy_interval(&self, groups: &[u32]) -> [f64; 2] {
        if self.log_true.contains(&f64::NEG_INFINITY) {
            return [0.0; 2];
        }
        let logs = ClusteredMean::weighted(&self.log_true, groups, self.truth.weights());
        [
            logs.lower_bound().exp(),
            (logs.mean + logs.margin).exp().min(1.0),
        ]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quantiles_are_those_of_the_printed_tables() {
        for (degrees, printed) in [
            (2, 4.303),
            (5, 2.571),
            (10, 2.228),
            (30, 2.042),
            (1000, 1.962),
        ] {
            assert!(
                (t_quantile(degrees) - printed).abs() < 4e-3,
                "{degrees}: {}",
                t_quantile(degrees)
            );
        }
    }

    #[test]
    fn unequal_weights_make_a_mean_less_sure() {
        let found = ClusteredMean::weighted(
            &[1.0, 2.0, 4.0, 9.0],
            &[0, 1, 2, 3],
            Some(&[3.0, 1.0, 1.0, 1.0]),
        );
        // The weighted residuals are -6, -1, 1 and 6. Kish's size is 36 / 12, which leaves t two
        // degrees of freedom.
        assert_eq!(found.mean, 3.0);
        assert!((found.effective_rows - 3.0).abs() < 1e-12);
        assert!((found.margin - 4.303 * (74.0f64 * 4.0 / 3.0 / 36.0).sqrt()).abs() < 1e-12);
    }

    #[test]
    fn copies_make_a_mean_no_surer() {
        let values = [1.0, 2.0, 4.0, 9.0];
        let groups = [0, 1, 2, 3];
        let once = ClusteredMean::of(&values, &groups);
        // The variance is 38 / 3, and t with three degrees of freedom is 3.182.
        assert!((once.margin - 3.182 * (38.0f64 / 3.0 / 4.0).sqrt()).abs() < 1e-12);
        let copied = ClusteredMean::of(&values.repeat(5), &groups.repeat(5));
        assert!((copied.margin - once.margin).abs() < 1e-12);
        assert!(
            (4.0..5.1).contains(&copied.effective_rows),
            "{}",
            copied.effective_rows
        );
    }
}

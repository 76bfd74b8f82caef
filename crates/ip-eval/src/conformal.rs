//! Conformal prediction sets that are valid for each class.
//!
//! A class is in a row's set if its probability reaches that class's cutoff. The cutoff is a low
//! quantile of the probabilities that held-out rows of the class gave it.

use ip_prob::{InvalidSetting, LogProbabilities};
use ndarray::Array2;
use serde::{Deserialize, Serialize};

use crate::{ClusteredMean, Error, Outcomes};

/// Miss rates are counted in ten-thousandths.
const WHOLE: f64 = 10_000.0;

/// Keeps a round miss rate from crossing a step by rounding error.
const ALLOWANCE: f64 = 1e-6;

/// What held-out rows say about every coverage.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Conformal {
    classes: Vec<Quantiles>,
}

/// Cutoffs of one class's log-probability, in rising order.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
struct Quantiles {
    /// The most ten-thousandths of the class's new rows that each cutoff leaves out.
    miss_rates: Vec<u16>,
    cutoffs: Vec<f32>,
}

/// The least log-probability that puts each class in a set, for one coverage.
#[derive(Debug, Clone, PartialEq)]
pub struct Cutoffs {
    coverage: f64,
    /// None for a class with too few held-out rows.
    by_class: Vec<Option<f32>>,
}

impl Outcomes<'_> {
    /// Calibrates sets on these rows, which the model must not have learnt from. `groups` has the
    /// group of each row.
    pub fn conformal(&self, groups: &[u32]) -> Conformal {
        let mut rows_by_class = self.truth.rows_by_class();
        rows_by_class.resize(self.predicted.classes(), Vec::new());
        let of_class = |rows| self.quantiles(rows, groups);
        Conformal {
            classes: rows_by_class.into_iter().map(of_class).collect(),
        }
    }

    /// Among n independent rows, a new one falls below the k-th lowest with probability k / (n + 1).
    /// With weights and groups, the new row counts as one effective row.
    fn quantiles(&self, mut rows: Vec<usize>, groups: &[u32]) -> Quantiles {
        let mut quantiles = Quantiles::default();
        if rows.is_empty() {
            return quantiles;
        }
        rows.sort_by(|&a, &b| self.log_true[a].total_cmp(&self.log_true[b]));
        let labels = self.truth.select(&rows);
        let ranks = Vec::from_iter((0..rows.len()).map(|rank| rank as f64));
        let groups = Vec::from_iter(rows.iter().map(|&row| groups[row]));
        let mean_rank = ClusteredMean::weighted(&ranks, &groups, labels.weights());
        let new_weight = labels.total_weight() / mean_rank.effective_rows;
        let total = labels.total_weight() + new_weight;

        let mut below = new_weight;
        for row in rows {
            quantiles.push(below / total, self.log_true[row]);
            below += self.weight(row);
        }
        quantiles
    }
}

impl Quantiles {
    /// Rounds both toward larger sets, and keeps the highest cutoff for each rounded rate.
    fn push(&mut self, miss_rate: f64, log_probability: f64) {
        let cutoff = (log_probability as f32).next_down();
        if !cutoff.is_finite() {
            return;
        }
        let miss_rate = rounded_up(miss_rate);
        if self.miss_rates.pop_if(|last| *last == miss_rate).is_some() {
            self.cutoffs.pop();
        }
        self.miss_rates.push(miss_rate);
        self.cutoffs.push(cutoff);
    }

    fn cutoff(&self, coverage: f64) -> Option<f32> {
        let most = (1.0 - coverage) * WHOLE + ALLOWANCE;
        let pairs = self.miss_rates.iter().zip(&self.cutoffs);
        let allowed = pairs.take_while(|&(&miss_rate, _)| f64::from(miss_rate) <= most);
        allowed.last().map(|(_, &cutoff)| cutoff)
    }
}

/// The next of about a hundred miss rates, which are closest together for high coverages.
fn rounded_up(miss_rate: f64) -> u16 {
    let parts = (miss_rate * WHOLE - ALLOWANCE).ceil().max(1.0) as u16;
    let step = match parts {
        ..=10 => 1,
        11..=100 => 10,
        101..=1000 => 25,
        1001..=5000 => 100,
        _ => 500,
    };
    parts.next_multiple_of(step)
}

/// Checks that a coverage is a share that sets can be asked for.
///
/// # Errors
/// Unless it lies strictly between 0 and 1.
pub fn check_coverage(coverage: f64) -> Result<(), InvalidSetting> {
    let is_share = coverage > 0.0 && coverage < 1.0;
    let requirement = "above 0 and below 1, such as 0.9";
    InvalidSetting::check(is_share, "coverage", requirement, coverage)
}

impl Conformal {
    /// The number of classes.
    pub fn classes(&self) -> usize {
        self.classes.len()
    }

    /// The cutoffs that keep at least this share of each class's rows in their sets.
    ///
    /// # Errors
    /// As [`check_coverage`].
    pub fn cutoffs(&self, coverage: f64) -> Result<Cutoffs, Error> {
        check_coverage(coverage)?;
        let by_class = self.classes.iter().map(|class| class.cutoff(coverage));
        Ok(Cutoffs {
            coverage,
            by_class: by_class.collect(),
        })
    }
}

impl Cutoffs {
    /// The coverage that they are for.
    pub fn coverage(&self) -> f64 {
        self.coverage
    }

    /// The classes that are in every set, as too few of their rows were held out to rule them out.
    pub fn classes_in_every_set(&self) -> Vec<usize> {
        let classes = 0..self.by_class.len();
        classes
            .filter(|&class| self.by_class[class].is_none())
            .collect()
    }

    /// Whether each class is in each row's set. A set that would be empty gets the most probable
    /// class, which can only raise the coverage.
    pub fn sets(&self, predicted: &LogProbabilities) -> Array2<bool> {
        let logs = predicted.view();
        let is_in_set = |(row, class): (usize, usize)| {
            let cutoff = self.by_class.get(class).copied().flatten();
            cutoff.is_none_or(|cutoff| logs[[row, class]] >= f64::from(cutoff))
        };
        let mut sets = Array2::from_shape_fn(logs.dim(), is_in_set);
        for (row, mut set) in sets.outer_iter_mut().enumerate() {
            if !set.iter().any(|&is_in| is_in) {
                set[predicted.top_class(row)] = true;
            }
        }
        sets
    }
}

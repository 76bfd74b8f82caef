//! The profile of a model's predictions.

use ip_prob::LogProbabilities;
use serde::{Deserialize, Serialize};

use super::bins::Bins;

/// A certain prediction counts as having these log-odds.
const MOST_LOG_ODDS: f64 = 20.0;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct PredictionProfile {
    /// The rows for which each class is the likeliest.
    pub classes: Vec<u64>,
    /// Of the probability of the second class if there are two, and else of the likeliest.
    pub bins: Bins,
    pub counts: Vec<u64>,
    /// The sum of that probability's log-odds, and of their squares.
    log_odds: f64,
    squared_log_odds: f64,
}

impl PredictionProfile {
    pub(super) fn of(predicted: &LogProbabilities) -> Self {
        let mut sorted = watched_probabilities(predicted);
        sorted.sort_unstable_by(f64::total_cmp);
        let mut profile = Self::empty(predicted.classes(), Bins::ranges(&sorted));
        profile.add(predicted);
        profile
    }

    pub fn empty(classes: usize, bins: Bins) -> Self {
        Self {
            classes: vec![0; classes],
            counts: vec![0; bins.count()],
            bins,
            log_odds: 0.0,
            squared_log_odds: 0.0,
        }
    }

    pub fn add(&mut self, predicted: &LogProbabilities) {
        for (row, probability) in watched_probabilities(predicted).into_iter().enumerate() {
            self.classes[predicted.top_class(row)] += 1;
            self.counts[self.bins.find(probability)] += 1;
            let log_odds = (probability / (1.0 - probability.min(1.0))).ln();
            let log_odds = log_odds.clamp(-MOST_LOG_ODDS, MOST_LOG_ODDS);
            self.log_odds += log_odds;
            self.squared_log_odds += log_odds * log_odds;
        }
    }

    pub fn rows(&self) -> f64 {
        self.counts.iter().map(|&count| count as f64).sum()
    }

    /// How far the mean or the deviation of the log-odds is from the other's, whichever is farther.
    pub fn log_odds_distance(&self, other: &Self) -> f64 {
        let means = self.mean() - other.mean();
        let deviations = self.deviation() - other.deviation();
        means.abs().max(deviations.abs())
    }

    fn mean(&self) -> f64 {
        self.log_odds / self.rows()
    }

    fn deviation(&self) -> f64 {
        let variance = self.squared_log_odds / self.rows() - self.mean().powi(2);
        variance.max(0.0).sqrt()
    }

    pub(super) fn is_sound(&self, classes: usize) -> bool {
        self.classes.len() == classes && self.counts.len() == self.bins.count()
    }
}

fn watched_probabilities(predicted: &LogProbabilities) -> Vec<f64> {
    let probability = |row| {
        let class = match predicted.classes() {
            2 => 1,
            _ => predicted.top_class(row),
        };
        predicted.view()[[row, class]].exp()
    };
    (0..predicted.rows()).map(probability).collect()
}

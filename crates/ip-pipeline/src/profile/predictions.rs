//! The profile of a model's predictions.

use ip_prob::LogProbabilities;
use serde::{Deserialize, Serialize};

use super::bins::Bins;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct PredictionProfile {
    /// The rows for which each class is the likeliest.
    pub classes: Vec<u64>,
    /// Of the probability of the second class if there are two, and else of the likeliest.
    pub bins: Bins,
    pub counts: Vec<u64>,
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
        }
    }

    pub fn add(&mut self, predicted: &LogProbabilities) {
        for (row, probability) in watched_probabilities(predicted).into_iter().enumerate() {
            self.classes[predicted.top_class(row)] += 1;
            self.counts[self.bins.find(probability)] += 1;
        }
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

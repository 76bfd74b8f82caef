//! Keeping probabilities near the class frequencies until held-out rows show that a model deserves
//! more trust.

use ip_eval::ClusteredMean;
use ip_prob::{Labels, LogProbabilities, log_sum_exp};
use ndarray::Zip;
use serde::{Deserialize, Serialize};

/// The class frequencies are smoothed by this many imagined rows, shared evenly by the classes.
const IMAGINED_ROWS: f64 = 4.0;

/// The trust in a model that has too few rows to hold any out.
const UNTESTED_TRUST: f64 = 0.5;

/// However well its few held-out rows went, a model of n rows keeps a doubt of about this over n².
const DOUBT_OF_FEW_ROWS: f64 = 100.0;

/// The prior log-odds of a useless model against a partly right one. They offset the gain that
/// tuning on the same rows gives to any model.
const LOG_ODDS_OF_USELESS: f64 = 2.0;

/// A model of this many rows is as likely to be wholly right as partly. The odds grow with the rows,
/// since held-out rows do not, and may hold too few of a rare class to prove anything.
const ROWS_FOR_EVEN_ODDS: f64 = 200.0;

/// From this many rows on, a model with this much trust is left as it is.
const MANY_ROWS: f64 = 1000.0;
const FULL_TRUST: f64 = 0.98;

/// The values of the trust that are tried, and the most held-out rows that judge them.
const GRID_POINTS: usize = 64;
const MOST_ROWS: usize = 4000;

/// A model's last step: `trust * its probabilities + (1 - trust) * prior`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PriorBlend {
    /// From 0 to 1.
    pub trust: f64,
    /// The smoothed frequency of each class.
    pub prior: Vec<f64>,
}

/// The class frequencies, smoothed as befits so many independent rows.
pub(crate) fn smoothed_frequencies(labels: &Labels, effective_rows: f64) -> Vec<f64> {
    let imagined = IMAGINED_ROWS / labels.classes() as f64;
    let total = labels.total_weight();
    let smoothed = |weight: f64| {
        let share = weight / total;
        (share * effective_rows + imagined) / (effective_rows + IMAGINED_ROWS)
    };
    labels.class_weights().into_iter().map(smoothed).collect()
}

impl PriorBlend {
    /// For a model of these training labels that no held-out rows have tested.
    pub(crate) fn untested(training: &Labels) -> Self {
        Self {
            trust: UNTESTED_TRUST,
            prior: smoothed_frequencies(training, training.effective_rows()),
        }
    }

    /// The posterior mean of the trust, given the predictions, classes and groups of held-out rows.
    /// None if the model needs no blend.
    pub(crate) fn fit(
        training: &Labels,
        predicted: &LogProbabilities,
        truth: &Labels,
        groups: &[u32],
    ) -> Option<Self> {
        let sample = Vec::from_iter((0..truth.rows()).step_by(truth.rows().div_ceil(MOST_ROWS)));
        let frequencies = smoothed_frequencies(training, training.effective_rows());
        let ratio = |&row: &usize| {
            let class = truth.indices()[row] as usize;
            predicted.view()[[row, class]].exp() / frequencies[class]
        };
        let ratios = Vec::from_iter(sample.iter().map(ratio));

        // An even blend's gain over the prior is finite, and shows how alike a group's rows fare.
        let gains = Vec::from_iter(ratios.iter().map(|&ratio| log_gain(ratio, 0.5)));
        let groups = Vec::from_iter(sample.iter().map(|&row| groups[row]));
        let sampled = truth.select(&sample).normalised();
        let mean_gain = ClusteredMean::weighted(&gains, &groups, sampled.weights());
        let row_weight = mean_gain.effective_rows / sample.len() as f64;
        let effective_rows = row_weight * training.rows() as f64;

        let log_likelihood = |trust| {
            let term = |(place, &ratio)| f64::from(sampled.weight(place)) * log_gain(ratio, trust);
            row_weight * ratios.iter().enumerate().map(term).sum::<f64>()
        };
        let posterior = Vec::from_iter(
            log_prior_of_trust(effective_rows)
                .map(|(trust, log)| (trust, log + log_likelihood(trust))),
        );
        let log_total = log_sum_exp(posterior.iter().map(|&(_, log)| log));
        let mean = posterior
            .iter()
            .map(|(trust, log)| trust * (log - log_total).exp())
            .sum::<f64>();
        let most = 1.0 / (1.0 + DOUBT_OF_FEW_ROWS / effective_rows.powi(2));
        let trust = mean.min(most.max(UNTESTED_TRUST));

        let is_needed = effective_rows < MANY_ROWS || trust < FULL_TRUST;
        is_needed.then(|| Self {
            trust,
            prior: smoothed_frequencies(training, effective_rows),
        })
    }

    pub(crate) fn apply(
        &self,
        predicted: &LogProbabilities,
    ) -> Result<LogProbabilities, ip_prob::Error> {
        let mut scores = predicted.view().to_owned();
        for row in scores.outer_iter_mut() {
            Zip::from(row)
                .and(&self.prior[..])
                .for_each(|score, prior| {
                    *score = (self.trust * score.exp() + (1.0 - self.trust) * prior).ln();
                });
        }
        LogProbabilities::from_scores(scores)
    }

    /// Whether it could have been fitted for so many classes.
    pub(crate) fn is_sound(&self, classes: usize) -> bool {
        (0.0..1.0).contains(&self.trust)
            && self.prior.len() == classes
            && self.prior.iter().all(|&share| share > 0.0 && share <= 1.0)
    }
}

/// How much more probable a blend makes a row's class than the prior does, given the model's ratio.
fn log_gain(ratio: f64, trust: f64) -> f64 {
    (trust * ratio + (1.0 - trust)).ln()
}

/// Values of the trust with their log-weights: 0, 1, and a uniform density between, on a grid that is
/// finest near 1.
fn log_prior_of_trust(effective_rows: f64) -> impl Iterator<Item = (f64, f64)> {
    let step = 1.0 / GRID_POINTS as f64;
    let between = (0..GRID_POINTS).map(move |point| {
        let root = (point as f64 + 0.5) * step;
        (1.0 - root * root, (2.0 * root * step).ln())
    });
    between.chain([
        (0.0, LOG_ODDS_OF_USELESS),
        (1.0, (effective_rows / ROWS_FOR_EVEN_ODDS).ln()),
    ])
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;

    use super::*;

    /// The trust in a model that gives 0.99 to one of two classes, and is wrong once in `period` rows.
    fn trust(rows: usize, period: usize, copies: usize) -> Option<f64> {
        let all = || (0..rows * copies).map(|row| row / copies);
        let truth = Labels::new(all().map(|row| (row % 2) as u32).collect(), 2).unwrap();
        let scores = Array2::from_shape_fn((truth.rows(), 2), |(row, class)| {
            let is_right = (row / copies) % period != period - 1;
            if (class == truth.indices()[row] as usize) == is_right {
                0.99f64.ln()
            } else {
                0.01f64.ln()
            }
        });
        let predicted = LogProbabilities::from_scores(scores).unwrap();
        let groups = Vec::from_iter(all().map(|row| row as u32));
        PriorBlend::fit(&truth, &predicted, &truth, &groups).map(|blend| blend.trust)
    }

    #[test]
    fn the_trust_makes_an_overconfident_model_calibrated() {
        // It is right 80% of the time, and 0.5 + 0.49 * trust is 0.8 at this trust.
        assert!((trust(2000, 5, 1).unwrap() - 0.3 / 0.49).abs() < 0.01);
        assert!(trust(200, 2, 1).unwrap() < 0.02);
        assert_eq!(trust(2000, 100, 1), None);
    }

    #[test]
    fn copies_earn_no_trust() {
        let once = trust(24, 4, 1).unwrap();
        let copied = trust(24, 4, 10).unwrap();
        assert!((once - copied).abs() < 0.03, "{once} and {copied}");
    }
}

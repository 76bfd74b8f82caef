//! The Risk Profile (Eq. 7 of the coupled paper) and its proper counterpart.

use coupled::algebra::ln_from_log;
use coupled::information::log_weighted_mean;
use ip_prob::InvalidSetting;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::resampling::Resampler;
use crate::{Error, Outcomes};

/// The kappa of the arithmetic mean, which rewards confidence.
pub const DECISIVENESS: f64 = 1.0;
/// The kappa of the geometric mean, the only proper point.
pub const PROBABILITY_ACCURACY: f64 = 0.0;
/// The kappa that dwells on the worst mistakes.
pub const ROBUSTNESS: f64 = -2.0 / 3.0;

/// How rows are resampled for an interval.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Bootstrap {
    /// The number of resamples.
    pub resamples: usize,
    /// The share of the resamples that the interval holds.
    pub level: f64,
    /// The seed of the resamples.
    pub seed: u64,
}

impl Default for Bootstrap {
    fn default() -> Self {
        Self {
            resamples: 1000,
            level: 0.95,
            seed: 0,
        }
    }
}

/// A point of the Risk Profile, with its percentile interval.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Interval {
    /// The risk bias.
    pub kappa: f64,
    /// The Risk Profile at that kappa.
    pub value: f64,
    /// The interval's lower end.
    pub low: f64,
    /// The interval's upper end.
    pub high: f64,
}

impl Outcomes<'_> {
    /// The generalised mean of the true class's probability.
    pub fn risk_profile(&self, kappa: f64) -> f64 {
        log_weighted_mean(self.weighted_logs(), kappa).exp()
    }

    /// [`Self::risk_profile`] with a bootstrap interval. Below 0 a few rows decide the profile, and
    /// no resample can show mistakes worse than those seen. Over 10,000 rows are resampled in that
    /// many random bundles.
    ///
    /// # Errors
    /// If a setting is impossible.
    pub fn risk_interval(&self, kappa: f64, bootstrap: Bootstrap) -> Result<Interval, Error> {
        InvalidSetting::check_range("resamples", bootstrap.resamples, 2, 10_000_000)?;
        InvalidSetting::check_range("level", bootstrap.level, 0.0, 1.0)?;
        let resampler = Resampler::new(self.weighted_logs(), kappa, bootstrap.seed);
        let resamples = (0..bootstrap.resamples).into_par_iter();
        let mut values: Vec<f64> = resamples
            .map(|resample| resampler.profile(resample))
            .collect();
        values.sort_by(f64::total_cmp);
        let tail = ((1.0 - bootstrap.level) / 2.0 * (values.len() - 1) as f64) as usize;
        Ok(Interval {
            kappa,
            value: self.risk_profile(kappa),
            low: values[tail],
            high: values[values.len() - 1 - tail],
        })
    }

    /// The mean squared distance from the true one-hot row. With two classes it is halved, as in
    /// scikit-learn, to run from 0 to 1.
    pub fn brier_score(&self) -> f64 {
        let summed = (0.0 - self.tsallis_score(1.0)).max(0.0);
        if self.predicted.classes() == 2 {
            summed / 2.0
        } else {
            summed
        }
    }

    /// The mean of `(1 + kappa) ln_k(p_true) - kappa sum(p ln_k(p))`, which is at most 0. For any
    /// kappa above -1 it is proper: true probabilities score best. At 0 it is minus the log loss,
    /// and at 1 minus the summed Brier score.
    pub fn tsallis_score(&self, kappa: f64) -> f64 {
        // Of the two equal forms, each is used where the other would multiply 0 by infinity.
        let term = |&log: &f64| {
            if kappa * log < 1.0 && log.is_finite() {
                log.exp() * (kappa * log).exp_m1()
            } else {
                ((1.0 + kappa) * log).exp() - log.exp()
            }
        };
        self.mean(|row| {
            let reward = (1.0 + kappa) * ln_from_log(self.log_true[row], kappa);
            let penalty: f64 = self.predicted.view().row(row).iter().map(term).sum();
            reward - penalty
        })
    }
}

//! Fusion with fitted weights, for two models of unequal merit.

use ip_prob::{Error as DataError, InvalidSetting, Labels, LogProbabilities, log_sum_exp};
use ndarray::{Array1, Array2, ArrayView1, ArrayViewMut1, Zip};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::algebra::log_combination;
use crate::bayes::{log_prior, normalise};

/// The most rows, and the most rows times classes, that the fit looks at.
const MOST_ROWS: usize = 4000;
const MOST_VALUES: usize = 100_000;

/// A weighted coupled product of two models' evidence.
///
/// As in [`fuse`](crate::bayes::fuse), the prior is divided out and applied once. In between, each
/// model's evidence is raised to its own power and normalised, the two are coupled with weights
/// that sum to 1, and the result is raised to a power. At kappa 0 a confident model can overrule
/// the other; at 1 they are averaged, and neither can.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Pooling {
    /// The power of each model's evidence.
    pub powers: [f64; 2],
    /// The first model's weight, from 0 to 1. The second has the rest.
    pub weight: f64,
    /// The coupling, from 0 to 1.
    pub kappa: f64,
    /// The power of the result.
    pub sharpness: f64,
}

/// For each setting in the search's own scale: where it starts, its range, and how far a few rows
/// may move it.
const SEARCH: [(f64, [f64; 2], f64); 5] = [
    (0.0, [-2.0, 1.5], 0.4),
    (0.0, [-2.0, 1.5], 0.4),
    (0.5, [0.0, 1.0], 0.3),
    (0.25, [0.0, 1.0], 0.3),
    (0.0, [-1.0, 1.5], 0.25),
];

impl Pooling {
    /// The first model's own probabilities.
    pub const FIRST: Self = Self {
        powers: [1.0; 2],
        weight: 1.0,
        kappa: 0.0,
        sharpness: 1.0,
    };

    fn at([first, second, weight, kappa, sharpness]: [f64; 5]) -> Self {
        Self {
            powers: [first.exp(), second.exp()],
            weight,
            kappa,
            sharpness: sharpness.exp(),
        }
    }

    /// The pooling under which the labels are most probable, held mildly toward an even one. The
    /// predictions must be of rows that neither model was trained on.
    ///
    /// # Errors
    /// If the shapes differ, or the prior is not above 0 for every class.
    pub fn fit(
        models: [&LogProbabilities; 2],
        prior: &[f64],
        labels: &Labels,
    ) -> Result<Self, Error> {
        let log_prior = Self::FIRST.check(models, prior)?;
        DataError::check_count("labels", models[0].rows(), labels.rows())?;
        DataError::check_count("classes", prior.len(), labels.classes())?;
        let stride = labels
            .rows()
            .div_ceil(MOST_ROWS.min(MOST_VALUES / prior.len()).max(200))
            .max(1);
        let rows = Vec::from_iter((0..labels.rows()).step_by(stride));
        let score = |place: [f64; 5]| {
            let log_true = |scores: &mut Array1<f64>, &row: &usize| {
                Self::at(place).score(
                    models.map(|model| model.view().index_axis_move(ndarray::Axis(0), row)),
                    &log_prior,
                    scores.view_mut(),
                );
                (scores[labels.indices()[row] as usize] - log_sum_exp(scores.iter().copied()))
                    .max(-100.0)
            };
            let terms: Vec<f64> = rows
                .par_iter()
                .map_init(|| Array1::zeros(prior.len()), log_true)
                .collect();
            let penalties = place
                .iter()
                .zip(SEARCH)
                .map(|(value, (start, _, reach))| 0.5 * ((value - start) / reach).powi(2));
            terms.iter().sum::<f64>() - penalties.sum::<f64>()
        };
        let mut place = SEARCH.map(|(start, ..)| start);
        let mut best = score(place);
        for step in [0.25, 0.25, 0.125, 0.125, 0.0625, 0.0625] {
            for (setting, direction) in
                (0..5).flat_map(|setting| [(setting, step), (setting, -step)])
            {
                loop {
                    let mut next = place;
                    let [least, most] = SEARCH[setting].1;
                    next[setting] = (place[setting] + direction).clamp(least, most);
                    match score(next) {
                        better if better > best + 1e-3 => (place, best) = (next, better),
                        _ => break,
                    }
                }
            }
        }
        Ok(Self::at(place))
    }

    /// The pooled probabilities. Both models' must include `prior`.
    ///
    /// # Errors
    /// If a setting is out of range, the shapes differ, the prior is not above 0 for every class,
    /// or at kappa 0 the two rule out every class between them.
    pub fn apply(
        &self,
        models: [&LogProbabilities; 2],
        prior: &[f64],
    ) -> Result<LogProbabilities, Error> {
        let log_prior = self.check(models, prior)?;
        let mut scores = Array2::zeros(models[0].view().dim());
        let [first, second] = models.map(LogProbabilities::view);
        let rows = Vec::from_iter(
            scores
                .outer_iter_mut()
                .zip(first.outer_iter().zip(second.outer_iter())),
        );
        rows.into_par_iter()
            .for_each(|(scores, (first, second))| self.score([first, second], &log_prior, scores));
        normalise(scores, self.kappa)
    }

    fn check(&self, models: [&LogProbabilities; 2], prior: &[f64]) -> Result<Array1<f64>, Error> {
        InvalidSetting::check_range("the first model's weight", self.weight, 0.0, 1.0)?;
        InvalidSetting::check_range("the pooling's kappa", self.kappa, 0.0, 1.0)?;
        self.powers
            .into_iter()
            .chain([self.sharpness])
            .try_for_each(|power| InvalidSetting::check_range("a power", power, 1e-3, 1e3))?;
        DataError::check_count("rows from each model", models[0].rows(), models[1].rows())?;
        DataError::check_count(
            "classes in each model",
            models[0].classes(),
            models[1].classes(),
        )?;
        log_prior(prior, models[0].classes(), self.kappa)
    }

    fn score(
        &self,
        models: [ArrayView1<f64>; 2],
        log_prior: &Array1<f64>,
        scores: ArrayViewMut1<f64>,
    ) {
        let evidence = |model: usize, log: f64, prior: f64| self.powers[model] * (log - prior);
        let totals = [0, 1].map(|model| {
            log_sum_exp(
                models[model]
                    .iter()
                    .zip(log_prior)
                    .map(|(&log, &prior)| evidence(model, log, prior)),
            )
        });
        Zip::from(scores)
            .and(models[0])
            .and(models[1])
            .and(log_prior)
            .for_each(|score, &first, &second, &prior| {
                let terms = [
                    (self.weight, evidence(0, first, prior) - totals[0]),
                    (1.0 - self.weight, evidence(1, second, prior) - totals[1]),
                ];
                *score =
                    prior + self.sharpness * log_combination(terms.into_iter(), 1.0, self.kappa);
            });
    }
}

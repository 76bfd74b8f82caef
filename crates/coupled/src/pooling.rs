//! Fusion with fitted weights, for any number of models of unequal merit.

use ip_prob::{Error as DataError, InvalidSetting, Labels, LogProbabilities, log_sum_exp};
use ndarray::{Array1, Array2, ArrayViewMut1, aview_mut1};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::algebra::log_combination;
use crate::bayes::{log_prior, normalise};
use crate::contenders::{self, Contender};

/// The most rows, and the most rows times classes, that a fit looks at.
const MOST_ROWS: usize = 4000;
const MOST_VALUES: usize = 100_000;
const LEAST_ROWS: usize = 200;

/// One hopeless row costs at most this many nats.
const MOST_LOSS: f64 = 100.0;

/// The step sizes of the coordinate search, and the least gain in nats for which it takes a step.
const STEPS: [f64; 6] = [0.25, 0.25, 0.125, 0.125, 0.0625, 0.0625];
const LEAST_GAIN: f64 = 1e-3;

/// A pooling that was fitted before is this many times as hard to move as an even one.
const FIRMNESS_OF_A_FIT: f64 = 3.0;

/// A weighted coupled product of several models' evidence.
///
/// As in [`fuse`](crate::bayes::fuse), the prior is divided out and applied once. In between, each
/// model's evidence is raised to its own power and normalised, the results are coupled with weights
/// that sum to 1, and that is raised to a power. At kappa 0 a confident model can overrule the
/// others; at 1 they are averaged, and none can.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Pooling {
    /// The power of each model's evidence.
    pub powers: Vec<f64>,
    /// The weight of each model, from 0 to 1.
    pub weights: Vec<f64>,
    /// The coupling, from 0 to 1.
    pub kappa: f64,
    /// The power of the result.
    pub sharpness: f64,
}

/// One number that the search changes.
struct Coordinate {
    start: f64,
    range: [f64; 2],
    /// The standard deviation of its prior around the start.
    deviation: f64,
}

impl Pooling {
    /// Equal weights for so many models, and a mild coupling.
    pub fn even(models: usize) -> Self {
        Self {
            powers: vec![1.0; models],
            weights: vec![1.0 / models as f64; models],
            kappa: 0.25,
            sharpness: 1.0,
        }
    }

    /// The pooling under which the labels are most probable, held mildly toward an even one. The
    /// predictions must be of rows that no model was trained on.
    ///
    /// # Errors
    /// If there is no model, the shapes differ, or the prior is not above 0 for every class.
    pub fn fit(
        models: &[&LogProbabilities],
        prior: &[f64],
        labels: &Labels,
    ) -> Result<Self, Error> {
        Self::even(models.len()).search(models, prior, labels, 1.0)
    }

    /// [`Pooling::fit`] on further rows, held firmly toward this pooling.
    ///
    /// # Errors
    /// As [`Pooling::fit`].
    pub fn refit(
        &self,
        models: &[&LogProbabilities],
        prior: &[f64],
        labels: &Labels,
    ) -> Result<Self, Error> {
        self.search(models, prior, labels, FIRMNESS_OF_A_FIT)
    }

    /// The pooled probabilities. Every model's must include `prior`.
    ///
    /// # Errors
    /// If a setting is out of range, the shapes differ, the prior is not above 0 for every class,
    /// or at kappa 0 the models rule out every class between them.
    pub fn apply(
        &self,
        models: &[&LogProbabilities],
        prior: &[f64],
    ) -> Result<LogProbabilities, Error> {
        let log_prior = self.check(models, prior)?;
        let mut scores = Array2::zeros(models[0].view().dim());
        let classes = contenders::every_class(prior.len());
        let rows = Vec::from_iter(scores.outer_iter_mut());
        rows.into_par_iter()
            .enumerate()
            .for_each_init(Vec::new, |totals, (row, scores)| {
                self.score(models, row, &classes, &log_prior, totals, scores);
            });
        normalise(scores, self.kappa)
    }

    fn search(
        &self,
        models: &[&LogProbabilities],
        prior: &[f64],
        labels: &Labels,
        firmness: f64,
    ) -> Result<Self, Error> {
        let log_prior = self.check(models, prior)?;
        DataError::check_count("labels", models[0].rows(), labels.rows())?;
        DataError::check_count("classes", prior.len(), labels.classes())?;
        let most_rows = (MOST_VALUES / prior.len()).clamp(LEAST_ROWS, MOST_ROWS);
        let rows =
            Vec::from_iter((0..labels.rows()).step_by(labels.rows().div_ceil(most_rows).max(1)));
        // Against the prior, the sample counts as its effective number of rows.
        let sample = labels.select(&rows);
        let rows_per_weight = sample.effective_rows() / sample.total_weight();
        let truth = |row: usize| labels.indices()[row] as usize;
        let with_contenders = |&row: &usize| (row, contenders::of_row(models, row, truth(row)));
        let rows: Vec<_> = rows.par_iter().map(with_contenders).collect();
        let coordinates = self.coordinates();
        let log_posterior = |point: &[f64]| {
            let pooling = Self::at(point, models.len());
            let buffers = || (Vec::new(), Vec::new());
            let log_true =
                |(totals, scores): &mut (Vec<f64>, Vec<f64>),
                 (row, contenders): &(usize, Vec<Contender>)| {
                    let row = *row;
                    scores.resize(contenders.len(), 0.0);
                    pooling.score(
                        models,
                        row,
                        contenders,
                        &log_prior,
                        totals,
                        aview_mut1(scores),
                    );
                    let place = contenders.iter().position(|one| one.class == truth(row));
                    let log_true = scores[place.expect("the true class contends")]
                        - log_sum_exp(scores.iter().copied());
                    rows_per_weight * f64::from(labels.weight(row)) * log_true.max(-MOST_LOSS)
                };
            let terms: Vec<f64> = rows.par_iter().map_init(buffers, log_true).collect();
            let penalty = |(value, coordinate): (&f64, &Coordinate)| {
                0.5 * (firmness * (value - coordinate.start) / coordinate.deviation).powi(2)
            };
            terms.iter().sum::<f64>() - point.iter().zip(&coordinates).map(penalty).sum::<f64>()
        };
        Ok(Self::at(&climb(&coordinates, log_posterior), models.len()))
    }

    /// The logarithm of each power; each weight but the last, as a share of what the earlier ones
    /// leave; kappa; and the logarithm of the sharpness.
    fn coordinates(&self) -> Vec<Coordinate> {
        let coordinate = |start, range, deviation| Coordinate {
            start,
            range,
            deviation,
        };
        let mut coordinates = Vec::from_iter(
            self.powers
                .iter()
                .map(|power| coordinate(power.ln(), [-2.0, 1.5], 0.4)),
        );
        let mut left = 1.0;
        for weight in &self.weights[..self.weights.len() - 1] {
            let share = if left > 0.0 {
                f64::min(weight / left, 1.0)
            } else {
                0.0
            };
            coordinates.push(coordinate(share, [0.0, 1.0], 0.3));
            left -= weight;
        }
        coordinates.push(coordinate(self.kappa, [0.0, 1.0], 0.3));
        coordinates.push(coordinate(self.sharpness.ln(), [-1.0, 1.5], 0.25));
        coordinates
    }

    /// The inverse of [`Pooling::coordinates`].
    fn at(point: &[f64], models: usize) -> Self {
        let (log_powers, rest) = point.split_at(models);
        let (shares, rest) = rest.split_at(models - 1);
        let mut weights = Vec::new();
        let mut left = 1.0;
        for share in shares {
            weights.push(share * left);
            left -= share * left;
        }
        weights.push(left);
        Self {
            powers: log_powers.iter().map(|log| log.exp()).collect(),
            weights,
            kappa: rest[0],
            sharpness: rest[1].exp(),
        }
    }

    fn check(&self, models: &[&LogProbabilities], prior: &[f64]) -> Result<Array1<f64>, Error> {
        InvalidSetting::check(!models.is_empty(), "the number of models", "at least 1", 0)?;
        DataError::check_count("powers", models.len(), self.powers.len())?;
        DataError::check_count("weights", models.len(), self.weights.len())?;
        for &weight in &self.weights {
            InvalidSetting::check_range("a model's weight", weight, 0.0, 1.0)?;
        }
        InvalidSetting::check_range("the pooling's kappa", self.kappa, 0.0, 1.0)?;
        for &power in self.powers.iter().chain([&self.sharpness]) {
            InvalidSetting::check_range("a power", power, 1e-3, 1e3)?;
        }
        for model in models {
            DataError::check_count("rows from each model", models[0].rows(), model.rows())?;
            DataError::check_count(
                "classes in each model",
                models[0].classes(),
                model.classes(),
            )?;
        }
        log_prior(prior, models[0].classes(), self.kappa)
    }

    /// Writes one row's score for each contender, with all that it stands for. `totals` is a buffer.
    fn score(
        &self,
        models: &[&LogProbabilities],
        row: usize,
        contenders: &[Contender],
        log_prior: &Array1<f64>,
        totals: &mut Vec<f64>,
        mut scores: ArrayViewMut1<f64>,
    ) {
        let evidence = |model: usize, class: usize| {
            self.powers[model] * (models[model].view()[[row, class]] - log_prior[class])
        };
        let total = |model: usize| {
            log_sum_exp(
                contenders
                    .iter()
                    .map(|one| one.log_count + evidence(model, one.class)),
            )
        };
        totals.clear();
        totals.extend((0..models.len()).map(total));
        for (&Contender { class, log_count }, score) in contenders.iter().zip(&mut scores) {
            let terms = (0..models.len())
                .map(|model| (self.weights[model], evidence(model, class) - totals[model]));
            let pooled = self.sharpness * log_combination(terms, 1.0, self.kappa);
            *score = log_count + log_prior[class] + pooled;
        }
    }
}

/// Moves one coordinate at a time, for as long as that raises `objective`.
fn climb(coordinates: &[Coordinate], objective: impl Fn(&[f64]) -> f64) -> Vec<f64> {
    let mut point = Vec::from_iter(coordinates.iter().map(|coordinate| coordinate.start));
    let mut best = objective(&point);
    for step in STEPS {
        for (
            index,
            Coordinate {
                range: [least, most],
                ..
            },
        ) in coordinates.iter().enumerate()
        {
            let start = point[index];
            for direction in [step, -step] {
                if point[index] != start {
                    break;
                }
                loop {
                    let mut next = point.clone();
                    next[index] = (point[index] + direction).clamp(*least, *most);
                    let value = objective(&next);
                    if value.is_nan() || value <= best + LEAST_GAIN {
                        break;
                    }
                    point = next;
                    best = value;
                }
            }
        }
    }
    point
}

use ip_prob::{
    Classifier, Error as DataError, Inputs, InvalidSetting, LogProbabilities, Predictions,
    log_sum_exp,
};
use ndarray::{Array1, Array2, Array3, ArrayView1, Axis, Zip};
use rayon::prelude::*;

use super::distances::{self, Distance};
use super::estimate::Estimate;
use super::{BLOCK_ROWS, Categorical, Parameters, Rule, Statistics, read_rows};
use crate::algebra::log_exp;
use crate::{Error, bayes};

/// Standardised values are clamped to this size, so that their squares stay finite.
const FARTHEST: f64 = 1e100;

/// The classes' covariances, in standardised columns.
#[derive(Debug, Clone, PartialEq)]
pub enum Spread {
    /// Independent columns.
    Diagonal {
        /// One row a class.
        variances: Array2<f64>,
    },
    /// One entry a class, or a single one that all share.
    Full {
        /// Matrices `W` for which `W W'` is the inverse covariance.
        whitening: Array3<f64>,
        /// Half of each covariance's log-determinant.
        log_volumes: Array1<f64>,
    },
}

/// All the numbers of a [`Model`]. A column is standardised as `(value - centre) * inverse_scale`.
#[derive(Debug, Clone, PartialEq)]
pub struct Parts {
    /// The settings, given or chosen.
    pub parameters: Parameters,
    /// The natural logarithm of each class's prior.
    pub log_priors: Array1<f64>,
    /// Each column's mean.
    pub centres: Array1<f64>,
    /// One over each column's pooled standard deviation, or 0 for a constant column.
    pub inverse_scales: Array1<f64>,
    /// The standardised means, one row a class.
    pub means: Array2<f64>,
    /// The covariances.
    pub spread: Spread,
    /// The columns of categories. They count as constant in the fields above.
    pub categories: Vec<Categorical>,
}

/// A fitted classifier. Its novelty is minus the logarithm of the sum of the class scores.
#[derive(Debug, Clone, PartialEq)]
pub struct Model {
    parts: Parts,
    /// For a diagonal model: one over each variance, and each class's log-volume.
    precisions: Array2<f64>,
    log_volumes: Array1<f64>,
}

/// What some rows say about each class, before kappa is applied.
pub(super) enum Evidence {
    /// One row an input. The log-volumes are relative to the row's smallest, plus the categories' energies.
    Distances(Array2<Distance>),
    /// For each input, one row of normalised log-likelihoods an observed column.
    Likelihoods(Vec<Array2<f64>>),
}

impl Evidence {
    pub fn log_scores(&self, log_priors: &Array1<f64>, rule: Rule, kappa: f64) -> Array2<f64> {
        let divisor = if rule == Rule::Field {
            2.0 + kappa
        } else {
            2.0
        };
        let mut scores = match self {
            Self::Distances(distances) => {
                distances.mapv(|far| log_exp(-(far.squared / divisor + far.log_volume), kappa))
            }
            Self::Likelihoods(rows) => {
                let scores = Array1::from_iter(
                    rows.iter()
                        .flat_map(|row| bayes::log_evidence(row.view(), kappa)),
                );
                scores
                    .into_shape_with_order((rows.len(), log_priors.len()))
                    .expect("one score a class")
            }
        };
        scores += log_priors;
        scores
    }
}

impl Model {
    /// A diagonal model from merged statistics. [`Config::search`](super::Config::search) on a
    /// sample gives the parameters.
    ///
    /// # Errors
    /// If the parameters are impossible or ask for full covariances, or there were no rows.
    pub fn from_statistics(statistics: &Statistics, parameters: Parameters) -> Result<Self, Error> {
        InvalidSetting::check(
            !parameters.full,
            "covariance",
            "diagonal in a model fitted in chunks",
            "full",
        )?;
        parameters.check()?;
        Estimate::new(statistics, None)?.model(parameters)
    }

    /// A model from its numbers.
    ///
    /// # Errors
    /// If their shapes do not agree, or the parameters are impossible.
    pub fn from_parts(parts: Parts) -> Result<Self, Error> {
        parts.parameters.check()?;
        let (classes, width) = parts.means.dim();
        let (fits, precisions) = match &parts.spread {
            Spread::Diagonal { variances } => (
                !parts.parameters.full && variances.dim() == (classes, width),
                variances.recip(),
            ),
            Spread::Full {
                whitening,
                log_volumes,
            } => {
                let count = log_volumes.len();
                (
                    parts.parameters.full
                        && [1, classes].contains(&count)
                        && whitening.dim() == (count, width, width),
                    Array2::zeros((0, 0)),
                )
            }
        };
        let suits = |one: &Categorical| {
            one.column < width && one.energies.nrows() == classes && one.energies.ncols() > 0
        };
        let fits = fits
            && parts.categories.iter().all(suits)
            && parts.log_priors.len() == classes
            && parts.centres.len() == width
            && parts.inverse_scales.len() == width;
        InvalidSetting::check(
            fits && classes > 0,
            "the parts of a model",
            "of matching shapes",
            "mismatched",
        )?;
        let log_volumes = precisions.ln().sum_axis(Axis(1)) * -0.5;
        let means = parts.means.as_standard_layout().into_owned();
        Ok(Self {
            parts: Parts { means, ..parts },
            precisions: precisions.as_standard_layout().into_owned(),
            log_volumes,
        })
    }

    /// Its numbers, and the parameters that were given or chosen.
    pub fn parts(&self) -> &Parts {
        &self.parts
    }

    /// The same model with another coupling.
    ///
    /// # Errors
    /// If kappa is impossible under its rule.
    pub fn with_kappa(mut self, kappa: f64) -> Result<Self, Error> {
        self.parts.parameters.kappa = kappa;
        self.parts.parameters.check()?;
        Ok(self)
    }

    /// At most [`BLOCK_ROWS`] rows in standardised columns, and their categories.
    pub(super) fn standardised(
        &self,
        inputs: &dyn Inputs,
        rows: &[usize],
    ) -> Result<(Array2<f64>, Array2<f64>), Error> {
        let Parts {
            centres,
            inverse_scales,
            means,
            categories,
            ..
        } = &self.parts;
        // Always a whole block: a product's rounding depends on its shape, and a row's must not.
        let mut block = Array2::zeros((BLOCK_ROWS, means.ncols()));
        read_rows(inputs, rows, &mut block)?;
        let categories = Array2::from_shape_fn((rows.len(), categories.len()), |(row, place)| {
            block[[row, categories[place].column]]
        });
        Zip::from(&mut block)
            .and_broadcast(centres)
            .and_broadcast(inverse_scales)
            .for_each(|value, centre, &inverse_scale| {
                *value = if inverse_scale == 0.0 {
                    0.0
                } else {
                    ((*value - centre) * inverse_scale).clamp(-FARTHEST, FARTHEST)
                };
            });
        Ok((block, categories))
    }

    /// Each class's energy from each of a row's categories that is not missing.
    fn category_energies<'a>(
        &'a self,
        values: ArrayView1<'a, f64>,
    ) -> impl Iterator<Item = ArrayView1<'a, f64>> {
        self.parts
            .categories
            .iter()
            .zip(values)
            .filter_map(|(categorical, &value)| categorical.energies_of(value))
    }

    /// The evidence of at most [`BLOCK_ROWS`] rows.
    pub(super) fn evidence(&self, inputs: &dyn Inputs, rows: &[usize]) -> Result<Evidence, Error> {
        let Parts {
            means, log_priors, ..
        } = &self.parts;
        let (block, categories) = self.standardised(inputs, rows)?;
        if self.parts.parameters.rule == Rule::Bayes {
            return Ok(Evidence::Likelihoods(
                block
                    .outer_iter()
                    .zip(categories.outer_iter())
                    .map(|(row, categories)| self.likelihoods(row, categories))
                    .collect(),
            ));
        }

        let missing = &distances::missing_columns(block.view())[..rows.len()];
        let mut all = Array2::default((rows.len(), means.nrows()));
        for (class, means) in means.outer_iter().enumerate() {
            all.column_mut(class)
                .assign(&Array1::from(match &self.parts.spread {
                    Spread::Diagonal { .. } => {
                        let [means, precisions] = [means, self.precisions.row(class)]
                            .map(|row| row.to_slice().expect("standard layout"));
                        distances::diagonal(
                            block.view(),
                            missing,
                            means,
                            precisions,
                            self.log_volumes[class],
                        )
                    }
                    Spread::Full {
                        whitening,
                        log_volumes,
                    } => {
                        let index = class % log_volumes.len();
                        distances::full(
                            block.view(),
                            missing,
                            means,
                            whitening.index_axis(Axis(0), index),
                            log_volumes[index],
                        )?
                    }
                }));
        }
        for (mut row, categories) in all.outer_iter_mut().zip(categories.outer_iter()) {
            let possible = row
                .iter()
                .zip(log_priors)
                .filter(|(_, prior)| prior.is_finite());
            let least = possible
                .map(|(far, _): (&Distance, _)| far.log_volume)
                .fold(f64::INFINITY, f64::min);
            row.iter_mut()
                .for_each(|far| far.log_volume = (far.log_volume - least).max(0.0));
            for energies in self.category_energies(categories) {
                row.zip_mut_with(&energies, |far, energy| far.log_volume += energy);
            }
        }
        Ok(Evidence::Distances(all))
    }

    fn likelihoods(&self, row: ArrayView1<f64>, categories: ArrayView1<f64>) -> Array2<f64> {
        let columns =
            Vec::from_iter((0..row.len()).filter(|&column| {
                !row[column].is_nan() && self.parts.inverse_scales[column] != 0.0
            }));
        let mut sources = Array2::from_shape_fn(
            (columns.len(), self.parts.means.nrows()),
            |(source, class)| {
                let place = [class, columns[source]];
                let value = row[columns[source]];
                0.5 * (self.precisions[place].ln()
                    - (value - self.parts.means[place]).powi(2) * self.precisions[place])
            },
        );
        for energies in self.category_energies(categories) {
            sources.push_row((-&energies).view()).expect("one a class");
        }
        bayes::normalise_sources(&mut sources);
        sources
    }
}

impl Classifier for Model {
    type Error = Error;

    fn predict(&self, inputs: &dyn Inputs) -> Result<Predictions, Error> {
        DataError::check_count("input columns", self.parts.means.ncols(), inputs.width())?;
        let Parameters { rule, kappa, .. } = self.parts.parameters;
        let rows = Vec::from_iter(0..inputs.row_count());
        let predict = |rows: &[usize]| {
            let scores =
                self.evidence(inputs, rows)?
                    .log_scores(&self.parts.log_priors, rule, kappa);
            let novelty = scores
                .outer_iter()
                .map(|row| -log_sum_exp(row.iter().copied()))
                .collect();
            Ok(Predictions {
                log_probabilities: LogProbabilities::from_scores(scores)?,
                novelty,
            })
        };
        let parts: Vec<Result<_, Error>> = rows.par_chunks(BLOCK_ROWS).map(predict).collect();
        Ok(Predictions::concatenate(
            self.parts.means.nrows(),
            parts.into_iter().collect::<Result<_, _>>()?,
        ))
    }
}

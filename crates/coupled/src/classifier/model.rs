use ip_prob::{
    Classifier, Error as DataError, Inputs, InvalidSetting, LogProbabilities, Predictions,
    log_sum_exp,
};
use ndarray::{Array1, Array2, Array3, ArrayView1, ArrayView2, Axis, Zip, s};
use rayon::prelude::*;

use super::block::{BLOCK_ROWS, read_rows};
use super::distances::{self, Distance};
use super::{Categorical, Parameters, Rule};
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

impl Parts {
    fn shapes_agree(&self) -> bool {
        let (classes, width) = self.means.dim();
        let spread_agrees = match &self.spread {
            Spread::Diagonal { variances } => {
                !self.parameters.full && variances.dim() == (classes, width)
            }
            Spread::Full {
                whitening,
                log_volumes,
            } => {
                let count = log_volumes.len();
                self.parameters.full
                    && [1, classes].contains(&count)
                    && whitening.dim() == (count, width, width)
            }
        };
        let category_agrees = |one: &Categorical| {
            one.column < width && one.energies.nrows() == classes && one.energies.ncols() > 0
        };
        classes > 0
            && spread_agrees
            && self.categories.iter().all(category_agrees)
            && self.log_priors.len() == classes
            && self.centres.len() == width
            && self.inverse_scales.len() == width
    }
}

/// A fitted classifier. Its novelty is minus the logarithm of the sum of the class scores.
#[derive(Debug, Clone, PartialEq)]
pub struct Model {
    parts: Parts,
    /// One over each variance. Empty in a full model.
    precisions: Array2<f64>,
    /// Half the log-determinant of each class's covariance. Empty in a full model.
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
    /// A model from its numbers.
    ///
    /// # Errors
    /// If their shapes do not agree, or the parameters are impossible.
    pub fn from_parts(parts: Parts) -> Result<Self, Error> {
        parts.parameters.check()?;
        InvalidSetting::check(
            parts.shapes_agree(),
            "the parts of a model",
            "of matching shapes",
            "mismatched",
        )?;
        let precisions = match &parts.spread {
            Spread::Diagonal { variances } => variances.recip(),
            Spread::Full { .. } => Array2::zeros((0, 0)),
        };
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
        Zip::from(block.slice_mut(s![..rows.len(), ..]))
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

    /// How far each row of a standardised block lies from one class.
    fn distances_from(
        &self,
        class: usize,
        block: ArrayView2<f64>,
        missing: &[Vec<usize>],
    ) -> Result<Vec<Distance>, Error> {
        let means = self.parts.means.row(class);
        match &self.parts.spread {
            Spread::Diagonal { .. } => {
                let means = means.to_slice().expect("standard layout");
                let precisions = self.precisions.row(class);
                let precisions = precisions.to_slice().expect("standard layout");
                let log_volume = self.log_volumes[class];
                Ok(distances::diagonal(
                    block, missing, means, precisions, log_volume,
                ))
            }
            Spread::Full {
                whitening,
                log_volumes,
            } => {
                let index = class % log_volumes.len();
                let whitening = whitening.index_axis(Axis(0), index);
                distances::full(block, missing, means, whitening, log_volumes[index])
            }
        }
    }

    /// The evidence of at most [`BLOCK_ROWS`] rows.
    pub(super) fn evidence(&self, inputs: &dyn Inputs, rows: &[usize]) -> Result<Evidence, Error> {
        let (block, categories) = self.standardised(inputs, rows)?;
        if self.parts.parameters.rule == Rule::Bayes {
            let likelihoods = block
                .outer_iter()
                .zip(categories.outer_iter())
                .map(|(row, categories)| self.likelihoods(row, categories));
            return Ok(Evidence::Likelihoods(likelihoods.collect()));
        }

        let missing = &distances::missing_columns(block.slice(s![..rows.len(), ..]));
        let classes = self.parts.means.nrows();
        let mut all = Array2::default((rows.len(), classes));
        for class in 0..classes {
            let distances = self.distances_from(class, block.view(), missing)?;
            all.column_mut(class).assign(&Array1::from(distances));
        }
        for (mut row, categories) in all.outer_iter_mut().zip(categories.outer_iter()) {
            let possible = row
                .iter()
                .zip(&self.parts.log_priors)
                .filter(|(_, prior)| prior.is_finite());
            let least = possible
                .map(|(far, _): (&Distance, _)| far.log_volume)
                .fold(f64::INFINITY, f64::min);
            row.map_inplace(|far| far.log_volume = (far.log_volume - least).max(0.0));
            for energies in self.category_energies(categories) {
                row.zip_mut_with(&energies, |far, energy| far.log_volume += energy);
            }
        }
        Ok(Evidence::Distances(all))
    }

    fn likelihoods(&self, row: ArrayView1<f64>, categories: ArrayView1<f64>) -> Array2<f64> {
        let is_informative =
            |&column: &usize| !row[column].is_nan() && self.parts.inverse_scales[column] != 0.0;
        let columns = Vec::from_iter((0..row.len()).filter(is_informative));
        let shape = (columns.len(), self.parts.means.nrows());
        let mut sources = Array2::from_shape_fn(shape, |(source, class)| {
            let column = columns[source];
            let precision = self.precisions[[class, column]];
            let offset = row[column] - self.parts.means[[class, column]];
            0.5 * (precision.ln() - offset.powi(2) * precision)
        });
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
            let evidence = self.evidence(inputs, rows)?;
            let scores = evidence.log_scores(&self.parts.log_priors, rule, kappa);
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
        // Collected in order first, so that the error is that of the earliest row.
        let parts = parts.into_iter().collect::<Result<_, _>>()?;
        Ok(Predictions::concatenate(self.parts.means.nrows(), parts))
    }
}

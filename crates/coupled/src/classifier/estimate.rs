//! From statistics to a model. Columns are measured in pooled standard deviations, which is why
//! nothing depends on their units.

use ip_prob::{Inputs, Labels};
use ndarray::{Array1, Array2, Array3, ArrayView1, Zip, s};
use rayon::prelude::*;

use super::block::read_rows;
use super::statistics::{Moments, rows_by_class, weigh};
use super::{Categorical, Model, Parameters, Parts, Spread, Statistics};
use crate::Error;
use crate::linear::{Whitening, product};

/// Within the classes, a column counts as having at least this much of its total variance.
const LEAST_POOLED_SHARE: f64 = 1e-6;

/// Rows in one product of a scatter matrix.
const SCATTER_ROWS: usize = 256;

/// With less shrinkage than this, a covariance may be singular.
const LEAST_REGULARISING_SHRINKAGE: f64 = 1e-9;

/// Full covariances of the standardised columns.
struct Covariances {
    by_class: Vec<Array2<f64>>,
    pooled: Array2<f64>,
}

/// What every choice of [`Parameters`] starts from.
pub(super) struct Estimate {
    class_weights: Vec<f64>,
    centres: Array1<f64>,
    inverse_scales: Array1<f64>,
    means: Array2<f64>,
    /// Each class's variances. The pooled variance counts as one more row, which matters to rare
    /// classes.
    variances: Array2<f64>,
    categories: Vec<Categorical>,
    /// Present if the model is to be full.
    covariances: Option<Covariances>,
}

impl Estimate {
    /// For a full model, `rows` are the data and the rows behind the statistics.
    pub fn new(
        statistics: &Statistics,
        rows: Option<(&dyn Inputs, &Labels, &[usize])>,
    ) -> Result<Self, Error> {
        if statistics.class_rows.iter().all(|&rows| rows == 0) {
            return Err(Error::NoRows);
        }
        let moments = &statistics.moments;
        let width = statistics.moments.ncols();
        let mut estimate = Self {
            class_weights: statistics.class_weights.clone(),
            centres: Array1::zeros(width),
            inverse_scales: Array1::zeros(width),
            means: Array2::zeros(moments.dim()),
            variances: Array2::ones(moments.dim()),
            categories: statistics
                .categories
                .iter()
                .map(|counts| counts.smoothed())
                .collect(),
            covariances: None,
        };
        for (column, classes) in moments.columns().into_iter().enumerate() {
            let is_categorical = statistics
                .categories
                .binary_search_by_key(&column, |counts| counts.column)
                .is_ok();
            if is_categorical {
                continue;
            }
            let total = classes.fold(Moments::default(), |total, &class| total.merged(class));
            if !total.squares.is_finite() {
                return Err(Error::Overflow { column: column + 1 });
            }
            let pooled = pooled_variance(classes, total);
            if !pooled.is_normal() {
                continue;
            }
            estimate.centres[column] = total.mean;
            estimate.inverse_scales[column] = pooled.sqrt().recip();
            for (index, class) in classes.iter().enumerate() {
                if class.count == 0.0 {
                    continue;
                }
                estimate.means[[index, column]] = (class.mean - total.mean) / pooled.sqrt();
                estimate.variances[[index, column]] =
                    (class.squares / pooled + class.unit()) / class.count;
            }
        }
        if let Some((inputs, labels, rows)) = rows {
            let groups = rows_by_class(labels, rows);
            estimate.covariances = Some(estimate.covariances(inputs, labels, &groups)?);
        }
        Ok(estimate)
    }

    /// A missing value counts as its class's mean. The diagonals are then set to the variances of
    /// the observed values, which only raises them.
    fn covariances(
        &self,
        inputs: &dyn Inputs,
        labels: &Labels,
        groups: &[Vec<usize>],
    ) -> Result<Covariances, Error> {
        let width = inputs.width();
        let scatter = |(class, rows): (usize, &Vec<usize>)| {
            let mut scatter = Array2::zeros((width, width));
            let mut block = Array2::zeros((SCATTER_ROWS.min(rows.len()), width));
            for rows in rows.chunks(SCATTER_ROWS) {
                read_rows(inputs, rows, &mut block)?;
                let mut block = block.slice_mut(s![..rows.len(), ..]);
                let columns = Zip::from(&mut block)
                    .and_broadcast(&self.centres)
                    .and_broadcast(&self.inverse_scales);
                columns.and_broadcast(self.means.row(class)).for_each(
                    |value, centre, inverse_scale, mean| {
                        *value = if value.is_nan() || *inverse_scale == 0.0 {
                            0.0
                        } else {
                            (*value - centre) * inverse_scale - mean
                        };
                    },
                );
                if let Some(weights) = labels.weights() {
                    for (mut line, &row) in block.outer_iter_mut().zip(rows) {
                        line *= f64::from(weights[row]).sqrt();
                    }
                }
                scatter += &product(block.t(), block.view());
            }
            Ok(scatter)
        };
        let mut own = groups
            .par_iter()
            .enumerate()
            .map(scatter)
            .collect::<Result<Vec<_>, Error>>()?;
        let weights = Vec::from_iter(groups.iter().map(|rows| weigh(labels, rows)));
        let freedom: f64 = weights.iter().map(|class| class.freedom()).sum();
        let divisor = if freedom > 0.0 { freedom } else { 1.0 };
        let mut pooled = own
            .iter()
            .fold(Array2::zeros((width, width)), |sum, scatter| sum + scatter)
            / divisor;
        pooled.diag_mut().fill(1.0);
        for ((own, class), variances) in
            own.iter_mut().zip(weights).zip(self.variances.outer_iter())
        {
            let unit = class.unit();
            own.zip_mut_with(&pooled, |own, pooled| {
                *own = (*own + unit * pooled) / class.count.max(unit)
            });
            own.diag_mut().assign(&variances);
        }
        Ok(Covariances {
            by_class: own,
            pooled,
        })
    }

    pub fn model(&self, parameters: Parameters) -> Result<Model, Error> {
        let own_share = (1.0 - parameters.shrinkage) * (1.0 - parameters.blend);
        let spread = match &self.covariances {
            Some(covariances) if parameters.full => covariances.blended(own_share, parameters)?,
            _ => Spread::Diagonal {
                variances: &self.variances * own_share + (1.0 - own_share),
            },
        };
        let weight = |&weight: &f64| {
            if parameters.priors {
                weight
            } else {
                f64::from(weight > 0.0)
            }
        };
        let weights = Array1::from_iter(self.class_weights.iter().map(weight));
        Model::from_parts(Parts {
            parameters,
            log_priors: (&weights / weights.sum()).ln(),
            centres: self.centres.clone(),
            inverse_scales: self.inverse_scales.clone(),
            means: self.means.clone(),
            spread,
            categories: self.categories.clone(),
        })
    }
}

impl Covariances {
    /// Each class's covariance, mixed with the pooled one and the identity, and then inverted.
    fn blended(&self, own_share: f64, parameters: Parameters) -> Result<Spread, Error> {
        let shrinkage = parameters.shrinkage;
        let pooled_share = (1.0 - shrinkage) * parameters.blend;
        let whiten = |own: &Array2<f64>| {
            let mut covariance = Zip::from(own)
                .and(&self.pooled)
                .map_collect(|own, pooled| own_share * own + pooled_share * pooled);
            covariance
                .diag_mut()
                .mapv_inplace(|variance| variance + shrinkage);
            if shrinkage < LEAST_REGULARISING_SHRINKAGE {
                Whitening::pseudo(covariance.view())
            } else {
                Whitening::new(covariance.view())
            }
        };
        let distinct = if own_share == 0.0 {
            &self.by_class[..1]
        } else {
            &self.by_class
        };
        let whitenings = distinct
            .par_iter()
            .map(whiten)
            .collect::<Result<Vec<_>, _>>()?;
        let width = self.pooled.nrows();
        let mut matrices = Array3::zeros((whitenings.len(), width, width));
        for (mut matrix, whitening) in matrices.outer_iter_mut().zip(&whitenings) {
            matrix.assign(&whitening.matrix);
        }
        Ok(Spread::Full {
            whitening: matrices,
            log_volumes: whitenings.iter().map(|one| one.log_volume).collect(),
        })
    }
}

/// A column's variance within the classes. If no class has two values, it is the overall variance.
fn pooled_variance(classes: ArrayView1<Moments>, total: Moments) -> f64 {
    let overall = total.squares / total.freedom().max(total.unit());
    let squares: f64 = classes.iter().map(|class| class.squares).sum();
    let freedom: f64 = classes.iter().map(|class| class.freedom()).sum();
    let pooled = squares / freedom;
    if pooled.is_nan() {
        overall
    } else {
        pooled.max(LEAST_POOLED_SHARE * overall)
    }
}

//! Which columns speak for a class.

use ip_prob::{Error as DataError, Inputs, InvalidSetting};
use ndarray::{Array1, Array2, Axis};

use super::{Model, Spread, distances};
use crate::Error;

/// One row's energy under each class, taken apart. A class scores higher the lower its sum is.
#[derive(Debug, Clone, PartialEq)]
pub struct Energies {
    /// One row a class: each column's part of `Q / 2`, or its category's energy. With full
    /// covariances, a column takes half of each term that it shares with another.
    pub by_column: Array2<f64>,
    /// Half the log-determinant of each class's covariance, over the observed columns.
    pub log_volumes: Array1<f64>,
}

impl Model {
    /// The energies of one row of `inputs`.
    ///
    /// # Errors
    /// If there is no such row, or it has the wrong width or an infinite value.
    pub fn energies(&self, inputs: &dyn Inputs, row: usize) -> Result<Energies, Error> {
        let parts = self.parts();
        let count = inputs.row_count();
        DataError::check_count("input columns", parts.means.ncols(), inputs.width())?;
        InvalidSetting::check(row < count, "the row", format_args!("below {count}"), row)?;
        let (block, categories) = self.standardised(inputs, &[row])?;
        let missing = &distances::missing_columns(block.view())[..1];
        let mut energies = Energies {
            by_column: Array2::zeros(parts.means.dim()),
            log_volumes: Array1::zeros(parts.means.nrows()),
        };
        for (class, means) in parts.means.outer_iter().enumerate() {
            let offsets =
                (&block.row(0) - &means).mapv(|offset| if offset.is_nan() { 0.0 } else { offset });
            // The inverse covariance times the offsets.
            let (pulls, log_volume) = match &parts.spread {
                Spread::Diagonal { variances } => {
                    let observed = variances
                        .row(class)
                        .into_iter()
                        .zip(block.row(0))
                        .filter(|(_, value)| !value.is_nan());
                    let log_volume = observed.map(|(variance, _)| 0.5 * variance.ln()).sum();
                    (&offsets / &variances.row(class), log_volume)
                }
                Spread::Full {
                    whitening,
                    log_volumes,
                } => {
                    let index = class % log_volumes.len();
                    let whitening = whitening.index_axis(Axis(0), index);
                    let log_volume = log_volumes[index];
                    let (whitened, log_volumes) =
                        distances::whiten(block.view(), missing, means, whitening, log_volume)?;
                    (whitening.dot(&whitened.row(0)), log_volumes[0])
                }
            };
            energies
                .by_column
                .row_mut(class)
                .assign(&(offsets * pulls * 0.5));
            energies.log_volumes[class] = log_volume;
        }
        for (categorical, &value) in parts.categories.iter().zip(categories.row(0)) {
            if let Some(by_class) = categorical.energies_of(value) {
                let mut column = energies.by_column.column_mut(categorical.column);
                column.assign(&by_class);
            }
        }
        Ok(energies)
    }
}

use ip_prob::{Error as DataError, Inputs, InvalidSetting, Labels, dispatch};
use ndarray::{Array2, ArrayView1, Zip, s};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::block::{BLOCK_ROWS, read_rows};
use super::categories::Counts;
use super::stored::StoredStatistics;
use crate::Error;

/// Blocks that one task merges. It is fixed, so sums do not depend on the thread count.
const TASK_BLOCKS: usize = 16;

/// The total weight, mean and weighted sum of squared deviations of some values.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Moments {
    pub count: f64,
    pub mean: f64,
    pub squares: f64,
    pub squared_weights: f64,
}

impl Moments {
    /// What one value is worth: the total weight over the effective number of values. It is 1
    /// without weights, or without values.
    pub fn unit(self) -> f64 {
        if self.count > 0.0 {
            self.squared_weights / self.count
        } else {
            1.0
        }
    }

    /// What `squares` is divided by for an unbiased variance.
    pub fn freedom(self) -> f64 {
        (self.count - self.unit()).max(0.0)
    }

    pub fn merged(self, other: Self) -> Self {
        if self.count == 0.0 {
            return other;
        }
        let count = self.count + other.count;
        let gap = other.mean - self.mean;
        let share = other.count / count;
        Self {
            count,
            mean: self.mean + gap * share,
            squares: self.squares + other.squares + gap * share * gap * self.count,
            squared_weights: self.squared_weights + other.squared_weights,
        }
    }
}

/// All that a diagonal model needs to know of its training rows. Chunks can be summarised apart
/// and merged in any order; the result differs from one pass by rounding only.
///
/// ```
/// # use ip_prob::Labels;
/// # use ndarray::array;
/// use coupled::{Config, Covariance, Model, Statistics};
///
/// let labels = Labels::new(vec![0, 0, 1, 1], 2)?;
/// let first = array![[1.0], [2.0], [7.0], [8.0]];
/// let second = array![[0.0], [3.0], [9.0], [6.0]];
/// let parameters = Config { covariance: Covariance::Diagonal, ..Config::default() }.search(&first, &labels)?;
/// let mut statistics = Statistics::of(&first, &labels)?;
/// statistics.merge(&Statistics::of(&second, &labels)?)?;
/// assert_eq!(statistics.means(), array![[1.5], [7.5]]);
/// let model = Model::from_statistics(&statistics, parameters)?;
/// # Ok::<(), coupled::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(into = "StoredStatistics", try_from = "StoredStatistics")]
pub struct Statistics {
    pub(super) class_rows: Vec<usize>,
    pub(super) class_weights: Vec<f64>,
    /// One row a class, of each column's observed values.
    pub(super) moments: Array2<Moments>,
    pub(super) categories: Vec<Counts>,
}

impl Statistics {
    /// Summarises labelled rows. NaN is a missing value. Weights must be on one scale in all chunks.
    ///
    /// # Errors
    /// If there is not one label a row, or a value is infinite.
    pub fn of(inputs: &dyn Inputs, labels: &Labels) -> Result<Self, Error> {
        DataError::check_count("labels", inputs.row_count(), labels.rows())?;
        Self::of_rows(inputs, labels, &Vec::from_iter(0..labels.rows()))
    }

    pub(super) fn of_rows(
        inputs: &dyn Inputs,
        labels: &Labels,
        rows: &[usize],
    ) -> Result<Self, Error> {
        let groups = rows_by_class(labels, rows);
        let tasks = groups.iter().enumerate().flat_map(|(class, rows)| {
            rows.chunks(TASK_BLOCKS * BLOCK_ROWS)
                .map(move |rows| (class, rows))
        });
        let parts: Vec<_> = Vec::from_iter(tasks)
            .into_par_iter()
            .map(|(class, rows)| (class, summarise(inputs, labels, rows)))
            .collect();
        let mut moments = Array2::<Moments>::default((labels.classes(), inputs.width()));
        for (class, part) in parts {
            for (total, part) in moments.row_mut(class).into_iter().zip(part?) {
                *total = total.merged(part);
            }
        }
        Ok(Self {
            class_rows: groups.iter().map(Vec::len).collect(),
            class_weights: groups
                .iter()
                .map(|rows| weigh(labels, rows).count)
                .collect(),
            moments,
            categories: Counts::of_rows(inputs, labels, rows),
        })
    }

    /// Adds another chunk's rows.
    ///
    /// # Errors
    /// If its classes, columns or categories differ in number.
    pub fn merge(&mut self, other: &Self) -> Result<(), Error> {
        self.check_same_layout(other)?;
        for (total, part) in self.categories.iter_mut().zip(&other.categories) {
            total.merge(part);
        }
        for (total, rows) in self.class_rows.iter_mut().zip(&other.class_rows) {
            *total += rows;
        }
        for (total, weight) in self.class_weights.iter_mut().zip(&other.class_weights) {
            *total += weight;
        }
        Zip::from(&mut self.moments)
            .and(&other.moments)
            .for_each(|total, &part| *total = total.merged(part));
        Ok(())
    }

    pub(super) fn check_same_layout(&self, other: &Self) -> Result<(), Error> {
        DataError::check_count("classes", self.moments.nrows(), other.moments.nrows())?;
        DataError::check_count("columns", self.moments.ncols(), other.moments.ncols())?;
        let layout = |statistics: &Self| {
            Vec::from_iter(
                statistics
                    .categories
                    .iter()
                    .map(|counts| (counts.column, counts.by_class.dim())),
            )
        };
        InvalidSetting::check(
            layout(self) == layout(other),
            "each chunk's categories",
            "the same",
            "different",
        )?;
        Ok(())
    }

    /// The total weight of each class's rows.
    pub fn class_weights(&self) -> &[f64] {
        &self.class_weights
    }

    /// The number of rows of each class.
    pub fn class_rows(&self) -> &[usize] {
        &self.class_rows
    }

    /// The mean of each column, one row a class. NaN where nothing was observed.
    pub fn means(&self) -> Array2<f64> {
        self.moments.mapv(|moments| {
            if moments.count > 0.0 {
                moments.mean
            } else {
                f64::NAN
            }
        })
    }

    /// The sample variance of each column, one row a class. NaN with fewer than two observations.
    pub fn variances(&self) -> Array2<f64> {
        self.moments
            .mapv(|moments| moments.squares / moments.freedom())
    }
}

pub(super) fn rows_by_class(labels: &Labels, rows: &[usize]) -> Vec<Vec<usize>> {
    let mut groups = vec![Vec::new(); labels.classes()];
    for &row in rows {
        groups[labels.indices()[row] as usize].push(row);
    }
    groups
}

/// The weights of some rows, as the moments of a value that is always 0.
pub(super) fn weigh(labels: &Labels, rows: &[usize]) -> Moments {
    let mut moments = Moments::default();
    for &row in rows {
        let weight = f64::from(labels.weight(row));
        moments.count += weight;
        moments.squared_weights += weight * weight;
    }
    moments
}

fn summarise(inputs: &dyn Inputs, labels: &Labels, rows: &[usize]) -> Result<Vec<Moments>, Error> {
    let width = inputs.width();
    let mut totals = vec![Moments::default(); width];
    let mut block = Array2::zeros((BLOCK_ROWS.min(rows.len()), width));
    for rows in rows.chunks(BLOCK_ROWS) {
        read_rows(inputs, rows, &mut block)?;
        let block = block.slice(s![..rows.len(), ..]);
        // Sums about an observed value stay small, and exactly 0 for a constant column.
        let first_observed =
            |column: ArrayView1<f64>| column.iter().copied().find(|x| !x.is_nan()).unwrap_or(0.0);
        let origins = Vec::from_iter(block.columns().into_iter().map(first_observed));
        let mut counts = vec![0.0; width];
        let mut sums = vec![0.0; width];
        let mut squares = vec![0.0; width];
        let mut squared_weights = vec![0.0; width];
        dispatch!(|_simd| for (line, &row) in block.outer_iter().zip(rows) {
            let values = &line.to_slice().expect("standard layout")[..width];
            let row_weight = f64::from(labels.weight(row));
            for column in 0..width {
                let is_missing = values[column].is_nan();
                let offset = values[column] - origins[column];
                let offset = if is_missing { 0.0 } else { offset };
                let weight = if is_missing { 0.0 } else { row_weight };
                counts[column] += weight;
                squared_weights[column] += weight * weight;
                sums[column] += weight * offset;
                squares[column] += weight * offset * offset;
            }
        });
        for (column, total) in totals.iter_mut().enumerate() {
            let count = counts[column];
            if count == 0.0 {
                continue;
            }
            let shift = sums[column] / count;
            *total = total.merged(Moments {
                count,
                mean: origins[column] + shift,
                squares: (squares[column] - shift * sums[column]).abs(),
                squared_weights: squared_weights[column],
            });
        }
    }
    Ok(totals)
}

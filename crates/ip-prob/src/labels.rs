use ndarray::{Array2, ArrayView2, Axis};

use crate::{Error, narrow};

/// How far from 1 the sum of a soft label may be.
const SUM_TOLERANCE: f32 = 1e-3;

/// Rescaling leaves no weight below this, so that every row keeps one that has a logarithm.
const LEAST_WEIGHT: f64 = 1e-12;

/// One class index a row, and perhaps one weight and one amount a row.
#[derive(Debug, Clone, PartialEq)]
pub struct Labels {
    indices: Vec<u32>,
    classes: usize,
    weights: Option<Vec<f32>>,
    amounts: Option<Vec<f64>>,
}

impl Labels {
    /// Labels numbered from 0. A class may have no rows.
    ///
    /// # Errors
    /// If an index is `classes` or more.
    pub fn new(indices: Vec<u32>, classes: usize) -> Result<Self, Error> {
        match indices.iter().position(|&class| class as usize >= classes) {
            Some(row) => Err(Error::UnknownClass {
                row: row + 1,
                class: indices[row],
                classes,
            }),
            None => Ok(Self {
                indices,
                classes,
                weights: None,
                amounts: None,
            }),
        }
    }

    /// The targets of a regression. They form one class, and NaN is a missing amount.
    pub fn of_amounts(amounts: Vec<f64>) -> Self {
        Self {
            indices: vec![0; amounts.len()],
            classes: 1,
            weights: None,
            amounts: Some(amounts),
        }
    }

    /// The same classes and weights, with these amounts.
    ///
    /// # Errors
    /// If there is not one amount a row.
    pub fn with_amounts(self, amounts: Vec<f64>) -> Result<Self, Error> {
        Error::check_count("amounts", self.rows(), amounts.len())?;
        Ok(Self {
            amounts: Some(amounts),
            ..self
        })
    }

    /// The same weights and amounts, in other classes.
    ///
    /// # Errors
    /// As [`Labels::new`], or if there is not one index a row.
    pub fn with_classes(self, indices: Vec<u32>, classes: usize) -> Result<Self, Error> {
        Error::check_count("labels", self.rows(), indices.len())?;
        Ok(Self {
            weights: self.weights,
            amounts: self.amounts,
            ..Self::new(indices, classes)?
        })
    }

    /// The amount of each row, if they are the targets of a regression.
    pub fn amounts(&self) -> Option<&[f64]> {
        self.amounts.as_deref()
    }

    /// Makes each row count in proportion to its weight, in every loss, memory and estimate.
    ///
    /// # Errors
    /// If there is not one weight a row, or one is not finite and above 0.
    pub fn with_weights(self, weights: Vec<f32>) -> Result<Self, Error> {
        Error::check_count("weights", self.rows(), weights.len())?;
        match weights
            .iter()
            .position(|weight| !(weight.is_finite() && *weight > 0.0))
        {
            Some(row) => Err(Error::Weight {
                row: row + 1,
                value: weights[row],
            }),
            None => Ok(Self {
                weights: Some(weights),
                ..self
            }),
        }
    }

    /// The same labels with weights whose mean is 1, or with none if all are equal. A batch of
    /// those then weighs as much on average as an unweighted one.
    #[must_use]
    pub fn normalised(self) -> Self {
        let Some(weights) = &self.weights else {
            return self;
        };
        if weights.iter().all(|&weight| weight == weights[0]) {
            return Self {
                weights: None,
                ..self
            };
        }
        let mean = self.mean_weight();
        self.in_units_of(mean)
    }

    /// The same labels with any weights divided by `unit`.
    #[must_use]
    pub fn in_units_of(mut self, unit: f64) -> Self {
        for weight in self.weights.iter_mut().flatten() {
            *weight = narrow((f64::from(*weight) / unit).max(LEAST_WEIGHT));
        }
        self
    }

    /// The sum of the rows' weights.
    pub fn total_weight(&self) -> f64 {
        match &self.weights {
            Some(weights) => weights.iter().copied().map(f64::from).sum(),
            None => self.rows() as f64,
        }
    }

    /// The mean of the rows' weights. There must be some rows.
    pub fn mean_weight(&self) -> f64 {
        self.total_weight() / self.rows() as f64
    }

    /// Kish's effective sample size: how many equal rows would give as sure a mean as these.
    pub fn effective_rows(&self) -> f64 {
        let Some(weights) = self.weights().filter(|weights| !weights.is_empty()) else {
            return self.rows() as f64;
        };
        let squares: f64 = weights
            .iter()
            .map(|&weight| f64::from(weight).powi(2))
            .sum();
        self.total_weight().powi(2) / squares
    }

    /// The weight of each row, if they have any.
    pub fn weights(&self) -> Option<&[f32]> {
        self.weights.as_deref()
    }

    /// The weight of a row, which is 1 if they have none.
    #[inline]
    pub fn weight(&self, row: usize) -> f32 {
        self.weights.as_ref().map_or(1.0, |weights| weights[row])
    }

    /// The total weight of each class's rows.
    pub fn class_weights(&self) -> Vec<f64> {
        let mut totals = vec![0.0; self.classes];
        for (row, &class) in self.indices.iter().enumerate() {
            totals[class as usize] += f64::from(self.weight(row));
        }
        totals
    }

    /// The class of each row.
    pub fn indices(&self) -> &[u32] {
        &self.indices
    }

    /// The number of classes.
    pub fn classes(&self) -> usize {
        self.classes
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.indices.len()
    }

    /// The labels of the given rows.
    pub fn select(&self, rows: &[usize]) -> Self {
        Self {
            indices: rows.iter().map(|&row| self.indices[row]).collect(),
            classes: self.classes,
            weights: self
                .weights
                .as_ref()
                .map(|weights| rows.iter().map(|&row| weights[row]).collect()),
            amounts: self
                .amounts()
                .map(|amounts| rows.iter().map(|&row| amounts[row]).collect()),
        }
    }

    /// The rows of each class, in order.
    pub fn rows_by_class(&self) -> Vec<Vec<usize>> {
        let mut groups = vec![Vec::new(); self.classes];
        for (row, &class) in self.indices.iter().enumerate() {
            groups[class as usize].push(row);
        }
        groups
    }

    /// The number of rows of each class.
    pub fn class_rows(&self) -> Vec<usize> {
        let mut counts = vec![0; self.classes];
        for &class in &self.indices {
            counts[class as usize] += 1;
        }
        counts
    }

    /// Gives row `to` the label of row `from` of `source`. A row just past the end is appended.
    /// Any amounts are dropped.
    ///
    /// # Panics
    /// If the numbers of classes differ, or a row is out of range.
    pub fn copy_row(&mut self, to: usize, source: &Self, from: usize) {
        assert_eq!(self.classes, source.classes);
        self.amounts = None;
        if to == self.rows() {
            self.indices.push(0);
        }
        self.indices[to] = source.indices[from];
        if self.weights.is_some() || source.weights.is_some() {
            let weights = self.weights.get_or_insert_default();
            weights.resize(self.indices.len(), 1.0);
            weights[to] = source.weight(from);
        }
    }
}

/// One distribution over the classes a row.
#[derive(Debug, Clone, PartialEq)]
pub struct SoftLabels(Array2<f32>);

impl SoftLabels {
    /// Labels with one column a class. Rows within 0.001 of a sum of 1 are rescaled to it.
    ///
    /// # Errors
    /// If a row is not a distribution.
    pub fn new(mut probabilities: Array2<f32>) -> Result<Self, Error> {
        for (index, mut row) in probabilities.rows_mut().into_iter().enumerate() {
            let sum = row.sum();
            let sums_to_one = (sum - 1.0).abs() <= SUM_TOLERANCE;
            let is_non_negative = row.iter().all(|&probability| probability >= 0.0);
            if !(sums_to_one && is_non_negative) {
                return Err(Error::NotADistribution { row: index + 1 });
            }
            row /= sum;
        }
        Ok(Self(probabilities))
    }

    /// The probabilities, one column a class.
    pub fn view(&self) -> ArrayView2<'_, f32> {
        self.0.view()
    }

    /// The labels of the given rows.
    pub fn select(&self, rows: &[usize]) -> Self {
        Self(self.0.select(Axis(0), rows))
    }

    /// Gives row `to` the label of row `from` of `source`, as [`Labels::copy_row`] does.
    pub fn copy_row(&mut self, to: usize, source: &Self, from: usize) {
        if to == self.0.nrows() {
            self.0
                .push_row(source.0.row(from))
                .expect("the same number of classes");
        } else {
            self.0.row_mut(to).assign(&source.0.row(from));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use ndarray::array;

    fn weighted(weights: &[f32]) -> Labels {
        let labels = Labels::new(vec![0; weights.len()], 1).unwrap();
        labels.with_weights(weights.into()).unwrap()
    }

    #[test]
    fn only_relative_weights_survive_normalising() {
        let labels = weighted(&[200.0, 600.0]).normalised();
        assert_eq!(labels.weights(), Some(&[0.5, 1.5][..]));
        assert_eq!(labels.effective_rows(), 1.6);
        assert_eq!(weighted(&[7.0, 7.0]).normalised().weights(), None);
        assert!(weighted(&[1e-38, 1e38]).normalised().weight(0) > 0.0);
    }

    #[test]
    fn bad_labels_name_their_row() {
        assert_eq!(
            Labels::new(vec![0, 2], 2),
            Err(Error::UnknownClass {
                row: 2,
                class: 2,
                classes: 2
            })
        );
        for bad in [[0.5, 0.6], [1.5, -0.5], [f32::NAN, 1.0]] {
            let labels = SoftLabels::new(array![[1.0, 0.0], [bad[0], bad[1]]]);
            assert_eq!(labels, Err(Error::NotADistribution { row: 2 }));
        }
    }
}

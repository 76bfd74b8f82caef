use std::collections::BTreeMap;

use ip_prob::{Labels, LogProbabilities};
use ndarray::Array2;

use crate::Error;

/// Predictions beside the truth. If the labels have weights, every figure but a count of rows is
/// weighted.
#[derive(Debug, Clone)]
pub struct Outcomes<'a> {
    pub(crate) predicted: &'a LogProbabilities,
    pub(crate) truth: &'a Labels,
    /// Each row's log-probability of its true class.
    pub(crate) log_true: Vec<f64>,
}

/// None if there is no whole to take a part of.
pub(crate) fn ratio(part: f64, whole: f64) -> Option<f64> {
    (whole > 0.0).then(|| part / whole)
}

impl<'a> Outcomes<'a> {
    /// Pairs predictions with labels. A label past the predicted classes has probability 0.
    ///
    /// # Errors
    /// If there are no rows, or not one label a row.
    pub fn new(predicted: &'a LogProbabilities, truth: &'a Labels) -> Result<Self, Error> {
        ip_prob::Error::check_count("labels", predicted.rows(), truth.rows())?;
        let of_row = |(row, &class): (usize, &u32)| {
            predicted
                .view()
                .get((row, class as usize))
                .copied()
                .unwrap_or(f64::NEG_INFINITY)
        };
        let log_true = Vec::from_iter(truth.indices().iter().enumerate().map(of_row));
        if log_true.is_empty() {
            return Err(Error::NoRows);
        }
        Ok(Self {
            predicted,
            truth,
            log_true,
        })
    }

    /// The predictions.
    pub fn predicted(&self) -> &'a LogProbabilities {
        self.predicted
    }

    pub(crate) fn true_class(&self, row: usize) -> usize {
        self.truth.indices()[row] as usize
    }

    pub(crate) fn weight(&self, row: usize) -> f64 {
        self.truth.weight(row).into()
    }

    /// Each row's weight, and its log-probability of its true class.
    pub(crate) fn weighted_logs(&self) -> impl ExactSizeIterator<Item = (f64, f64)> + Clone {
        let rows = self.log_true.iter().enumerate();
        rows.map(|(row, &log)| (self.weight(row), log))
    }

    pub(crate) fn mean(&self, of_row: impl Fn(usize) -> f64) -> f64 {
        let terms = (0..self.truth.rows()).map(|row| self.weight(row) * of_row(row));
        terms.sum::<f64>() / self.truth.total_weight()
    }

    /// The weighted sum over the rows that truly have each predicted class.
    pub(crate) fn sums_by_class(&self, of_row: impl Fn(usize) -> f64) -> Vec<f64> {
        let mut sums = vec![0.0; self.predicted.classes()];
        for row in 0..self.truth.rows() {
            if let Some(sum) = sums.get_mut(self.true_class(row)) {
                *sum += self.weight(row) * of_row(row);
            }
        }
        sums
    }

    /// The mean over the same rows. None for a class that has none.
    pub(crate) fn means_by_class(&self, of_row: impl Fn(usize) -> f64) -> Vec<Option<f64>> {
        let weights = self.sums_by_class(|_| 1.0);
        let pairs = self.sums_by_class(of_row).into_iter().zip(weights);
        pairs.map(|(sum, weight)| ratio(sum, weight)).collect()
    }

    pub(crate) fn is_right(&self, row: usize) -> bool {
        self.predicted.top_class(row) == self.true_class(row)
    }

    /// The share of rows whose most probable class is the true one.
    pub fn accuracy(&self) -> f64 {
        self.mean(|row| f64::from(self.is_right(row)))
    }

    /// Counts of rows: one row a true class, one column a predicted class.
    pub fn confusion_matrix(&self) -> Array2<usize> {
        let predicted_classes = self.predicted.classes();
        let true_classes = self.truth.classes().max(predicted_classes);
        let mut counts = Array2::zeros((true_classes, predicted_classes));
        for (cell, count) in self.confusions() {
            counts[cell] = count;
        }
        counts
    }

    /// The cells of the [`Self::confusion_matrix`] that are not 0, by true and predicted class.
    pub fn confusions(&self) -> BTreeMap<(usize, usize), usize> {
        let mut counts = BTreeMap::new();
        for (row, &class) in self.truth.indices().iter().enumerate() {
            let cell = (class as usize, self.predicted.top_class(row));
            *counts.entry(cell).or_default() += 1;
        }
        counts
    }

    /// The mean of minus the natural logarithm of the true class's probability.
    pub fn log_loss(&self) -> f64 {
        0.0 - self.mean(|row| self.log_true[row])
    }
}

//! Figures for each class, and the baseline that knows only how common each is.

use ip_prob::LogProbabilities;
use ndarray::Array2;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::outcomes::ratio;
use crate::{Error, Outcomes, Summary};

/// How well some choice of a class for each row finds one class.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Retrieval {
    /// The share of the rows given this class that have it. None if no row is given it.
    pub precision: Option<f64>,
    /// The share of its rows that are given it. None if it has no rows.
    pub recall: Option<f64>,
}

/// The figures of one class.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct ClassScores {
    /// The number of its rows.
    pub rows: usize,
    /// Its share of all rows, which is also the average precision of a guess.
    pub share: f64,
    /// When each row is given its most probable class.
    #[serde(flatten)]
    pub most_probable: Retrieval,
    /// See [`OneVsRest::average_precision`](crate::OneVsRest::average_precision).
    pub average_precision: Option<f64>,
}

/// The class that precision and recall are about: the rarer of two, or the second of two equally
/// common ones. Any other number of classes has none.
pub fn positive_class(frequencies: &[f64]) -> Option<usize> {
    match frequencies {
        [first, second] => Some(usize::from(second <= first)),
        _ => None,
    }
}

/// The same class frequencies as the prediction of so many rows.
///
/// # Errors
/// If there are none, or one is infinite.
pub fn constant_predictions(frequencies: &[f64], rows: usize) -> Result<LogProbabilities, Error> {
    let score = |(_, class): (usize, usize)| frequencies[class].max(f64::MIN_POSITIVE).ln();
    let scores = Array2::from_shape_fn((rows, frequencies.len()), score);
    Ok(LogProbabilities::from_scores(scores)?)
}

impl Outcomes<'_> {
    /// Each predicted class's share of the rows.
    pub fn class_shares(&self) -> Vec<f64> {
        let mut weights = self.truth.class_weights();
        weights.resize(self.predicted.classes(), 0.0);
        let total = self.truth.total_weight();
        weights.into_iter().map(|weight| weight / total).collect()
    }

    /// The figures of always predicting these class frequencies.
    ///
    /// # Errors
    /// If there is not one for each predicted class.
    pub fn baseline(&self, frequencies: &[f64]) -> Result<Summary, Error> {
        let classes = self.predicted.classes();
        ip_prob::Error::check_count("class frequencies", classes, frequencies.len())?;
        let constant = constant_predictions(frequencies, self.truth.rows())?;
        Ok(Outcomes::new(&constant, self.truth)?.summary())
    }

    /// The figures of each predicted class.
    pub fn class_scores(&self) -> Vec<ClassScores> {
        let retrievals = self.retrievals(&self.most_probable_classes());
        let shares = self.class_shares();
        let class_rows = self.truth.class_rows();
        let of_class = |(class, most_probable)| {
            let rows = class_rows.get(class).copied().unwrap_or(0);
            ClassScores {
                rows,
                share: shares[class],
                most_probable,
                average_precision: self.one_vs_rest(class).average_precision(),
            }
        };
        let classes = retrievals.into_par_iter().enumerate();
        classes.map(of_class).collect()
    }

    pub(crate) fn most_probable_classes(&self) -> Vec<usize> {
        let rows = 0..self.predicted.rows();
        rows.map(|row| self.predicted.top_class(row)).collect()
    }

    /// One for each predicted class. `chosen` has a class for each row.
    pub(crate) fn retrievals(&self, chosen: &[usize]) -> Vec<Retrieval> {
        let mut given = vec![0.0; self.predicted.classes()];
        for (row, &class) in chosen.iter().enumerate() {
            given[class] += self.weight(row);
        }
        let is_right = |row: usize| f64::from(chosen[row] == self.true_class(row));
        let right = self.sums_by_class(is_right);
        let recalls = self.means_by_class(is_right);
        let of_class = |class: usize| Retrieval {
            precision: ratio(right[class], given[class]),
            recall: recalls[class],
        };
        (0..given.len()).map(of_class).collect()
    }
}

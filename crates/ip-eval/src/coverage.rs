//! How often prediction sets hold the true class, and how large they are.

use ip_prob::Splitter;
use ndarray::{Array2, ArrayView2};
use serde::{Deserialize, Serialize};

use crate::{Cutoffs, Error, Outcomes};

const CROSS_FITTING_FOLDS: usize = 10;
const CROSS_FITTING_SEED: u64 = 0;

/// The figures of some rows' sets.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Coverage {
    /// The share of the sets that hold the true class.
    pub coverage: f64,
    /// The mean number of classes in a set.
    pub mean_size: f64,
    /// The share of the sets that hold exactly one class.
    pub single_class: f64,
}

/// The figures of sets, overall and by true class.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SetScores {
    /// Of all rows.
    #[serde(flatten)]
    pub overall: Coverage,
    /// Of the rows of each predicted class, if it has any.
    pub per_class: Vec<Option<Coverage>>,
}

impl Outcomes<'_> {
    /// Scores sets, given as whether each class is in each row's.
    ///
    /// # Errors
    /// If they do not have the shape of the predictions.
    pub fn set_scores(&self, sets: ArrayView2<bool>) -> Result<SetScores, Error> {
        ip_prob::Error::check_count("sets", self.predicted.rows(), sets.nrows())?;
        ip_prob::Error::check_count("classes", self.predicted.classes(), sets.ncols())?;
        let sizes = sets.map_axis(ndarray::Axis(1), |set| {
            set.iter().filter(|&&is_in| is_in).count()
        });
        let covers = |row: usize| f64::from(sets.get((row, self.true_class(row))) == Some(&true));
        let size = |row: usize| sizes[row] as f64;
        let is_single = |row: usize| f64::from(sizes[row] == 1);

        let coverages = self.means_by_class(covers);
        let mean_sizes = self.means_by_class(size);
        let single_shares = self.means_by_class(is_single);
        let of_class = |class: usize| {
            Some(Coverage {
                coverage: coverages[class]?,
                mean_size: mean_sizes[class]?,
                single_class: single_shares[class]?,
            })
        };
        Ok(SetScores {
            overall: Coverage {
                coverage: self.mean(covers),
                mean_size: self.mean(size),
                single_class: self.mean(is_single),
            },
            per_class: (0..sets.ncols()).map(of_class).collect(),
        })
    }

    /// Conformal sets for these very rows. Those of each tenth are calibrated on the other rows.
    ///
    /// # Errors
    /// As [`check_coverage`](crate::check_coverage).
    pub fn cross_fitted_sets(&self, coverage: f64) -> Result<Array2<bool>, Error> {
        let count = CROSS_FITTING_FOLDS;
        let folds = Splitter::default().folds(self.truth, count, count, CROSS_FITTING_SEED);
        // No fold holds out a class's only row. One row cannot make a cutoff that excludes itself.
        let all = Vec::from_iter(0..self.truth.rows());
        let mut sets = self.cutoffs_from(&all, coverage)?.sets(self.predicted);
        for fold in folds {
            let cutoffs = self.cutoffs_from(&fold.training, coverage)?;
            let of_fold = cutoffs.sets(&self.predicted.select(&fold.held_out));
            for (&row, set) in fold.held_out.iter().zip(of_fold.outer_iter()) {
                sets.row_mut(row).assign(&set);
            }
        }
        Ok(sets)
    }

    fn cutoffs_from(&self, rows: &[usize], coverage: f64) -> Result<Cutoffs, Error> {
        let predicted = self.predicted.select(rows);
        let truth = self.truth.select(rows);
        let own_groups = Vec::from_iter(0..rows.len() as u32);
        let conformal = Outcomes::new(&predicted, &truth)?.conformal(&own_groups);
        conformal.cutoffs(coverage)
    }
}

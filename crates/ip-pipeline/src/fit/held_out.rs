//! Predictions of rows by models that had not learnt from them.

use ip_prob::{Fold, Predictions};

use crate::prior_blend::PriorBlend;
use crate::training_set::{LEAST_ROWS, TrainingSet, held_out_rows};

pub(super) struct HeldOut {
    pub rows: Vec<usize>,
    pub predictions: Predictions,
}

impl HeldOut {
    /// None without folds.
    pub fn of_folds(folds: &[Fold], predictions: Predictions) -> Option<Self> {
        (!folds.is_empty()).then(|| Self {
            rows: held_out_rows(folds),
            predictions,
        })
    }
}

/// The blend for a model of the rows `training`, if it needs one.
pub(super) fn blend(
    set: &TrainingSet,
    training: &[usize],
    held_out: Option<&HeldOut>,
) -> Option<PriorBlend> {
    let labels = set.labels.select(training);
    if labels.classes() < 2 {
        return None;
    }
    let Some(HeldOut { rows, predictions }) = held_out else {
        let are_few = set.splitter.count_groups(training) < LEAST_ROWS;
        return are_few.then(|| PriorBlend::untested(&labels));
    };
    let truth = set.labels.select(rows);
    PriorBlend::fit(
        &labels,
        &predictions.log_probabilities,
        &truth,
        &set.groups_of(rows),
    )
}

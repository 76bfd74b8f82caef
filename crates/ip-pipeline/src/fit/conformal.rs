//! The held-out rows that calibrate a model's sets.

use std::collections::HashSet;

use ip_eval::{Conformal, Outcomes};
use ip_prob::LogProbabilities;

use super::estimate::Trial;
use super::held_out::HeldOut;
use crate::error::Error;
use crate::pipeline::Pipeline;
use crate::training_set::TrainingSet;

/// Calibrates on the rows of the estimate, and on the other rows of any `folds`.
///
/// The estimate's rows are predicted as new rows will be, but may hold few of a rare class. The
/// folds' rows are many, and their single networks are calibrated by a pool of their own.
pub(super) fn calibrate(
    pipeline: &Pipeline,
    set: &TrainingSet,
    trial: &Trial,
    folds: Option<&HeldOut>,
) -> Result<Conformal, Error> {
    let mut rows = trial.fold.held_out.clone();
    let mut parts = vec![trial.whole_model().clone()];
    if let Some(folds) = folds {
        let taken = HashSet::<usize>::from_iter(rows.iter().copied());
        let is_new = |&place: &usize| !taken.contains(&folds.rows[place]);
        let places = Vec::from_iter((0..folds.rows.len()).filter(is_new));
        rows.extend(places.iter().map(|&place| folds.rows[place]));
        parts.push(pipeline.blended(folds.predictions.log_probabilities.select(&places))?);
    }
    let predicted = LogProbabilities::concatenate(set.labels.classes(), &parts);
    let truth = set.labels.select(&rows);
    Ok(Outcomes::new(&predicted, &truth)?.conformal(&set.groups_of(&rows)))
}

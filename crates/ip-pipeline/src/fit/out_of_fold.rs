//! A prediction of every training row by models that have not learnt from it, nor from its group.

use std::collections::HashSet;

use ip_data::Features;
use ip_nn::Observer;
use ip_prob::{Fold, LogProbabilities};

use super::estimate::Trial;
use super::held_out;
use super::members::{CrossValidation, Fitting};
use crate::error::Error;
use crate::features::{Embedding, FeatureStage};
use crate::findings::Findings;
use crate::schema::Schema;
use crate::training_set::{TrainingSet, held_out_rows};

const FOLDS: usize = 5;

pub(crate) struct OutOfFold {
    /// Of every row, in order.
    pub predicted: LogProbabilities,
    /// The rows that no fold could hold out, as they are in a class's only group. They are
    /// predicted without that class.
    pub lone_rows: Vec<usize>,
    /// Whether the other rows' predictions beat the class frequencies by more than chance.
    pub beats_baseline: bool,
    pub findings: Findings,
}

/// Cross-validates on all the rows, however many they are and whatever their times.
pub(super) fn predict(
    fitting: &Fitting,
    features: &Features,
    schema: &Schema,
    findings: Findings,
    observer: &mut Observer,
) -> Result<OutOfFold, Error> {
    let splitter = fitting.set.by_groups();
    let set = &TrainingSet {
        splitter: &splitter,
        ..*fitting.set
    };
    let mut fitting = Fitting { set, ..*fitting };
    // The folds' networks would all write the same file.
    fitting.images.checkpoint = None;

    let (rows, folds) = covering_folds(set, fitting.settings.seed())?;
    let outcome = fitting.cross_validate_on(fitting.settings.members(), &rows, &folds, observer)?;
    let held_out = outcome.held_out.as_ref().expect("there are folds");
    let blend = held_out::blend(set, &rows, Some(held_out));
    let blended = |predicted: &LogProbabilities| match &blend {
        Some(blend) => blend.apply(predicted),
        None => Ok(predicted.clone()),
    };
    let mut parts = vec![blended(&held_out.predictions.log_probabilities)?];

    let mut lone_rows = set.all_rows();
    lone_rows.retain(|row| rows.binary_search(row).is_err());
    if !lone_rows.is_empty() {
        let lone = LoneRows {
            rows: &lone_rows,
            features,
            schema,
        };
        parts.push(blended(&lone.predict(&fitting, &outcome, &rows)?)?);
    }
    let mut place_of_row = vec![0; set.labels.rows()];
    for (place, &row) in held_out.rows.iter().chain(&lone_rows).enumerate() {
        place_of_row[row] = place;
    }
    let predicted = LogProbabilities::concatenate(set.labels.classes(), &parts);
    let predicted = predicted.select(&place_of_row);

    let trial = Trial {
        predictions: vec![(fitting.settings.name(), predicted.select(&rows))],
        fold: Fold {
            training: rows.clone(),
            held_out: rows,
        },
        is_tuned: true,
    };
    let (_, verdict) = trial.score(set)?;
    Ok(OutOfFold {
        predicted,
        lone_rows,
        beats_baseline: verdict.beats_baseline,
        findings,
    })
}

/// The most rows whose folds hold each of them out once, with those folds. A group that has a row
/// which cannot be held out is left out whole.
fn covering_folds(set: &TrainingSet, seed: u64) -> Result<(Vec<usize>, Vec<Fold>), Error> {
    let group_of = set.groups_of(&set.all_rows());
    let mut rows = set.all_rows();
    loop {
        let folds = set.folds(&rows, FOLDS, FOLDS, seed);
        let class_rows = set.labels.select(&rows).class_rows();
        if folds.is_empty() || class_rows.iter().filter(|&&rows| rows > 0).count() < 2 {
            return Err(Error::TooFewToAudit);
        }
        let covered = HashSet::<usize>::from_iter(held_out_rows(&folds));
        let uncovered = rows.iter().filter(|row| !covered.contains(row));
        let lone_groups = HashSet::<u32>::from_iter(uncovered.map(|&row| group_of[row]));
        if lone_groups.is_empty() {
            return Ok((rows, folds));
        }
        rows.retain(|&row| !lone_groups.contains(&group_of[row]));
    }
}

struct LoneRows<'a> {
    rows: &'a [usize],
    /// Of all the rows.
    features: &'a Features,
    schema: &'a Schema,
}

impl LoneRows<'_> {
    /// By the finished model of the `other_rows`.
    fn predict(
        &self,
        fitting: &Fitting,
        outcome: &CrossValidation,
        other_rows: &[usize],
    ) -> Result<LogProbabilities, Error> {
        let model = fitting.assemble(outcome, other_rows)?;
        let Some(trunk) = &outcome.members[0].trunk else {
            return model.log_probabilities(&fitting.set.batch.select(self.rows));
        };
        // The set holds pixels, but a finished model reads the features of its trunk.
        let stage = FeatureStage {
            schema: self.schema,
            encoder: Some(trunk),
            embedding: &Embedding::default(),
        };
        model.log_probabilities(&stage.batch(&self.features.select(self.rows))?)
    }
}

//! Fitting a model, and choosing its penalty on held-out rows.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering};

use ip_prob::{Fold, InvalidSetting};
use ndarray::{Array2, Axis, concatenate};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::calibration::{HeldOut, calibrate};
use crate::design::Design;
use crate::error::Error;
use crate::model::Model;
use crate::solver::Solver;
use crate::targets::{Examples, Targets};
use crate::terms::Terms;

/// The penalties that are tried, the strongest first. Log loss curves less than squared loss.
const CLASS_PENALTIES: [f64; 3] = [1.0, 0.2, 0.04];
const AMOUNT_PENALTIES: [f64; 4] = [16.0, 4.0, 1.0, 0.25];

/// How a model of text is fitted.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Config {
    /// The inverse of the variance that the prior gives a score. Unset, held-out rows choose it.
    pub penalty: Option<f64>,
    /// The seed of the order in which rows are learnt.
    pub seed: u64,
}

/// What held-out rows choose.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Tuning {
    /// As [`Config::penalty`].
    pub penalty: f64,
    /// The factor of every weight. It is near 0 if the text says nothing of the targets.
    pub slope: f64,
}

/// What the folds gave.
#[derive(Debug, Clone)]
pub struct CrossValidation {
    /// The best for all folds together.
    pub tuning: Tuning,
    /// The calibrated [scores](Model::scores) of each fold's held-out rows in turn.
    pub scores: Array2<f64>,
    /// The [novelty](Model::novelty) of the same rows.
    pub novelty: Vec<f64>,
    /// The calibrated model of the first fold's training rows.
    pub first_model: Model,
}

/// How far a cross-validation has come. A step is one penalty on one fold.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Step {
    /// The steps that are done.
    pub done: usize,
    /// All steps.
    pub steps: usize,
    /// The mean loss of the fold's held-out rows, before calibration.
    pub loss: f64,
}

/// Hears of each step, on any thread, and may cancel the rest.
pub type Report<'a> = dyn Fn(Step) -> ControlFlow<()> + Sync + 'a;

/// One fold under each penalty.
struct Path<'a> {
    held_out: Vec<HeldOut<'a>>,
    novelty: Vec<f64>,
    models: Vec<Model>,
}

impl Config {
    /// Checks every setting.
    ///
    /// # Errors
    /// The first that is impossible.
    pub fn check(&self) -> Result<(), InvalidSetting> {
        self.penalty.map_or(Ok(()), check_penalty)
    }

    /// For when no rows can be held out.
    pub fn untuned(&self, targets: Targets) -> Tuning {
        let penalties = self.penalties(targets);
        Tuning {
            penalty: penalties[penalties.len() / 2],
            slope: 1.0,
        }
    }

    /// Learns the given rows of `terms` and `targets`.
    ///
    /// # Errors
    /// If there are no rows, or not one sound target for each row of `terms`.
    ///
    /// # Panics
    /// If `terms` has no such row.
    pub fn fit(
        &self,
        terms: &Terms,
        targets: Targets,
        rows: &[usize],
        tuning: Tuning,
    ) -> Result<Model, Error> {
        check_penalty(tuning.penalty)?;
        InvalidSetting::check_amount("slope", tuning.slope)?;
        targets.check(terms.rows())?;
        if rows.is_empty() {
            return Err(Error::Empty);
        }
        let examples = Examples::of(targets, rows);
        let design = Design::of(terms, rows, targets.outputs());
        let mut solver = Solver::new(&design, &examples, self.seed);
        solver.solve(tuning.penalty);
        let model = model_of(&solver, &design, &examples, tuning.penalty);
        Ok(model.calibrated(&examples.start, tuning.slope))
    }

    /// Chooses the tuning that best predicts the folds' held-out rows, and predicts them with it.
    ///
    /// # Errors
    /// As [`Config::fit`], if there are no folds, or if `report` cancels.
    ///
    /// # Panics
    /// If a fold names a row that `terms` lacks.
    pub fn cross_validate(
        &self,
        terms: &Terms,
        targets: Targets,
        folds: &[Fold],
        report: &Report,
    ) -> Result<CrossValidation, Error> {
        self.check()?;
        targets.check(terms.rows())?;
        if folds.is_empty() || folds.iter().any(|fold| fold.training.is_empty()) {
            return Err(Error::Empty);
        }
        let penalties = self.penalties(targets);
        let steps = folds.len() * penalties.len();
        let done = AtomicUsize::new(0);
        let after_step = |loss| {
            let done = done.fetch_add(1, Ordering::Relaxed) + 1;
            match report(Step { done, steps, loss }) {
                ControlFlow::Continue(()) => Ok(()),
                ControlFlow::Break(()) => Err(Error::Cancelled { steps: done }),
            }
        };
        let paths = folds.par_iter();
        let paths = paths.map(|fold| self.path(terms, targets, fold, &after_step));
        let mut paths = paths.collect::<Result<Vec<_>, _>>()?;

        let under = |choice: usize| Vec::from_iter(paths.iter().map(|path| &path.held_out[choice]));
        let choices = (0..penalties.len()).into_par_iter();
        let calibrations = choices.map(|choice| calibrate(&under(choice), targets));
        let calibrations: Vec<_> = calibrations.collect();
        let (choice, best) = (calibrations.iter().enumerate())
            .min_by(|(_, first), (_, second)| first.loss.total_cmp(&second.loss))
            .expect("there is a penalty");

        let chosen = under(choice);
        let scores = Vec::from_iter(chosen.iter().map(|fold| fold.calibrated(best.slope)));
        let scores = Vec::from_iter(scores.iter().map(|fold| fold.view()));
        let first_model = paths[0].models.swap_remove(choice);
        Ok(CrossValidation {
            tuning: Tuning {
                penalty: penalties[choice],
                slope: best.slope,
            },
            scores: concatenate(Axis(0), &scores).expect("the same outputs"),
            first_model: first_model.calibrated(&paths[0].held_out[choice].start, best.slope),
            novelty: paths.into_iter().flat_map(|path| path.novelty).collect(),
        })
    }

    fn penalties(&self, targets: Targets) -> &[f64] {
        match (&self.penalty, targets) {
            (Some(penalty), _) => std::slice::from_ref(penalty),
            (None, Targets::Classes(_)) => &CLASS_PENALTIES,
            (None, Targets::Amounts { .. }) => &AMOUNT_PENALTIES,
        }
    }

    fn path<'a>(
        &self,
        terms: &Terms,
        targets: Targets,
        fold: &'a Fold,
        after_step: &dyn Fn(f64) -> Result<(), Error>,
    ) -> Result<Path<'a>, Error> {
        let examples = Examples::of(targets, &fold.training);
        let design = Design::of(terms, &fold.training, targets.outputs());
        let mut solver = Solver::new(&design, &examples, self.seed);
        let unseen = terms.select(&fold.held_out);
        let mut models = Vec::new();
        let mut held_out = Vec::new();
        for &penalty in self.penalties(targets) {
            solver.solve(penalty);
            let model = model_of(&solver, &design, &examples, penalty);
            let scored = HeldOut {
                rows: &fold.held_out,
                start: examples.start.clone(),
                scores: model.scores(&unseen),
            };
            after_step(scored.mean_loss(targets))?;
            models.push(model);
            held_out.push(scored);
        }
        Ok(Path {
            held_out,
            novelty: models[0].novelty(&unseen),
            models,
        })
    }
}

fn check_penalty(penalty: f64) -> Result<(), InvalidSetting> {
    InvalidSetting::check_range("penalty", penalty, 1e-4, 1e6)
}

fn model_of(solver: &Solver, design: &Design, examples: &Examples, penalty: f64) -> Model {
    let factor = examples.unit / penalty;
    let scaled = |&weight: &f32| ip_prob::narrow(f64::from(weight) * factor);
    let intercepts = solver.intercepts.iter().zip(&examples.start);
    Model {
        vocabulary: design.vocabulary.clone(),
        weights: solver.weights.iter().map(scaled).collect(),
        intercepts: Vec::from_iter(intercepts.map(|(own, start)| start + own * factor)),
    }
}

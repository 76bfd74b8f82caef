//! Fitting `auto`. An audit set is put aside first. On the other rows, each fold trains a CIPNN
//! and a field, and their predictions of the fold's held-out rows fit the pooling. The audit set
//! then gives estimates that nothing was tuned on, and joins the rows that the model learns from.

use std::ops::ControlFlow;
use std::sync::Mutex;

use cipnn::{Rows, Validated};
use coupled::{Parameters, Pooling};
use ip_nn::{Observer, Progress, side_by_side};
use ip_prob::{Classifier, Fold, Predictions};

use super::{Auto, AutoConfig, NoveltyScale, Weighing};
use crate::Error;
use crate::fit::{Audit, Fitted, HeldOut, TrainingSet, field_predictions};
use crate::model::Model;

/// The audit set is one row in this many, or about this many rows.
const AUDIT_ONE_IN: usize = 5;
const AUDIT_ROWS: usize = 1000;

/// Up to this many groups of rows, the networks are trained again after the audit, if that took one
/// row in this many.
const RETRAINED_GROUPS: usize = 4000;
const RETRAINED_ONE_IN: usize = 10;

/// Up to this many rows, and this many values in them, there are several networks.
const FOLDED_ROWS: usize = 50_000;
const FOLDED_VALUES: usize = 5_000_000;
const FOLDS: usize = 4;

/// A single network holds out one row in this many, or about this many rows.
const HELD_OUT_ONE_IN: usize = 8;
const HELD_OUT_ROWS: usize = 4000;

/// The pooling is fitted on single networks. Their mean is more often right, yet less sure of itself,
/// so its power is raised by this factor.
const POWER_OF_A_MEAN: f64 = 1.2;

struct Fitting<'a> {
    config: &'a AutoConfig,
    set: &'a TrainingSet<'a>,
}

/// What the folds of some rows gave.
struct CrossValidation {
    parameters: Parameters,
    networks: Vec<Validated>,
    weighing: Weighing,
    /// The pooled predictions of the folds' rows.
    held_out: Option<HeldOut>,
}

pub(crate) fn fit(
    config: &AutoConfig,
    set: &TrainingSet,
    observer: &mut Observer,
) -> Result<Fitted, Error> {
    let fitting = Fitting { config, set };
    let all = set.all_rows();
    let audit_fold = if set.splitter.has_validation() {
        None
    } else {
        set.one_fold(AUDIT_ONE_IN, AUDIT_ROWS, config.cipnn.schedule.seed)
    };
    let training = audit_fold.as_ref().map_or(&all, |fold| &fold.training);
    let mut outcome = fitting.cross_validate(training, None, observer)?;
    let audit = audit_fold
        .map(|fold| fitting.audit(&outcome, fold))
        .transpose()?;

    if audit
        .as_ref()
        .is_some_and(|audit| is_worth_retraining(set, &audit.fold))
    {
        outcome = fitting.cross_validate(&all, Some(outcome.parameters), observer)?;
    }
    let model = fitting.assemble(&outcome, &set.learnable_rows())?;
    Ok(Fitted {
        model: Model::Auto(Box::new(model)),
        held_out: outcome.held_out,
        audit,
    })
}

/// Whether the networks would miss the audit's rows: they are the latest, or a large part of few.
fn is_worth_retraining(set: &TrainingSet, audit: &Fold) -> bool {
    let rows = set.all_rows();
    let is_large_part = (rows.len() - audit.training.len()) * RETRAINED_ONE_IN >= rows.len();
    let are_few = set.splitter.count_groups(&rows) <= RETRAINED_GROUPS;
    rows.len() <= FOLDED_ROWS && (set.splitter.has_times() || (is_large_part && are_few))
}

impl Fitting<'_> {
    /// The field's parameters are searched for unless they are given.
    fn cross_validate(
        &self,
        rows: &[usize],
        parameters: Option<Parameters>,
        observer: &mut Observer,
    ) -> Result<CrossValidation, Error> {
        let (views, labels) = self.set.select(rows);
        let parameters = match parameters {
            Some(parameters) => parameters,
            None => self.config.coupled.search_with(
                &*views.for_field,
                &labels,
                &self.set.splitter.select(rows),
            )?,
        };
        let folds = self.folds(rows);
        let field = field_predictions(parameters, self.set, &folds)?;
        let networks = self.train_networks(&folds, observer)?;

        let mut novelty_scales = vec![NoveltyScale::of(&field.novelty)];
        let mut by_networks = Vec::new();
        for network in &networks {
            let scale = NoveltyScale::of(&network.held_out.novelty);
            let novelty = network
                .held_out
                .novelty
                .iter()
                .map(|&novelty| scale.apply(novelty))
                .collect();
            by_networks.push(Predictions {
                novelty,
                ..network.held_out.clone()
            });
            novelty_scales.push(scale);
        }
        let mut weighing = Weighing {
            pooling: Pooling::FIRST,
            novelty_scales,
        };
        let mut held_out = HeldOut::of_folds(
            &folds,
            Predictions::concatenate(labels.classes(), by_networks),
        );
        if let Some(HeldOut {
            rows: judged,
            predictions,
        }) = &mut held_out
        {
            let learnable = self.set.splitter.select(rows).learnable_rows(rows.len());
            let class_rows = labels.select(&learnable).class_rows();
            let prior = Vec::from_iter(
                class_rows
                    .into_iter()
                    .map(|count| (count as f64).max(1e-300)),
            );
            let members = [&field.log_probabilities, &predictions.log_probabilities];
            weighing.pooling = Pooling::fit(members, &prior, &self.set.labels.select(judged))?;
            *predictions = weighing.combine(&field, Some(predictions), &prior)?;
        }
        Ok(CrossValidation {
            parameters,
            networks,
            weighing,
            held_out,
        })
    }

    /// One fold for each network.
    fn folds(&self, rows: &[usize]) -> Vec<Fold> {
        let seed = self.config.cipnn.schedule.seed.wrapping_add(1);
        let width = self.set.views.for_network.width().max(1);
        if rows.len() > FOLDED_ROWS.min(FOLDED_VALUES / width) {
            return self.set.folds(
                rows,
                HELD_OUT_ONE_IN.max(rows.len() / HELD_OUT_ROWS),
                1,
                seed,
            );
        }
        let folds = self.set.folds(rows, FOLDS, FOLDS, seed);
        match &folds[..] {
            // The networks still differ in their seeds.
            [only] if self.set.splitter.has_validation() => vec![only.clone(); FOLDS],
            _ => folds,
        }
    }

    fn train_networks(
        &self,
        folds: &[Fold],
        observer: &mut Observer,
    ) -> Result<Vec<Validated>, Error> {
        let shared = Mutex::new((observer, 0));
        let jobs = Vec::from_iter(folds.iter().zip(0..));
        Ok(side_by_side(&jobs, |&(fold, index)| {
            let mut config = self.config.cipnn.clone();
            config.schedule.seed = config
                .schedule
                .seed
                .wrapping_mul(FOLDS as u64)
                .wrapping_add(index);
            let (training, labels) = self.set.select(&fold.training);
            let (held_out, truth) = self.set.select(&fold.held_out);
            let mut report = |progress: &Progress| -> ControlFlow<()> {
                let (observer, step) = &mut *shared.lock().expect("an observer panicked");
                *step += 1;
                observer(&Progress {
                    step: *step,
                    steps: (progress.steps * folds.len()).max(*step),
                    ..*progress
                })
            };
            config.fit_validated(
                Rows {
                    inputs: &*training.for_network,
                    labels: &labels,
                },
                Rows {
                    inputs: &*held_out.for_network,
                    labels: &truth,
                },
                &mut report,
            )
        })?)
    }

    /// The model whose field and memories are made of `rows`.
    fn assemble(&self, outcome: &CrossValidation, rows: &[usize]) -> Result<Auto, Error> {
        let (views, labels) = self.set.select(rows);
        let remember = |network| {
            self.config.cipnn.remember(
                network,
                Rows {
                    inputs: &*views.for_network,
                    labels: &labels,
                },
            )
        };
        let mut weighing = outcome.weighing.clone();
        if outcome.networks.len() > 1 {
            weighing.pooling.powers[1] *= POWER_OF_A_MEAN;
        }
        Ok(Auto {
            field: coupled::Config::from(outcome.parameters).fit(&*views.for_field, &labels)?,
            networks: outcome
                .networks
                .iter()
                .map(remember)
                .collect::<Result<_, _>>()?,
            weighing,
        })
    }

    /// Predicts a fold's held-out rows with the model of its training rows, blend included.
    fn audit(&self, outcome: &CrossValidation, fold: Fold) -> Result<Audit, Error> {
        let model = self.assemble(outcome, &fold.training)?;
        let (views, _) = self.set.select(&fold.held_out);
        let field = model.field.predict(&*views.for_field)?;
        let networks = model.ask_networks(&views)?;
        drop(views);
        let mut whole = model
            .weighing
            .combine(&field, networks.as_ref(), &model.prior())?
            .log_probabilities;
        if let Some(blend) = self.set.blend(&fold.training, outcome.held_out.as_ref()) {
            whole = blend.apply(&whole)?;
        }
        let mut predictions = vec![("coupled", field.log_probabilities)];
        predictions.extend(networks.map(|networks| ("cipnn", networks.log_probabilities)));
        predictions.push(("auto", whole));
        Ok(Audit {
            fold,
            predictions,
            is_tuned: false,
        })
    }
}

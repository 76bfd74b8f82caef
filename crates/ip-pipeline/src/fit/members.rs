//! Fitting the members and their pool.
//!
//! An ensemble first puts some rows aside for a trial. On the other rows, its members are cross-validated,
//! and their held-out predictions fit the pool. The finished members then predict the trial rows, as
//! they will predict new ones. That gives estimates that nothing was tuned on, and afterwards
//! refits the pool and sets the threshold of novelty.

use coupled::Pooling;
use ip_nn::{Observer, Trunk};
use ip_prob::{Fold, Predictions};

use super::estimate::Trial;
use super::held_out::{self, HeldOut};
use crate::error::Error;
use crate::member::{MemberConfig, Trained};
use crate::model::Model;
use crate::novelty::NoveltyScale;
use crate::pool::{Pool, class_frequencies, probabilities_of};
use crate::settings::Settings;
use crate::task::{ImageTask, Task};
use crate::training_set::{TrainingSet, held_out_rows};

/// A trial of fewer rows cannot place a threshold, which then rests on the folds.
const LEAST_THRESHOLD_ROWS: usize = 100;

/// Up to this many groups of rows, the members are trained again after the trial, if that took one
/// row in this many.
const RETRAINED_GROUPS: usize = 4000;
const RETRAINED_ONE_IN: usize = 10;

/// Up to this many rows, and this many values in them or in their predictions, there are several folds.
const FOLDED_ROWS: usize = 50_000;
const FOLDED_VALUES: usize = 5_000_000;
const FOLDS: usize = 4;

/// A single fold holds out one row in this many, or about this many rows.
const HELD_OUT_ONE_IN: usize = 8;
const HELD_OUT_ROWS: usize = 4000;

/// Folds show single networks. Their mean is more often right, yet less sure of itself, so the refit
/// starts from a power that is higher by this factor.
const POWER_OF_A_MEAN: f64 = 1.2;

pub(super) struct Fitted {
    pub model: Model,
    /// The rows that it was tuned on.
    pub held_out: Option<HeldOut>,
    /// The novelty of the trial rows, if they are enough to place a threshold.
    pub trial_novelty: Option<Vec<f64>>,
    /// Rows that nothing was tuned on, if it set any aside.
    pub trial: Option<Trial>,
    /// The trunk that learnt along with it.
    pub trunk: Option<Trunk>,
}

pub(super) struct Fitting<'a> {
    pub settings: &'a Settings,
    pub set: &'a TrainingSet<'a>,
    pub images: ImageTask<'a>,
    pub holds_out: bool,
}

/// What the folds of some rows gave.
pub(super) struct CrossValidation {
    pub members: Vec<Trained>,
    pool: Pool,
    /// The pooled predictions of the folds' rows.
    pub held_out: Option<HeldOut>,
}

impl Fitting<'_> {
    pub fn fit(&self, observer: &mut Observer) -> Result<Fitted, Error> {
        match self.settings.members() {
            [only] => self.fit_alone(&**only, observer),
            _ => self.fit_ensemble(observer),
        }
    }

    fn task<'t>(&'t self, rows: &'t [usize], folds: &'t [Fold]) -> Task<'t> {
        Task {
            set: self.set,
            rows,
            folds,
            images: self.images,
        }
    }

    fn fit_alone(
        &self,
        config: &dyn MemberConfig,
        observer: &mut Observer,
    ) -> Result<Fitted, Error> {
        let folds = if self.holds_out {
            config.folds_alone(self.set, self.settings.seed())
        } else {
            Vec::new()
        };
        let trained = config.train(&self.task(&self.set.all_rows(), &folds), observer)?;
        let member = (trained.finish)(self.set, &self.set.learnable_rows())?;
        Ok(Fitted {
            model: Model {
                members: vec![member],
                pool: None,
            },
            trial_novelty: None,
            held_out: HeldOut::of_folds(&folds, trained.held_out),
            trial: None,
            trunk: trained.trunk,
        })
    }

    fn fit_ensemble(&self, observer: &mut Observer) -> Result<Fitted, Error> {
        let all = self.set.all_rows();
        let has_validation = self.set.splitter.has_validation();
        let trial_fold = if has_validation {
            None
        } else {
            self.set.trial_fold(self.settings.seed())
        };
        let training = trial_fold.as_ref().map_or(&all, |fold| &fold.training);
        let mut outcome = self.cross_validate(self.settings.members(), training, observer)?;
        let Some(fold) = trial_fold else {
            let model = self.assemble(&outcome, &self.set.learnable_rows())?;
            return Ok(Fitted {
                model,
                held_out: outcome.held_out,
                trial_novelty: None,
                trial: None,
                trunk: None,
            });
        };

        let draft = self.assemble(&outcome, &fold.training)?;
        let by_member = draft.ask_members(&self.set.batch.select(&fold.held_out))?;
        let pooled = draft
            .pool
            .as_ref()
            .expect("an ensemble has a pool")
            .combine(&by_member)?;
        let trial = self.trial(&outcome, &by_member, &pooled, fold)?;
        if self.is_worth_retraining(&trial.fold) {
            outcome = self.cross_validate(&self.tuned_settings(&outcome), &all, observer)?;
        }

        let mut model = self.assemble(&outcome, &all)?;
        if let Some(pool) = model.pool.as_mut().filter(|_| by_member.len() > 1) {
            let truth = self.set.labels.select(&trial.fold.held_out);
            pool.pooling =
                pool.pooling
                    .refit(&probabilities_of(&by_member), &pool.prior, &truth)?;
        }
        let is_large_trial = pooled.novelty.len() >= LEAST_THRESHOLD_ROWS;
        Ok(Fitted {
            model,
            held_out: outcome.held_out,
            trial_novelty: is_large_trial.then_some(pooled.novelty),
            trial: Some(trial),
            trunk: None,
        })
    }

    fn cross_validate(
        &self,
        configs: &[Box<dyn MemberConfig>],
        rows: &[usize],
        observer: &mut Observer,
    ) -> Result<CrossValidation, Error> {
        self.cross_validate_on(configs, rows, &self.folds(rows), observer)
    }

    pub fn cross_validate_on(
        &self,
        configs: &[Box<dyn MemberConfig>],
        rows: &[usize],
        folds: &[Fold],
        observer: &mut Observer,
    ) -> Result<CrossValidation, Error> {
        let task = self.task(rows, folds);
        let prior = class_frequencies(&self.set.labels.select(task.learnable_rows()));
        if folds.is_empty() {
            let pool = Pool {
                pooling: Pooling::even(1),
                prior,
                novelty_scales: vec![NoveltyScale::NONE],
            };
            return Ok(CrossValidation {
                members: vec![configs[0].train(&task, observer)?],
                pool,
                held_out: None,
            });
        }
        let mut members = Vec::new();
        for config in configs {
            members.push(config.train(&task, observer)?);
        }
        let by_member = Vec::from_iter(members.iter().map(|member| member.held_out.clone()));
        let truth = self.set.labels.select(&held_out_rows(folds));
        let pool = Pool::fit(&by_member, &truth, prior)?;
        let held_out = HeldOut::of_folds(folds, pool.combine(&by_member)?);
        Ok(CrossValidation {
            members,
            pool,
            held_out,
        })
    }

    fn folds(&self, rows: &[usize]) -> Vec<Fold> {
        let seed = self.settings.seed().wrapping_add(1);
        let batch = self.set.batch;
        let read = if self.settings.reads_vectors() {
            batch.vectors()
        } else {
            batch.columns()
        };
        let width = read.width().max(self.set.labels.classes());
        if rows.len() > FOLDED_ROWS.min(FOLDED_VALUES / width) {
            let count = HELD_OUT_ONE_IN.max(rows.len() / HELD_OUT_ROWS);
            return self.set.folds(rows, count, 1, seed);
        }
        let folds = self.set.folds(rows, FOLDS, FOLDS, seed);
        match &folds[..] {
            // Each fold's network still has a seed of its own.
            [only] if self.set.splitter.has_validation() => vec![only.clone(); FOLDS],
            _ => folds,
        }
    }

    /// Each member's settings, with what its training chose.
    fn tuned_settings(&self, outcome: &CrossValidation) -> Vec<Box<dyn MemberConfig>> {
        let mut configs =
            Vec::from_iter(self.settings.members().iter().map(|config| config.boxed()));
        for (config, trained) in configs.iter_mut().zip(&outcome.members) {
            if let Some(tuned) = &trained.tuned {
                *config = tuned.boxed();
            }
        }
        configs
    }

    /// The model whose members have learnt `rows`.
    pub fn assemble(&self, outcome: &CrossValidation, rows: &[usize]) -> Result<Model, Error> {
        let mut pool = outcome.pool.clone();
        pool.prior = class_frequencies(&self.set.labels.select(rows));
        let mut members = Vec::new();
        for (trained, power) in outcome.members.iter().zip(&mut pool.pooling.powers) {
            members.push((trained.finish)(self.set, rows)?);
            if trained.is_averaged {
                *power *= POWER_OF_A_MEAN;
            }
        }
        Ok(Model {
            members,
            pool: Some(pool),
        })
    }

    /// Names the predictions of the trial rows, and blends the whole model's with the prior.
    fn trial(
        &self,
        outcome: &CrossValidation,
        by_member: &[Predictions],
        pooled: &Predictions,
        fold: Fold,
    ) -> Result<Trial, Error> {
        let kinds = self.settings.members().iter().map(|config| config.kind());
        let mut predictions = Vec::from_iter(
            kinds.zip(
                by_member
                    .iter()
                    .map(|member| member.log_probabilities.clone()),
            ),
        );
        let whole = match held_out::blend(self.set, &fold.training, outcome.held_out.as_ref()) {
            Some(blend) => blend.apply(&pooled.log_probabilities)?,
            None => pooled.log_probabilities.clone(),
        };
        predictions.push((self.settings.name(), whole));
        Ok(Trial {
            fold,
            predictions,
            is_tuned: false,
        })
    }

    /// Whether the members would miss the trial's rows: they are the latest, or a large part of few.
    fn is_worth_retraining(&self, trial: &Fold) -> bool {
        let rows = self.set.all_rows();
        let is_large_part = (rows.len() - trial.training.len()) * RETRAINED_ONE_IN >= rows.len();
        let are_few = self.set.splitter.count_groups(&rows) <= RETRAINED_GROUPS;
        rows.len() <= FOLDED_ROWS && (self.set.splitter.has_times() || (is_large_part && are_few))
    }
}

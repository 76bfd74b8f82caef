//! A regression as the one member of a pipeline.

use std::collections::HashMap;

use ip_amounts::Bands;
use ip_core::{Gaussians, Memory};
use ip_nn::{Observer, Schedule};
use ip_prob::{Fold, InvalidSetting, Labels, Predictions};
use ndarray::{Array2, aview1};

use super::config::{KIND, RegressionConfig};
use super::description::{AmountDescription, LearnerShare};
use super::fit::FOLDED_ROWS;
use super::forecast::Forecast;
use super::learner::Models;
use super::regression::Regression;
use super::trial::{Trial, mean_amount};
use super::{stored, wrong_labels};
use crate::batch::Batch;
use crate::error::Error;
use crate::member::{Member, MemberConfig, Purpose, Shape, Trained, Vote};
use crate::members::posterior;
use crate::model::Model;
use crate::options::{Options, take};
use crate::task::Task;
use crate::tensors::{RestoreError, Tensors};
use crate::training_set::TrainingSet;

#[derive(Debug)]
pub(crate) struct Regressor {
    pub(super) regression: Regression,
    pub(super) description: AmountDescription,
    /// The coupled field of the bands. It gives the novelty, which no learner of a mean can. A table
    /// of text alone has none, and its words give that.
    pub(super) field: Option<Box<dyn Member>>,
    /// The trees' sketch of each remembered row, if there are trees.
    pub(super) sketches: Option<Array2<f32>>,
    /// The posterior's rows, as those of any other member.
    memory: Memory,
}

/// None if the model predicts classes.
pub(crate) fn description_of(model: &Model) -> Option<AmountDescription> {
    Some(model.member::<Regressor>()?.description.clone())
}

impl MemberConfig for RegressionConfig {
    fn kind(&self) -> &'static str {
        KIND
    }

    fn recipe(_purpose: Purpose) -> Self {
        Self::default()
    }

    fn check(&self) -> Result<(), InvalidSetting> {
        self.networks.iter().try_for_each(|it| it.check())?;
        self.text.iter().try_for_each(|it| it.check())?;
        self.trees.iter().try_for_each(|it| it.check())
    }

    fn check_for_pooling(&self) -> Result<(), InvalidSetting> {
        InvalidSetting::check(false, "a regression", "the only member", "one of several")
    }

    fn take_options(&mut self, options: &mut Options) {
        if let (Some(trees), None) = (&mut self.trees, &self.networks) {
            take(&mut options.learning_rate, &mut trees.learning_rate);
        }
    }

    fn network_mut(&mut self) -> Option<(&mut Vec<usize>, &mut Schedule)> {
        let networks = self.networks.as_mut()?;
        Some((&mut networks.hidden, &mut networks.schedule))
    }

    fn seed_mut(&mut self) -> Option<&mut u64> {
        Some(&mut self.seed)
    }

    fn reads_vectors(&self) -> bool {
        false
    }

    fn reads_columns(&self) -> bool {
        self.has_column_learners()
    }

    fn reads_texts(&self) -> bool {
        self.text.is_some()
    }

    fn folds_alone(&self, set: &TrainingSet, _seed: u64) -> Vec<Fold> {
        // The folds within take the seed itself.
        Vec::from_iter(set.trial_fold(self.seed.wrapping_add(1)))
    }

    fn train(&self, task: &Task, observer: &mut Observer) -> Result<Trained, Error> {
        let rows = task.learnable_rows();
        let learnt = task.set.labels.select(rows);
        let mut description = AmountDescription {
            bands: Bands::of(learnt.amounts().ok_or_else(wrong_labels)?),
            mean: mean_amount(&learnt),
            learners: Vec::new(),
            estimates: Vec::new(),
            verdict: None,
        };
        let has_columns = task.set.batch.columns().width() > 0;
        let field = has_columns.then(|| coupled::Config::default().train(task, observer));
        let field = field.transpose()?;
        let (mut regression, held_out) = match task.folds.first() {
            Some(fold) => {
                let novelty = field.as_ref().map(|it| it.held_out.novelty.clone());
                self.fit_after_trial(task, fold, novelty, &mut description, observer)?
            }
            None => {
                let regression = self.fit_rows(task, rows, observer)?.regression;
                (regression, task.join(Vec::new()))
            }
        };
        description.learners = drop_unused_learners(&mut regression);
        Ok(Trained::new(held_out, move |set, rows| {
            let remembered = regression.posterior.rows().iter();
            let remembered = Vec::from_iter(remembered.map(|it| it.row as usize));
            let remembered = set.batch.select(&remembered);
            let trees = regression.mean.trees();
            let sketches = trees.map(|trees| trees.sketches(remembered.columns()));
            Ok(Box::new(Regressor::new(
                regression.clone(),
                description.clone(),
                field
                    .as_ref()
                    .map(|it| (it.finish)(set, rows))
                    .transpose()?,
                sketches.transpose()?,
            )?))
        }))
    }

    fn restore(&self, tensors: &Tensors, shape: &Shape) -> Result<Box<dyn Member>, RestoreError> {
        Ok(Box::new(stored::restore(tensors, shape)?))
    }
}

impl RegressionConfig {
    /// Fits without the fold's held-out rows and scores on them. Where it would miss them, it then
    /// fits again. Also returns their predictions by band.
    fn fit_after_trial(
        &self,
        task: &Task,
        fold: &Fold,
        field_novelty: Option<Vec<f64>>,
        description: &mut AmountDescription,
        observer: &mut Observer,
    ) -> Result<(Regression, Predictions), Error> {
        let trial = Trial::new(task.set, fold);
        let draft = self.fit_rows(task, &fold.training, observer)?;
        let narrowing = trial.narrowing(&draft)?;
        let mut regression = draft.regression;
        regression.posterior.narrow(narrowing);
        let novelty = field_novelty.unwrap_or_else(|| regression.text_novelty(&trial.batch));
        let forecast = Forecast::new(&regression, &description.bands, &trial.batch, novelty)?;
        let held_out = forecast.by_band_of_mean()?;
        let (estimates, verdict) = trial.score(&regression, &forecast)?;
        description.estimates = estimates;
        description.verdict = Some(verdict);

        let rows = task.learnable_rows();
        let would_miss_them = rows.len() <= FOLDED_ROWS || task.set.splitter.has_times();
        if would_miss_them && rows.len() > fold.training.len() {
            regression = self.fit_rows(task, rows, observer)?.regression;
            regression.posterior.narrow(narrowing);
        }
        Ok((regression, held_out))
    }
}

/// Returns the shares of those that count. The first stays in any case, as it shows the trend, and so
/// does that of text, which names the words.
fn drop_unused_learners(regression: &mut Regression) -> Vec<LearnerShare> {
    let mean = &mut regression.mean;
    let mut shares = Vec::new();
    for learner in std::mem::take(&mut mean.learners) {
        let place = mean.learners.len();
        let weight = mean.blend.weight(place);
        if weight > 0.0 {
            shares.push(LearnerShare {
                learner: learner.name(),
                weight,
            });
        }
        let is_text = matches!(learner.models, Models::Text { .. });
        if weight > 0.0 || place == 0 || is_text {
            mean.learners.push(learner);
        } else {
            mean.blend.remove(place);
        }
    }
    shares
}

impl Regressor {
    pub(super) fn new(
        regression: Regression,
        description: AmountDescription,
        field: Option<Box<dyn Member>>,
        sketches: Option<Array2<f32>>,
    ) -> Result<Self, Error> {
        let memory = memory_of(&regression, &description.bands).map_err(ip_nn::Error::from)?;
        Ok(Self {
            regression,
            description,
            field,
            sketches,
            memory,
        })
    }

    pub(crate) fn means(&self, batch: &Batch) -> Result<Vec<f64>, Error> {
        self.regression.means(batch)
    }

    pub(super) fn forecast(&self, batch: &Batch) -> Result<Forecast<'_>, Error> {
        let novelty = match &self.field {
            Some(field) => field.predict(batch)?.novelty,
            None => self.regression.text_novelty(batch),
        };
        Forecast::new(&self.regression, &self.description.bands, batch, novelty)
    }

    pub(crate) fn text_model(&self) -> Option<&ip_text::Model> {
        self.regression.mean.text_model()
    }

    /// The amount of each remembered row.
    pub(crate) fn amounts_by_row(&self) -> HashMap<u32, f64> {
        let rows = self.regression.posterior.rows().iter();
        rows.map(|it| (it.row, it.amount)).collect()
    }
}

fn memory_of(regression: &Regression, bands: &Bands) -> Result<Memory, ip_core::Error> {
    let rows = regression.posterior.rows();
    let points = rows
        .iter()
        .map(|it| regression.posterior.point(it.estimate));
    let points = Array2::from(Vec::from_iter(points));
    let log_vars = Array2::zeros(points.dim());
    let gaussians = Gaussians::new(points.view(), log_vars.view())?;
    let indices = rows.iter().map(|it| bands.find(it.amount)).collect();
    Memory::new(gaussians, Labels::new(indices, bands.count())?)?
        .with_ids(rows.iter().map(|it| it.row).collect())?
        .with_log_weights(rows.iter().map(|it| it.weight.ln()).collect())
}

impl Member for Regressor {
    fn predict(&self, batch: &Batch) -> Result<Predictions, Error> {
        self.forecast(batch)?.by_band()
    }

    fn store(&self, tensors: &mut Tensors) {
        stored::store(self, tensors);
    }

    fn memories(&self) -> Vec<&Memory> {
        vec![&self.memory]
    }

    fn renumber_rows(&mut self, new_number: &dyn Fn(u32) -> u32) {
        self.regression.posterior.renumber(new_number);
        self.memory.renumber(new_number);
    }

    fn votes(&self, row: &Batch) -> Result<Vec<Vec<Vote>>, Error> {
        let estimate = self.regression.estimates(row)?[0];
        let point = self.regression.posterior.point(estimate);
        let distances = match self.sketches.as_ref().zip(self.regression.mean.trees()) {
            Some((sketches, trees)) => {
                let own = trees.sketches(row.columns())?;
                posterior::squared_distances(sketches.view(), own.row(0))
            }
            None => posterior::squared_distances(self.memory.gaussians().means(), aview1(&point)),
        };
        Ok(vec![posterior::votes(&self.memory, &point, &distances)?])
    }
}

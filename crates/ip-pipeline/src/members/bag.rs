//! One CIPNN for each fold, whose probabilities are averaged.

use cipnn::{Config, Model, Validated};
use ip_core::Memory;
use ip_nn::Encoder;
use ip_prob::{Classifier, Inputs, InvalidSetting, LogProbabilities, Predictions, log_sum_exp};
use ndarray::Array2;

use crate::error::Error;
use crate::novelty::NoveltyScale;
use crate::tensors::{RestoreError, Tensors};

#[derive(Debug)]
pub(super) struct Bag<E> {
    pub models: Vec<Model<E>>,
    /// Puts the networks' novelty on one scale. A single network needs none.
    pub novelty_scales: Vec<NoveltyScale>,
}

/// Each network's held-out predictions, and the scales that their novelty has been put on.
pub(super) fn held_out<E>(networks: &[Validated<E>]) -> (Vec<Predictions>, Vec<NoveltyScale>) {
    let mut by_fold = Vec::from_iter(networks.iter().map(|network| network.held_out.clone()));
    let mut scales = Vec::new();
    if networks.len() > 1 {
        for predictions in &mut by_fold {
            let scale = NoveltyScale::of(&predictions.novelty);
            scale.apply(&mut predictions.novelty);
            scales.push(scale);
        }
    }
    (by_fold, scales)
}

fn mean_probabilities(each: &[LogProbabilities]) -> Result<LogProbabilities, Error> {
    let logs = Vec::from_iter(each.iter().map(LogProbabilities::view));
    let sums = Array2::from_shape_fn(logs[0].dim(), |place| {
        log_sum_exp(logs.iter().map(|logs| logs[place]))
    });
    Ok(LogProbabilities::from_scores(sums)?)
}

impl<E: Encoder> Bag<E> {
    pub fn of_one(model: Model<E>) -> Self {
        Self {
            models: vec![model],
            novelty_scales: Vec::new(),
        }
    }

    pub fn predict(&self, inputs: &dyn Inputs) -> Result<Predictions, Error> {
        if self.novelty_scales.is_empty() {
            return Ok(self.models[0].predict(inputs)?);
        }
        let mut each = Vec::new();
        let mut total_novelty = vec![0.0; inputs.row_count()];
        for (model, scale) in self.models.iter().zip(&self.novelty_scales) {
            let Predictions {
                log_probabilities,
                mut novelty,
            } = model.predict(inputs)?;
            scale.apply(&mut novelty);
            for (total, novelty) in total_novelty.iter_mut().zip(novelty) {
                *total += novelty;
            }
            each.push(log_probabilities);
        }
        Ok(Predictions {
            log_probabilities: mean_probabilities(&each)?,
            novelty: total_novelty
                .into_iter()
                .map(|total| total / each.len() as f64)
                .collect(),
        })
    }

    /// With draws, novelty takes a pass of its own.
    pub fn log_probabilities(&self, inputs: &dyn Inputs) -> Result<LogProbabilities, Error> {
        let each = self
            .models
            .iter()
            .map(|model| model.log_probabilities(inputs));
        let mut each = each.collect::<Result<Vec<_>, _>>()?;
        if self.novelty_scales.is_empty() {
            Ok(each.remove(0))
        } else {
            mean_probabilities(&each)
        }
    }

    pub fn memories(&self) -> Vec<&Memory> {
        self.models.iter().map(Model::memory).collect()
    }

    pub fn renumber_rows(&mut self, new_number: &dyn Fn(u32) -> u32) {
        for model in &mut self.models {
            model.renumber_rows(new_number);
        }
    }

    pub fn set_draws(&mut self, draws: usize) -> Result<(), InvalidSetting> {
        self.models
            .iter_mut()
            .try_for_each(|model| model.set_draws(draws))
    }

    pub fn store(&self, tensors: &mut Tensors, store_one: impl Fn(&Model<E>, &mut Tensors)) {
        if self.novelty_scales.is_empty() {
            return store_one(&self.models[0], tensors);
        }
        NoveltyScale::store(&self.novelty_scales, tensors);
        for (index, model) in self.models.iter().enumerate() {
            tensors.nest(&format!("network.{index}."), |tensors| {
                store_one(model, tensors)
            });
        }
    }

    pub fn restore(
        config: &Config,
        tensors: &Tensors,
        restore_one: impl Fn(&Tensors) -> Result<Model<E>, RestoreError>,
    ) -> Result<Self, RestoreError> {
        let restore = |tensors: &Tensors| -> Result<_, RestoreError> {
            Ok(restore_one(tensors)?.with_draws(config.prediction_draws, config.schedule.seed)?)
        };
        if !tensors.has("novelty_scales") {
            return Ok(Self::of_one(restore(tensors)?));
        }
        let novelty_scales = NoveltyScale::restore(tensors)?;
        let models = (0..novelty_scales.len())
            .map(|index| restore(&tensors.within(&format!("network.{index}."))));
        Ok(Self {
            models: models.collect::<Result<_, _>>()?,
            novelty_scales,
        })
    }
}

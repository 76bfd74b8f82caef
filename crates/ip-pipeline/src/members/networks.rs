//! CIPNN as a member: one network for each fold, whose probabilities are averaged.

use cipnn::{Config, Keep, Rows, Validated};
use ip_nn::{Device, Mlp, Network, Observer, Schedule};
use ip_prob::{Fold, InvalidSetting, LogProbabilities, Predictions};
use ndarray::Array2;

use super::bag::{self, Bag};
use super::{posterior, table_networks};
use crate::batch::Batch;
use crate::error::Error;
use crate::member::{Member, MemberConfig, Purpose, Shape, Trained, Vote};
use crate::options::{Options, take};
use crate::task::Task;
use crate::tensors::{RestoreError, Tensors};
use crate::training_set::Examples;

impl MemberConfig for Config {
    fn kind(&self) -> &'static str {
        "cipnn"
    }

    fn recipe(purpose: Purpose) -> Self {
        if purpose.paper {
            Self::paper()
        } else if purpose.images {
            Self::for_images()
        } else {
            Self::for_mixed_tables()
        }
    }

    fn check(&self) -> Result<(), InvalidSetting> {
        Config::check(self)
    }

    fn take_options(&mut self, options: &mut Options) {
        if options.latent.is_some() || options.gamma.as_ref().is_some_and(|gamma| gamma.len() > 1) {
            self.growth.most_latent = 0;
        }
        if options.hidden.is_some() {
            self.growth.units_a_dimension = 0;
        }
        if let Some(latent) = options.latent.take() {
            *self = self.with_latent(latent);
        }
        if self.table.is_some() {
            // A table's rows learn from the others of their batch.
            self.memory = self.memory.max(options.batch.unwrap_or(0));
        }
        take(&mut options.memory, &mut self.memory);
        take(&mut options.gamma, &mut self.gamma);
        take(&mut options.beta, &mut self.beta);
        take(&mut options.epsilon, &mut self.epsilon);
        take(&mut options.anchor, &mut self.anchor);
        if options.keep.is_some() {
            self.growth.kept_a_class = 0;
        }
        options.take_keep(&mut self.keep);
    }

    fn network_mut(&mut self) -> Option<(&mut Vec<usize>, &mut Schedule)> {
        Some((&mut self.hidden, &mut self.schedule))
    }

    fn draws_mut(&mut self) -> Option<&mut usize> {
        Some(&mut self.prediction_draws)
    }

    fn reads_vectors(&self) -> bool {
        self.table.is_none()
    }

    /// A model that keeps only its last window could not learn held-out rows afterwards.
    fn holds_out_alone(&self) -> bool {
        self.keep != Keep::Window
    }

    fn train(&self, task: &Task, observer: &mut Observer) -> Result<Trained, Error> {
        if self.table.is_some() {
            return table_networks::train(self, task, observer);
        }
        if task.folds.is_empty() {
            return train_on_every_row(self, task, observer);
        }
        let networks =
            task.train_on_folds(self.schedule.seed, observer, |fold, seed, observer| {
                train_on_fold(&self.with_seed(seed), task, fold, observer)
            })?;

        let is_averaged = networks.len() > 1;
        let (by_fold, novelty_scales) = bag::held_out(&networks);
        let trunk = networks[0].encoder.trunk.clone();
        let config = self.clone();
        let trained = Trained::new(task.join(by_fold), move |set, rows| {
            let examples = set.select(rows);
            let mut models = Vec::new();
            for network in &networks {
                let model = config.remember(network, rows_of(&examples))?;
                models.push(model.map_encoder(|network| network.top));
            }
            Ok(Box::new(Bag {
                models,
                novelty_scales: novelty_scales.clone(),
            }))
        });
        Ok(Trained {
            is_averaged,
            trunk,
            ..trained
        })
    }

    fn restore(&self, tensors: &Tensors, shape: &Shape) -> Result<Box<dyn Member>, RestoreError> {
        if self.table.is_some() {
            return table_networks::restore(self, tensors, shape);
        }
        Ok(Box::new(Bag::restore(self, tensors, |tensors| {
            posterior::restore(tensors, shape)
        })?))
    }
}

fn rows_of<'a>(examples: &'a Examples) -> Rows<'a> {
    Rows {
        inputs: examples.batch.vectors(),
        labels: &examples.labels,
    }
}

fn train_on_fold(
    config: &Config,
    task: &Task,
    fold: &Fold,
    observer: &mut Observer,
) -> Result<Validated<Network>, Error> {
    let network = task.network(|width| config.new_encoder(width))?;
    let training = task.set.select(&fold.training);
    let held_out = task.set.select(&fold.held_out);
    let mut validated =
        config.fit_encoder_validated(network, rows_of(&training), rows_of(&held_out), observer)?;
    posterior::allow_for_held_out_rows(&mut validated.held_out, task, fold);
    Ok(validated)
}

fn train_on_every_row(
    config: &Config,
    task: &Task,
    observer: &mut Observer,
) -> Result<Trained, Error> {
    let network = task.network(|width| config.new_encoder(width))?;
    let Examples { batch, labels } = task.set.select(task.learnable_rows());
    let model = config.fit_encoder(network, batch.vectors(), labels, observer)?;
    let trunk = model.encoder().trunk.clone();
    let trained = Trained::new(task.join(Vec::new()), move |_, _| {
        let (draws, seed) = model.draws();
        let top = model.encoder().top.clone();
        let model =
            cipnn::Model::new(top, model.memory().clone(), Vec::new())?.with_draws(draws, seed)?;
        Ok(Box::new(Bag::of_one(model)))
    });
    Ok(Trained { trunk, ..trained })
}

impl Member for Bag<Mlp> {
    fn predict(&self, batch: &Batch) -> Result<Predictions, Error> {
        Bag::predict(self, batch.vectors())
    }

    fn log_probabilities(&self, batch: &Batch) -> Result<LogProbabilities, Error> {
        Bag::log_probabilities(self, batch.vectors())
    }

    fn store(&self, tensors: &mut Tensors) {
        Bag::store(self, tensors, posterior::store);
    }

    fn votes(&self, row: &Batch) -> Result<Vec<Vec<Vote>>, Error> {
        posterior::votes_of_each(&self.models, row)
    }

    fn latent_points(&self, batch: &Batch) -> Result<Option<(&'static str, Array2<f64>)>, Error> {
        posterior::latent_points(&self.models[0], batch).map(Some)
    }

    fn posteriors(&self) -> &[cipnn::Model] {
        &self.models
    }

    fn renumber_rows(&mut self, new_number: &dyn Fn(u32) -> u32) {
        Bag::renumber_rows(self, new_number);
    }

    fn set_draws(&mut self, draws: usize) -> Result<(), InvalidSetting> {
        Bag::set_draws(self, draws)
    }

    fn move_to(&mut self, device: Device) -> Result<(), Error> {
        Ok(self
            .models
            .iter_mut()
            .try_for_each(|model| model.move_to(device))?)
    }
}

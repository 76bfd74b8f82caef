//! CIPNN as a member: one network for each fold, whose probabilities are averaged.

use cipnn::{Config, Keep, Rows, Validated};
use ip_nn::{Device, Network, Observer, Schedule};
use ip_prob::{Classifier, Fold, InvalidSetting, LogProbabilities, Predictions, log_sum_exp};
use ndarray::Array2;

use super::posterior;
use crate::batch::Batch;
use crate::error::Error;
use crate::member::{Member, MemberConfig, Purpose, Reasons, Shape, Trained};
use crate::novelty::NoveltyScale;
use crate::options::{Options, take};
use crate::task::Task;
use crate::tensors::{RestoreError, Tensors};
use crate::training_set::Examples;

#[derive(Debug)]
struct Networks {
    models: Vec<cipnn::Model>,
    /// Puts the networks' novelty on one scale. A single network needs none.
    novelty_scales: Vec<NoveltyScale>,
}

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
            Self::for_tables()
        }
    }

    fn check(&self) -> Result<(), InvalidSetting> {
        Config::check(self)
    }

    fn take_options(&mut self, options: &mut Options) {
        take(&mut options.latent, &mut self.latent);
        take(&mut options.memory, &mut self.memory);
        take(&mut options.gamma, &mut self.gamma);
        take(&mut options.beta, &mut self.beta);
        take(&mut options.epsilon, &mut self.epsilon);
        take(&mut options.anchor, &mut self.anchor);
        options.take_keep(&mut self.keep);
    }

    fn network_mut(&mut self) -> Option<(&mut Vec<usize>, &mut Schedule)> {
        Some((&mut self.hidden, &mut self.schedule))
    }

    fn draws_mut(&mut self) -> Option<&mut usize> {
        Some(&mut self.prediction_draws)
    }

    /// A model that keeps only its last window could not learn held-out rows afterwards.
    fn holds_out_alone(&self) -> bool {
        self.keep != Keep::Window
    }

    fn train(&self, task: &Task, observer: &mut Observer) -> Result<Trained, Error> {
        if task.folds.is_empty() {
            return train_on_every_row(self, task, observer);
        }
        let networks =
            task.train_on_folds(self.schedule.seed, observer, |fold, seed, observer| {
                let mut config = self.clone();
                config.schedule.seed = seed;
                train_on_fold(&config, task, fold, observer)
            })?;

        let is_averaged = networks.len() > 1;
        let mut by_fold = Vec::from_iter(networks.iter().map(|network| network.held_out.clone()));
        let mut novelty_scales = Vec::new();
        for predictions in by_fold.iter_mut().filter(|_| is_averaged) {
            let scale = NoveltyScale::of(&predictions.novelty);
            scale.apply(&mut predictions.novelty);
            novelty_scales.push(scale);
        }
        let trunk = networks[0].encoder.trunk.clone();
        let config = self.clone();
        let trained = Trained::new(task.join(by_fold), move |set, rows| {
            let examples = set.select(rows);
            let mut models = Vec::new();
            for network in &networks {
                let model = config.remember(network, rows_of(&examples))?;
                models.push(model.map_encoder(|network| network.top));
            }
            Ok(Box::new(Networks {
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
        let restore = |tensors: &Tensors| -> Result<_, RestoreError> {
            Ok(posterior::restore(tensors, shape)?
                .with_draws(self.prediction_draws, self.schedule.seed)?)
        };
        if !tensors.has("novelty_scales") {
            return Ok(Box::new(Networks {
                models: vec![restore(tensors)?],
                novelty_scales: Vec::new(),
            }));
        }
        let novelty_scales = NoveltyScale::restore(tensors)?;
        let models = (0..novelty_scales.len())
            .map(|index| restore(&tensors.within(&format!("network.{index}."))));
        Ok(Box::new(Networks {
            models: models.collect::<Result<_, _>>()?,
            novelty_scales,
        }))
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
        Ok(Box::new(Networks {
            models: vec![model],
            novelty_scales: Vec::new(),
        }))
    });
    Ok(Trained { trunk, ..trained })
}

fn mean_probabilities(each: &[LogProbabilities]) -> Result<LogProbabilities, Error> {
    let logs = Vec::from_iter(each.iter().map(LogProbabilities::view));
    let sums = Array2::from_shape_fn(logs[0].dim(), |place| {
        log_sum_exp(logs.iter().map(|logs| logs[place]))
    });
    Ok(LogProbabilities::from_scores(sums)?)
}

impl Member for Networks {
    fn predict(&self, batch: &Batch) -> Result<Predictions, Error> {
        if self.novelty_scales.is_empty() {
            return Ok(self.models[0].predict(batch.vectors())?);
        }
        let mut each = Vec::new();
        let mut total_novelty = vec![0.0; batch.rows()];
        for (model, scale) in self.models.iter().zip(&self.novelty_scales) {
            let Predictions {
                log_probabilities,
                mut novelty,
            } = model.predict(batch.vectors())?;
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
    fn log_probabilities(&self, batch: &Batch) -> Result<LogProbabilities, Error> {
        let each = self
            .models
            .iter()
            .map(|model| model.log_probabilities(batch.vectors()));
        let mut each = each.collect::<Result<Vec<_>, _>>()?;
        if self.novelty_scales.is_empty() {
            Ok(each.remove(0))
        } else {
            mean_probabilities(&each)
        }
    }

    fn store(&self, tensors: &mut Tensors) {
        if self.novelty_scales.is_empty() {
            return posterior::store(&self.models[0], tensors);
        }
        NoveltyScale::store(&self.novelty_scales, tensors);
        for (index, model) in self.models.iter().enumerate() {
            tensors.nest(&format!("network.{index}."), |tensors| {
                posterior::store(model, tensors)
            });
        }
    }

    fn explain(
        &self,
        row: &Batch,
        _chosen: usize,
        _rival: Option<usize>,
    ) -> Result<Reasons, Error> {
        posterior::explain(&self.models, row)
    }

    fn latent_points(&self, batch: &Batch) -> Result<Option<(&'static str, Array2<f64>)>, Error> {
        posterior::latent_points(&self.models[0], batch).map(Some)
    }

    fn posteriors(&self) -> &[cipnn::Model] {
        &self.models
    }

    fn renumber_rows(&mut self, new_number: &dyn Fn(u32) -> u32) {
        for model in &mut self.models {
            model.renumber_rows(new_number);
        }
    }

    fn set_draws(&mut self, draws: usize) -> Result<(), InvalidSetting> {
        self.models
            .iter_mut()
            .try_for_each(|model| model.set_draws(draws))
    }

    fn move_to(&mut self, device: Device) -> Result<(), Error> {
        Ok(self
            .models
            .iter_mut()
            .try_for_each(|model| model.move_to(device))?)
    }
}

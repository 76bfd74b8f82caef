//! CIPNNs that embed a table's cells, as a member.

use cipnn::{Config, Model, Rows, Validated};
use ip_core::Memory;
use ip_nn::{Device, Observer, TableCoder, TableNetwork};
use ip_prob::{InvalidSetting, LogProbabilities, Predictions};
use ndarray::Array2;

use super::bag::{self, Bag};
use super::posterior;
use super::table_parts::{coded, restore_coder, restore_network, store_coder, store_network};
use crate::batch::Batch;
use crate::error::Error;
use crate::member::{Member, Shape, Trained, Vote};
use crate::task::Task;
use crate::tensors::{RestoreError, Tensors};

#[derive(Debug)]
struct TableNetworks {
    coder: TableCoder,
    bag: Bag<TableNetwork>,
}

pub(super) fn train(
    config: &Config,
    task: &Task,
    observer: &mut Observer,
) -> Result<Trained, Error> {
    let config = config.for_classes(task.set.labels.classes());
    let pieces = config.table.unwrap_or_default().pieces;
    let coder = TableCoder::fit(
        task.set.batch.select(task.learnable_rows()).columns(),
        pieces,
    );
    let networks = train_networks(&config, &coder, task, observer)?;
    let (by_fold, novelty_scales) = bag::held_out(&networks);
    let is_averaged = networks.len() > 1;
    let trained = Trained::new(task.join(by_fold), move |set, rows| {
        let examples = set.select(rows);
        let codes = coded(&coder, &examples.batch);
        let rows = Rows {
            inputs: codes.vectors(),
            labels: &examples.labels,
        };
        let mut models = Vec::new();
        for (network, seed) in networks.iter().zip(config.schedule.seed..) {
            // Each network remembers a sample of its own.
            models.push(
                config
                    .with_seed(seed)
                    .remember(network, rows)?
                    .with_draws(config.prediction_draws, config.schedule.seed)?,
            );
        }
        let bag = Bag {
            models,
            novelty_scales: novelty_scales.clone(),
        };
        Ok(Box::new(TableNetworks {
            coder: coder.clone(),
            bag,
        }))
    });
    Ok(Trained {
        is_averaged,
        ..trained
    })
}

/// One for each fold, or else one of every row.
fn train_networks(
    config: &Config,
    coder: &TableCoder,
    task: &Task,
    observer: &mut Observer,
) -> Result<Vec<Validated<TableNetwork>>, Error> {
    let mut codes = coded(coder, task.set.batch).held();
    if let Some(groups) = task.set.splitter.groups() {
        codes = codes.with_groups(groups);
    }
    if task.folds.is_empty() {
        let batch = codes.select(task.learnable_rows());
        let labels = task.set.labels.select(task.learnable_rows());
        let rows = Rows {
            inputs: batch.vectors(),
            labels: &labels,
        };
        let encoder = config.train_table_encoder(coder, rows, None, observer)?;
        return Ok(vec![config.uncalibrated(encoder, labels.classes())]);
    }
    task.train_on_folds(config.schedule.seed, observer, |fold, seed, observer| {
        let training = codes.select(&fold.training);
        let held_out = codes.select(&fold.held_out);
        let mut validated = config.with_seed(seed).fit_table_validated(
            coder,
            Rows {
                inputs: training.vectors(),
                labels: &task.set.labels.select(&fold.training),
            },
            Rows {
                inputs: held_out.vectors(),
                labels: &task.set.labels.select(&fold.held_out),
            },
            observer,
        )?;
        posterior::allow_for_held_out_rows(&mut validated.held_out, task, fold);
        Ok(validated)
    })
}

pub(super) fn restore(
    config: &Config,
    tensors: &Tensors,
    shape: &Shape,
) -> Result<Box<dyn Member>, RestoreError> {
    let restore_one = |tensors: &Tensors| {
        let memory = posterior::restore_memory(tensors, shape)?;
        let encoder = restore_network(tensors, shape, memory.dimensions())?;
        Ok(Model::new(encoder, memory, Vec::new())?)
    };
    Ok(Box::new(TableNetworks {
        coder: restore_coder(tensors, shape)?,
        bag: Bag::restore(config, tensors, restore_one)?,
    }))
}

impl Member for TableNetworks {
    fn predict(&self, batch: &Batch) -> Result<Predictions, Error> {
        self.bag.predict(coded(&self.coder, batch).held().vectors())
    }

    fn log_probabilities(&self, batch: &Batch) -> Result<LogProbabilities, Error> {
        self.bag
            .log_probabilities(coded(&self.coder, batch).held().vectors())
    }

    fn store(&self, tensors: &mut Tensors) {
        store_coder(&self.coder, tensors);
        self.bag.store(tensors, |model, tensors| {
            store_network(model.encoder(), tensors);
            posterior::store_memory(model.memory(), tensors);
        });
    }

    fn votes(&self, row: &Batch) -> Result<Vec<Vec<Vote>>, Error> {
        posterior::votes_of_each(&self.bag.models, &coded(&self.coder, row))
    }

    fn latent_points(&self, batch: &Batch) -> Result<Option<(&'static str, Array2<f64>)>, Error> {
        posterior::latent_points(&self.bag.models[0], &coded(&self.coder, batch)).map(Some)
    }

    fn memories(&self) -> Vec<&Memory> {
        self.bag.memories()
    }

    fn renumber_rows(&mut self, new_number: &dyn Fn(u32) -> u32) {
        self.bag.renumber_rows(new_number);
    }

    fn set_draws(&mut self, draws: usize) -> Result<(), InvalidSetting> {
        self.bag.set_draws(draws)
    }

    fn move_to(&mut self, device: Device) -> Result<(), Error> {
        for model in &mut self.bag.models {
            model.encoder_mut().move_to(device)?;
        }
        Ok(())
    }
}

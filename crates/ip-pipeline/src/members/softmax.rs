//! The softmax baseline as a member.

use ip_nn::softmax::{Config, Model};
use ip_nn::{Device, Network, Observer, Schedule};
use ip_prob::{Classifier, InvalidSetting, Predictions};

use super::dense;
use crate::batch::Batch;
use crate::error::Error;
use crate::member::{Member, MemberConfig, Purpose, Shape, Trained};
use crate::task::Task;
use crate::tensors::{RestoreError, Tensors};

impl MemberConfig for Config {
    fn kind(&self) -> &'static str {
        "softmax"
    }

    fn recipe(purpose: Purpose) -> Self {
        if purpose.paper {
            Self::paper()
        } else if purpose.images {
            Self::for_images()
        } else {
            Self::default()
        }
    }

    fn check(&self) -> Result<(), InvalidSetting> {
        Config::check(self)
    }

    fn network_mut(&mut self) -> Option<(&mut Vec<usize>, &mut Schedule)> {
        Some((&mut self.hidden, &mut self.schedule))
    }

    fn holds_out_alone(&self) -> bool {
        false
    }

    /// It has folds only in an ensemble, which has no trunk.
    fn train(&self, task: &Task, observer: &mut Observer) -> Result<Trained, Error> {
        let by_fold = task.train_on_folds(self.schedule.seed, observer, |fold, _, observer| {
            let network = train_on_rows(self, task, &fold.training, observer)?.top;
            Member::predict(&Model { network }, &task.set.batch.select(&fold.held_out))
        })?;
        let Network { trunk, top, .. } =
            train_on_rows(self, task, task.learnable_rows(), observer)?;
        let trained = Trained::new(task.join(by_fold), move |_, _| {
            Ok(Box::new(Model {
                network: top.clone(),
            }))
        });
        Ok(Trained { trunk, ..trained })
    }

    fn restore(&self, tensors: &Tensors, shape: &Shape) -> Result<Box<dyn Member>, RestoreError> {
        let network = dense::restore(tensors, shape.vector_width, shape.classes)?;
        Ok(Box::new(Model { network }))
    }
}

fn train_on_rows(
    config: &Config,
    task: &Task,
    rows: &[usize],
    observer: &mut Observer,
) -> Result<Network, Error> {
    let examples = task.set.select(rows);
    let network = task.network(|width| config.new_encoder(width, examples.labels.classes()))?;
    Ok(config.fit_encoder(
        network,
        examples.batch.vectors(),
        &examples.labels,
        observer,
    )?)
}

impl Member for Model {
    fn predict(&self, batch: &Batch) -> Result<Predictions, Error> {
        Ok(Classifier::predict(self, batch.vectors())?)
    }

    fn store(&self, tensors: &mut Tensors) {
        dense::store(&self.network, tensors);
    }

    fn move_to(&mut self, device: Device) -> Result<(), Error> {
        Ok(self.network.move_to(device)?)
    }
}

//! Boosted trees as an encoder. Their scores are the latent space of one posterior.

pub(super) mod kernel;
pub(super) mod scored;
pub(crate) mod stored;
mod strata;

use ip_core::{Memory, Query};
use ip_nn::{Observer, Progress};
use ip_prob::{Error as DataError, Fold, InvalidSetting, LogProbabilities, Predictions};
use ip_trees::{Config, Model, Round, SKETCH_WIDTH};
use ndarray::Array2;

use self::kernel::Kernel;
use self::scored::{OutOfFold, centred};
use super::posterior;
use crate::batch::Batch;
use crate::error::Error;
use crate::member::{Member, MemberConfig, Purpose, Shape, Trained, Vote};
use crate::options::{Options, take};
use crate::task::Task;
use crate::tensors::{RestoreError, Tensors};
use crate::training_set::{Folding, TrainingSet};

const FOLDING: Folding = Folding {
    folds: 5,
    most_rows: 100_000,
    held_out_one_in: 10,
    held_out_rows: 50_000,
};

const SKETCHES: &str = "memory.sketches";

#[derive(Debug)]
struct Trees {
    model: Model,
    memory: Memory,
    /// Of each remembered row. Equal scores need not mean similar rows, but near sketches do.
    /// Models of format 5 have none.
    sketches: Option<Array2<f32>>,
}

impl MemberConfig for Config {
    fn kind(&self) -> &'static str {
        "trees"
    }

    fn recipe(_purpose: Purpose) -> Self {
        Self::default()
    }

    fn check(&self) -> Result<(), InvalidSetting> {
        Config::check(self)
    }

    fn take_options(&mut self, options: &mut Options) {
        take(&mut options.learning_rate, &mut self.learning_rate);
    }

    fn reads_vectors(&self) -> bool {
        false
    }

    fn most_classes(&self) -> usize {
        ip_trees::MOST_CLASSES
    }

    fn seed_mut(&mut self) -> Option<&mut u64> {
        Some(&mut self.seed)
    }

    fn folds_alone(&self, set: &TrainingSet, _seed: u64) -> Vec<Fold> {
        FOLDING.of(set, self.seed)
    }

    fn train(&self, task: &Task, observer: &mut Observer) -> Result<Trained, Error> {
        let model = grow(self, task, observer)?;
        let folds = OutOfFold::new(&model, task)?;
        let remembered = folds.remembered(&model, task.set, task.learnable_rows())?;
        let kernel = Kernel::choose(&remembered, &folds.held_out, task.set)?;
        let held_out = kernel.predict_held_out(&remembered, &folds.held_out, task.set)?;
        Ok(Trained::new(without_novelty(held_out), move |set, rows| {
            let remembered = folds.remembered(&model, set, rows)?;
            let ids = Vec::from_iter(remembered.scored.rows.iter().map(|&row| row as u32));
            let kept = set.batch.select(&remembered.scored.rows);
            Ok(Box::new(Trees {
                model: model.clone(),
                memory: kernel.memory(&remembered, ids)?,
                sketches: Some(model.sketches(kept.columns())?),
            }))
        }))
    }

    fn restore(&self, tensors: &Tensors, shape: &Shape) -> Result<Box<dyn Member>, RestoreError> {
        let model = stored::restore(tensors, shape)?;
        let memory = posterior::restore_memory(tensors, shape)?;
        DataError::check_count("scores", model.outputs(), memory.dimensions())?;
        let sketches = tensors.has(SKETCHES).then(|| tensors.get(SKETCHES));
        let sketches: Option<Array2<f32>> = sketches.transpose()?;
        if let Some(sketches) = &sketches {
            DataError::check_count("sketches", memory.rows(), sketches.nrows())?;
            DataError::check_count("values in a sketch", SKETCH_WIDTH, sketches.ncols())?;
        }
        Ok(Box::new(Trees {
            model,
            memory,
            sketches,
        }))
    }
}

/// One forest for each fold, or without folds one of every row.
pub(crate) fn grow(config: &Config, task: &Task, observer: &mut Observer) -> Result<Model, Error> {
    let every_row;
    let folds = if task.folds.is_empty() {
        every_row = [Fold {
            training: task.learnable_rows().to_vec(),
            held_out: Vec::new(),
        }];
        &every_row
    } else {
        task.folds
    };
    let report = |round: &Round| {
        observer(&Progress {
            step: round.trees,
            steps: round.most_trees,
            epoch: round.trees,
            epochs: round.most_trees,
            loss: round.loss as f32,
            checkpoint_failure: None,
        })
    };
    let inputs = task.set.batch.columns();
    Ok(match task.set.splitter.groups() {
        Some(groups) => {
            let inputs = ip_prob::Grouped { inputs, groups };
            config.fit(&inputs, task.set.labels, folds, report)
        }
        None => config.fit(inputs, task.set.labels, folds, report),
    }?)
}

/// Trees give a far row the scores of the nearest ordinary one, so they cannot tell that it is new.
fn without_novelty(log_probabilities: LogProbabilities) -> Predictions {
    Predictions {
        novelty: vec![0.0; log_probabilities.rows()],
        log_probabilities,
    }
}

impl Trees {
    fn points(&self, batch: &Batch) -> Result<Array2<f32>, Error> {
        Ok(centred(self.model.scores(batch.columns())?))
    }
}

impl Member for Trees {
    fn predict(&self, batch: &Batch) -> Result<Predictions, Error> {
        let points = self.points(batch)?;
        let posterior = self.memory.posterior(&Query::at(points.view()));
        let logs = posterior.map_err(ip_nn::Error::from)?.values;
        let logs = LogProbabilities::from_scores(logs.mapv(f64::from))?;
        Ok(without_novelty(logs))
    }

    fn store(&self, tensors: &mut Tensors) {
        stored::store(&self.model, tensors);
        posterior::store_memory(&self.memory, tensors);
        if let Some(sketches) = &self.sketches {
            tensors.put(SKETCHES, sketches.view());
        }
    }

    fn memories(&self) -> Vec<&Memory> {
        vec![&self.memory]
    }

    fn renumber_rows(&mut self, new_number: &dyn Fn(u32) -> u32) {
        self.memory.renumber(new_number);
    }

    fn votes(&self, row: &Batch) -> Result<Vec<Vec<Vote>>, Error> {
        let point = self.points(row)?;
        let distances = match &self.sketches {
            Some(sketches) => {
                let own = self.model.sketches(row.columns())?;
                posterior::squared_distances(sketches.view(), own.row(0))
            }
            None => posterior::squared_distances(self.memory.gaussians().means(), point.row(0)),
        };
        let votes = posterior::votes(&self.memory, &Vec::from_iter(point), &distances)?;
        Ok(vec![votes])
    }
}

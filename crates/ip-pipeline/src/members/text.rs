//! A linear model of the text columns. As with the trees, its scores are the latent space of one
//! posterior.

use std::ops::ControlFlow;
use std::sync::Mutex;

use ip_core::{Memory, Query};
use ip_nn::{Observer, Progress};
use ip_prob::{Error as DataError, Fold, InvalidSetting, LogProbabilities, Predictions, narrow};
use ip_text::{Config, CrossValidation, Model, Sketch, Step, Targets, sketch_distance};
use ndarray::{Array1, Array2, aview1, aview2};

use super::posterior;
use super::trees::kernel::Kernel;
use super::trees::scored::{OutOfFold, Scored, Scorer, centred};
use crate::batch::Batch;
use crate::error::Error;
use crate::member::{Member, MemberConfig, Purpose, Shape, Trained, Vote};
use crate::task::Task;
use crate::tensors::{RestoreError, Tensors};
use crate::training_set::{Folding, TrainingSet, held_out_rows};

const FOLDING: Folding = Folding {
    folds: 5,
    most_rows: 20_000,
    held_out_one_in: 8,
    held_out_rows: 5000,
};

#[derive(Debug)]
pub(crate) struct Text {
    pub model: Model,
    memory: Memory,
    /// Of each remembered row. Equal scores need not mean similar texts, but near sketches do.
    sketches: Vec<Sketch>,
}

impl Scorer for Model {
    fn points(&self, batch: &Batch) -> Result<Array2<f32>, Error> {
        Ok(centred(self.scores(batch.texts()).mapv(narrow)))
    }
}

impl MemberConfig for Config {
    fn kind(&self) -> &'static str {
        "text"
    }

    fn recipe(_purpose: Purpose) -> Self {
        Self::default()
    }

    fn check(&self) -> Result<(), InvalidSetting> {
        Config::check(self)
    }

    fn reads_vectors(&self) -> bool {
        false
    }

    fn reads_columns(&self) -> bool {
        false
    }

    fn reads_texts(&self) -> bool {
        true
    }

    fn seed_mut(&mut self) -> Option<&mut u64> {
        Some(&mut self.seed)
    }

    fn folds_alone(&self, set: &TrainingSet, _seed: u64) -> Vec<Fold> {
        FOLDING.of(set, self.seed)
    }

    fn train(&self, task: &Task, observer: &mut Observer) -> Result<Trained, Error> {
        let set = task.set;
        let outcome = cross_validate(self, task, Targets::Classes(set.labels), observer)?;
        let CrossValidation {
            tuning,
            scores,
            novelty,
            first_model,
        } = outcome;
        let held_out = Scored {
            rows: held_out_rows(task.folds),
            points: centred(scores.mapv(narrow)),
        };
        let folds = OutOfFold::of(held_out, task);
        let remembered = folds.remembered(&first_model, set, task.learnable_rows())?;
        let kernel = Kernel::choose(&remembered, &folds.held_out, set)?;
        let held_out = Predictions {
            log_probabilities: kernel.predict_held_out(&remembered, &folds.held_out, set)?,
            novelty,
        };
        let config = self.clone();
        Ok(Trained::new(held_out, move |set, rows| {
            let texts = set.batch.texts();
            let model = config.fit(texts, Targets::Classes(set.labels), rows, tuning)?;
            // The final model has learnt every row, so it would place them too surely.
            let remembered = folds.remembered(&first_model, set, rows)?;
            let kept = &remembered.scored.rows;
            let ids = kept.iter().map(|&row| row as u32).collect();
            Ok(Box::new(Text {
                memory: kernel.memory(&remembered, ids)?,
                sketches: model.sketches(&texts.select(kept)),
                model,
            }))
        }))
    }

    fn restore(&self, tensors: &Tensors, shape: &Shape) -> Result<Box<dyn Member>, RestoreError> {
        let model = restore_model(tensors)?;
        let memory = posterior::restore_memory(tensors, shape)?;
        DataError::check_count("scores", model.outputs(), memory.dimensions())?;
        let sketches: Array2<u64> = tensors.get("memory.sketches")?;
        DataError::check_count("sketches", memory.rows(), sketches.nrows())?;
        let sketches = sketches.outer_iter().map(|row| row.to_vec()[..].try_into());
        Ok(Box::new(Text {
            model,
            memory,
            sketches: sketches.collect::<Result<_, _>>()?,
        }))
    }
}

/// Cross-validates on a task's folds. Without any, the one model is untuned and learns every row.
pub(crate) fn cross_validate(
    config: &Config,
    task: &Task,
    targets: Targets,
    observer: &mut Observer,
) -> Result<CrossValidation, Error> {
    let texts = task.set.batch.texts();
    if task.folds.is_empty() {
        let tuning = config.untuned(targets);
        let first_model = config.fit(texts, targets, task.learnable_rows(), tuning)?;
        return Ok(CrossValidation {
            tuning,
            scores: Array2::zeros((0, first_model.outputs())),
            novelty: Vec::new(),
            first_model,
        });
    }
    let observer = Mutex::new(observer);
    let report = |Step { done, steps, loss }| -> ControlFlow<()> {
        let mut observer = observer.lock().expect("an observer panicked");
        observer(&Progress {
            step: done,
            steps,
            epoch: done,
            epochs: steps,
            loss: loss as f32,
            checkpoint_failure: None,
        })
    };
    Ok(config.cross_validate(texts, targets, task.folds, &report)?)
}

pub(crate) fn store_model(model: &Model, tensors: &mut Tensors) {
    tensors.put("terms", aview1(model.terms()));
    tensors.put("weights", model.weights());
    tensors.put("intercepts", aview1(model.intercepts()));
}

pub(crate) fn restore_model(tensors: &Tensors) -> Result<Model, RestoreError> {
    let terms: Array1<u32> = tensors.get("terms")?;
    let intercepts: Array1<f64> = tensors.get("intercepts")?;
    let weights = tensors.get("weights")?;
    Ok(Model::new(terms.to_vec(), weights, intercepts.to_vec())?)
}

impl Member for Text {
    fn predict(&self, batch: &Batch) -> Result<Predictions, Error> {
        Ok(Predictions {
            log_probabilities: self.log_probabilities(batch)?,
            novelty: self.model.novelty(batch.texts()),
        })
    }

    fn log_probabilities(&self, batch: &Batch) -> Result<LogProbabilities, Error> {
        let points = self.model.points(batch)?;
        let posterior = self.memory.posterior(&Query::at(points.view()));
        let logs = posterior.map_err(ip_nn::Error::from)?.values;
        Ok(LogProbabilities::from_scores(logs.mapv(f64::from))?)
    }

    fn store(&self, tensors: &mut Tensors) {
        store_model(&self.model, tensors);
        posterior::store_memory(&self.memory, tensors);
        tensors.put("memory.sketches", aview2(&self.sketches));
    }

    fn memories(&self) -> Vec<&Memory> {
        vec![&self.memory]
    }

    fn renumber_rows(&mut self, new_number: &dyn Fn(u32) -> u32) {
        self.memory.renumber(new_number);
    }

    fn votes(&self, row: &Batch) -> Result<Vec<Vec<Vote>>, Error> {
        let point = Vec::from_iter(self.model.points(row)?);
        let own = self.model.sketches(row.texts())[0];
        let distance = |other| sketch_distance(&own, other);
        let distances = Vec::from_iter(self.sketches.iter().map(distance));
        Ok(vec![posterior::votes(&self.memory, &point, &distances)?])
    }
}

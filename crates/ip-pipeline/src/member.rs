//! What a kind of model must do to be part of a pipeline.

use std::any::Any;
use std::fmt::Debug;

use ip_core::Memory;
use ip_nn::{Device, Observer, Schedule, Trunk};
use ip_prob::{Fold, InvalidSetting, LogProbabilities, Predictions};
use ndarray::Array2;
use serde::Serialize;

use crate::batch::Batch;
use crate::error::Error;
use crate::options::Options;
use crate::task::Task;
use crate::tensors::{RestoreError, Tensors};
use crate::training_set::TrainingSet;

/// A member on its own holds out one row in this many, or about this many rows.
const HELD_OUT_ONE_IN: usize = 7;
const HELD_OUT_ROWS: usize = 2000;

/// The settings of one kind of model. They train it, and restore it from a file.
pub trait MemberConfig: ConfigData + Any + Debug + Send + Sync {
    /// The name of the kind, in model files and on the command line.
    fn kind(&self) -> &'static str;

    /// The settings that suit a purpose.
    fn recipe(purpose: Purpose) -> Self
    where
        Self: Sized;

    /// Trains on a task's rows, and predicts the held-out rows of each of its folds.
    ///
    /// # Errors
    /// If training fails.
    fn train(&self, task: &Task, observer: &mut Observer) -> Result<Trained, Error>;

    /// The member that [`Member::store`] wrote.
    ///
    /// # Errors
    /// If a tensor is missing, or does not fit `shape`.
    fn restore(&self, tensors: &Tensors, shape: &Shape) -> Result<Box<dyn Member>, RestoreError>;

    /// Checks every setting that does not depend on the data.
    ///
    /// # Errors
    /// The first that is impossible.
    fn check(&self) -> Result<(), InvalidSetting> {
        Ok(())
    }

    /// Checks what pooling needs besides: probabilities that include the class frequencies.
    ///
    /// # Errors
    /// If it cannot be pooled.
    fn check_for_pooling(&self) -> Result<(), InvalidSetting> {
        Ok(())
    }

    /// Takes the options that it has a setting for, besides those of its network.
    fn take_options(&mut self, _options: &mut Options) {}

    /// Its hidden widths and its schedule, if it has a network. Only such a member is given
    /// standardised columns for certain, and can train a convolutional trunk.
    fn network_mut(&mut self) -> Option<(&mut Vec<usize>, &mut Schedule)> {
        None
    }

    /// Its seed, if it has one besides that of a network.
    fn seed_mut(&mut self) -> Option<&mut u64> {
        None
    }

    /// The number of latent points that a prediction averages over, if it draws any.
    fn draws_mut(&mut self) -> Option<&mut usize> {
        None
    }

    /// Whether it reads [`Batch::vectors`], which are then worth computing once.
    fn reads_vectors(&self) -> bool {
        true
    }

    /// Whether it reads [`Batch::columns`] or [`Batch::vectors`].
    fn reads_columns(&self) -> bool {
        true
    }

    /// Whether it reads [`Batch::texts`].
    fn reads_texts(&self) -> bool {
        false
    }

    /// The most classes that it can learn. With more, an ensemble leaves it out.
    fn most_classes(&self) -> usize {
        usize::MAX
    }

    /// Whether its training rows must have labels.
    fn needs_labels(&self) -> bool {
        true
    }

    /// Whether it holds rows out when it is the only member.
    fn holds_out_alone(&self) -> bool {
        true
    }

    /// The folds that it then wants. In an ensemble, all members get the same ones.
    fn folds_alone(&self, set: &TrainingSet, seed: u64) -> Vec<Fold> {
        Vec::from_iter(set.one_fold(HELD_OUT_ONE_IN, HELD_OUT_ROWS, seed))
    }
}

/// Copies and writes settings whose type is not known. `Clone` and `Serialize` provide it.
pub trait ConfigData {
    /// A copy.
    fn boxed(&self) -> Box<dyn MemberConfig>;

    /// The settings as a JSON object.
    fn to_json(&self) -> serde_json::Value;
}

impl<T: MemberConfig + Clone + Serialize> ConfigData for T {
    fn boxed(&self) -> Box<dyn MemberConfig> {
        Box::new(self.clone())
    }

    fn to_json(&self) -> serde_json::Value {
        // Through text, so that single-precision settings keep their short form.
        let text = serde_json::to_string(self).expect("settings are plain data");
        serde_json::from_str(&text).expect("JSON that was just written")
    }
}

/// What a recipe is for.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Purpose {
    /// Whether it is to be the paper's, exactly.
    pub paper: bool,
    /// Whether the rows are images.
    pub images: bool,
    /// Whether the member will be pooled with others.
    pub pooled: bool,
}

/// Makes the member that has learnt the given rows of the training set.
pub type Finish = Box<dyn Fn(&TrainingSet, &[usize]) -> Result<Box<dyn Member>, Error>>;

/// What training gave.
#[non_exhaustive]
pub struct Trained {
    /// The held-out rows of each fold in turn, as predicted without them.
    pub held_out: Predictions,
    /// It is given the task's own rows, and later perhaps more, which it may learn or ignore.
    pub finish: Finish,
    /// The settings with what training chose filled in, so that a second run need not search again.
    pub tuned: Option<Box<dyn MemberConfig>>,
    /// Whether the member averages the models of its folds, and so is less sure than each.
    pub is_averaged: bool,
    /// The task's trunk, as training left it.
    pub trunk: Option<Trunk>,
}

impl Trained {
    /// The outcome of a training that chose no settings and had no trunk.
    pub fn new(
        held_out: Predictions,
        finish: impl Fn(&TrainingSet, &[usize]) -> Result<Box<dyn Member>, Error> + 'static,
    ) -> Self {
        Self {
            held_out,
            finish: Box::new(finish),
            tuned: None,
            is_averaged: false,
            trunk: None,
        }
    }
}

/// What a saved member must fit.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Shape {
    /// The number of classes.
    pub classes: usize,
    /// The width of [`Batch::columns`].
    pub columns: usize,
    /// The places of the columns that hold categories.
    pub categorical_columns: Vec<usize>,
    /// The width of [`Batch::vectors`].
    pub vector_width: usize,
    /// The number of values in an image before any encoder, if the rows are images.
    pub image_values: Option<usize>,
}

/// A fitted model of one kind.
pub trait Member: Any + Debug + Send + Sync {
    /// The probabilities and the novelty of each row. Neither may depend on the other rows.
    ///
    /// # Errors
    /// If a value is one that it cannot take.
    fn predict(&self, batch: &Batch) -> Result<Predictions, Error>;

    /// Writes its numbers.
    fn store(&self, tensors: &mut Tensors);

    /// The probabilities alone, for a member whose novelty costs more.
    ///
    /// # Errors
    /// As [`Member::predict`].
    fn log_probabilities(&self, batch: &Batch) -> Result<LogProbabilities, Error> {
        Ok(self.predict(batch)?.log_probabilities)
    }

    /// For each of its memories, every remembered row's vote on a batch's only row.
    ///
    /// # Errors
    /// As [`Member::predict`].
    fn votes(&self, _row: &Batch) -> Result<Vec<Vec<Vote>>, Error> {
        Ok(Vec::new())
    }

    /// The rows in its own latent space, with a name for that, if it has one.
    ///
    /// # Errors
    /// As [`Member::predict`].
    fn latent_points(&self, _batch: &Batch) -> Result<Option<(&'static str, Array2<f64>)>, Error> {
        Ok(None)
    }

    /// Its memories of training rows.
    fn memories(&self) -> Vec<&Memory> {
        self.posteriors().iter().map(cipnn::Model::memory).collect()
    }

    /// Gives each remembered row another number, such as its place in a file.
    fn renumber_rows(&mut self, _new_number: &dyn Fn(u32) -> u32) {}

    /// Sets the number of latent points that a prediction averages over, if it draws any.
    ///
    /// # Errors
    /// If they are too many.
    fn set_draws(&mut self, _draws: usize) -> Result<(), InvalidSetting> {
        Ok(())
    }

    /// Those of its memories that lie behind dense layers, each with them. These can rebuild images.
    fn posteriors(&self) -> &[cipnn::Model] {
        &[]
    }

    /// Runs its networks on this device from now on.
    ///
    /// # Errors
    /// If the device is missing or full.
    fn move_to(&mut self, _device: Device) -> Result<(), Error> {
        Ok(())
    }
}

/// A remembered row's part in a prediction.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Vote {
    /// Its place among the training file's records, from 0.
    pub row: u32,
    /// Its class.
    pub class: u32,
    /// Its share of its memory's vote.
    pub share: f64,
    /// The share of the training rows that are less like the row than it is.
    pub likeness: f64,
    /// How many training rows it stands for.
    pub weight: f64,
}

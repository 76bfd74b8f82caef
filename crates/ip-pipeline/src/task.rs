//! What a member is asked to learn.

use std::ops::ControlFlow;
use std::sync::Mutex;

use ip_data::{Features, ImageShape};
use ip_nn::{Checkpoint, Mlp, Network, Observer, Progress, Trunk, side_by_side};
use ip_prob::{Fold, Pixels, Predictions};

use crate::error::Error;
use crate::schema::all_pixels;
use crate::training_set::TrainingSet;

/// Some rows of a training set, and their folds.
#[derive(Clone, Copy)]
pub struct Task<'a> {
    /// All rows. Every index here is one of these.
    pub set: &'a TrainingSet<'a>,
    /// The rows that it may use, in rising order. Validation rows among them may only tune it.
    pub rows: &'a [usize],
    /// The folds of those rows. There are none if nothing is to be held out.
    pub folds: &'a [Fold],
    pub(crate) images: ImageTask<'a>,
}

/// What a task on images has besides its features.
#[derive(Clone, Copy, Default)]
pub(crate) struct ImageTask<'a> {
    /// The training images, and the size that the model's schema gives them.
    pub source: Option<(&'a Features, ImageShape)>,
    /// A trunk that is to learn along with the member's network.
    pub trunk: Option<&'a Trunk>,
    pub checkpoint: Option<&'a Checkpoint>,
}

/// A trained model that has yet to learn the rows that it held out.
pub(crate) struct Draft<T> {
    pub model: T,
    /// The rows that it was trained on.
    pub rows: Vec<usize>,
    /// The predictions of every fold's held-out rows.
    pub held_out: Predictions,
}

impl Task<'_> {
    /// Its rows, less any validation rows.
    pub fn learnable_rows(&self) -> &[usize] {
        self.set.learnable_among(self.rows)
    }

    /// The training images before any encoder, if the rows are images.
    ///
    /// # Errors
    /// If a photo no longer decodes.
    pub fn pixels(&self) -> Result<Option<Pixels>, Error> {
        self.images
            .source
            .map(|(images, shape)| all_pixels(images, shape))
            .transpose()
    }

    /// The dense layers that `top` makes for so many inputs, on the trunk that is to learn, if any.
    ///
    /// # Errors
    /// Those of `top`.
    pub fn network(
        &self,
        top: impl FnOnce(usize) -> Result<Mlp, ip_nn::Error>,
    ) -> Result<Network, Error> {
        let width = match self.images.trunk {
            Some(trunk) => trunk.layout().features(),
            None => self.set.batch.vectors().width(),
        };
        Ok(Network {
            trunk: self.images.trunk.cloned(),
            top: top(width)?,
            checkpoint: self.images.checkpoint.cloned(),
        })
    }

    /// Trains on each fold, side by side, and reports their progress as that of one run. `train` is
    /// also given a seed for the fold, which is `seed` itself if there is only one.
    ///
    /// # Errors
    /// That of a fold that failed.
    pub fn train_on_folds<T: Send>(
        &self,
        seed: u64,
        observer: &mut Observer,
        train: impl Fn(&Fold, u64, &mut Observer) -> Result<T, Error> + Sync,
    ) -> Result<Vec<T>, Error> {
        let folds = self.folds;
        if let [only] = folds {
            return Ok(vec![train(only, seed, observer)?]);
        }
        let shared = Mutex::new((observer, 0));
        let jobs = Vec::from_iter(folds.iter().zip(0..));
        side_by_side(&jobs, |&(fold, index)| {
            let mut report = |progress: &Progress| -> ControlFlow<()> {
                let (observer, step) = &mut *shared.lock().expect("an observer panicked");
                *step += 1;
                let steps = (progress.steps * folds.len()).max(*step);
                observer(&Progress {
                    step: *step,
                    steps,
                    ..*progress
                })
            };
            let fold_seed = seed.wrapping_mul(folds.len() as u64).wrapping_add(index);
            train(fold, fold_seed, &mut report)
        })
    }

    /// For a member that keeps one model: that of the first fold, or without folds one of every row.
    pub(crate) fn train_first_draft<T: Send>(
        &self,
        observer: &mut Observer,
        train: impl Fn(&[usize], &mut Observer) -> Result<T, Error> + Sync,
        predict_held_out: impl Fn(&T, &Fold) -> Result<Predictions, Error> + Sync,
    ) -> Result<Draft<T>, Error> {
        let each = self.train_on_folds(0, observer, |fold, _, observer| {
            let model = train(&fold.training, observer)?;
            let held_out = predict_held_out(&model, fold)?;
            Ok((model, held_out))
        })?;
        let (models, by_fold): (Vec<_>, Vec<_>) = each.into_iter().unzip();
        let rows = self
            .folds
            .first()
            .map_or(self.learnable_rows(), |fold| &fold.training);
        let model = match models.into_iter().next() {
            Some(model) => model,
            None => train(rows, observer)?,
        };
        Ok(Draft {
            model,
            rows: rows.to_vec(),
            held_out: self.join(by_fold),
        })
    }

    /// Joins the predictions of each fold's held-out rows.
    pub fn join(&self, by_fold: Vec<Predictions>) -> Predictions {
        Predictions::concatenate(self.set.labels.classes(), by_fold)
    }
}

//! The steps of a fit, in order.

use ip_data::{Dataset, Features, NamedLabels};
use ip_nn::{Checkpoint, Observer, quietly};
use ip_prob::Labels;

use super::estimate;
use super::members::Fitting;
use super::out_of_fold::{self, OutOfFold};
use super::{checkpoint, labels, text_copies};
use crate::batch::Batch;
use crate::error::Error;
use crate::features::{FeatureStage, ImageEncoder};
use crate::findings::Findings;
use crate::pipeline::Pipeline;
use crate::recipe::Recipe;
use crate::schema::{Column, Schema, all_pixels};
use crate::settings::Settings;
use crate::splitting::{Grouping, Splitting};
use crate::task::ImageTask;
use crate::training_set::{LEAST_ROWS, TrainingSet};

/// If this many folds are all empty, so are any others.
const TRIED_FOLDS: usize = 5;

impl Recipe {
    /// Fits a model to labelled data. A CIPAE needs no labels.
    ///
    /// # Errors
    /// If the data has no labels, a setting is impossible, or training fails.
    pub fn fit(&self, data: &Dataset) -> Result<Pipeline, Error> {
        self.fit_with(data, Splitting::default(), &mut quietly)
    }

    /// [`Recipe::fit`] with groups, times or validation rows, and an observer of the training.
    ///
    /// # Errors
    /// As [`Recipe::fit`], or if the groups or times leave nothing to hold out, or the validation
    /// rows do not match the training rows.
    pub fn fit_with(
        &self,
        data: &Dataset,
        splitting: Splitting,
        observer: &mut Observer,
    ) -> Result<Pipeline, Error> {
        let run = self.run(data, splitting)?;
        run.prepare(|fitting, prepared| {
            let fitted = fitting.fit(observer)?;
            let pipeline = run.assemble(fitted, fitting.set, prepared)?;
            let checkpoint = fitting.images.checkpoint;
            Ok(Pipeline {
                checkpoint: checkpoint.map(|checkpoint| checkpoint.path.clone()),
                ..pipeline
            })
        })
    }

    pub(crate) fn predict_out_of_fold(
        &self,
        data: &Dataset,
        splitting: Splitting,
        observer: &mut Observer,
    ) -> Result<OutOfFold, Error> {
        self.run(data, splitting)?.prepare(|fitting, prepared| {
            let Prepared {
                schema, findings, ..
            } = prepared;
            out_of_fold::predict(fitting, &data.features, &schema, findings, observer)
        })
    }

    /// What `train` makes of the rows, once they are prepared as for a fit.
    pub(crate) fn with_training_set<T>(
        &self,
        data: &Dataset,
        splitting: Splitting,
        train: impl FnOnce(&Settings, &TrainingSet, Findings) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let run = self.run(data, splitting)?;
        run.prepare(|fitting, prepared| train(fitting.settings, fitting.set, prepared.findings))
    }

    fn run<'a>(&'a self, data: &'a Dataset, splitting: Splitting<'a>) -> Result<Run<'a>, Error> {
        let mut settings = self.settings_for(data)?;
        if self.images.encoder_learns() {
            // A checkpoint cannot resume a run that stops early.
            for (_, schedule) in settings.networks_mut() {
                schedule.epochs = Some(schedule.epochs_for(data.rows()));
            }
        }
        let named = labels::of_training_rows(data, settings.needs_labels())?;
        settings.keep_members_for(named.classes.len());
        let labels = labels::with_validation_rows(&named, data, splitting.validation)?;
        Ok(Run {
            recipe: self,
            settings,
            data,
            splitting,
            named,
            labels,
        })
    }
}

pub(super) struct Run<'a> {
    pub recipe: &'a Recipe,
    pub settings: Settings,
    pub data: &'a Dataset,
    pub splitting: Splitting<'a>,
    /// Of the training rows.
    pub named: NamedLabels,
    /// Of the training rows and the validation rows.
    pub labels: Labels,
}

/// What is settled before any member is trained.
pub(super) struct Prepared {
    pub schema: Schema,
    pub encoder: Option<Box<dyn ImageEncoder>>,
    pub findings: Findings,
}

impl Run<'_> {
    /// Finds the related rows and computes the features, once, for `train`.
    fn prepare<T>(
        &self,
        train: impl FnOnce(&Fitting, Prepared) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let holds_out = self.recipe.is_guarded() && self.settings.can_hold_out();
        let looks_for_relations = self.recipe.is_guarded() && !self.splitting.independent_rows;
        let mut grouping = Grouping::of(self.splitting, self.data, &self.labels)?;
        let left_out = if looks_for_relations {
            let identifiers = grouping.join_by_identifiers();
            grouping.examine_dates(identifiers, holds_out)
        } else {
            Vec::new()
        };

        let schema = self.settings.narrowed(self.schema(&left_out)?);
        let encoder = self.recipe.encoder_for(&self.data.features)?;
        let (batch, checkpoint) = self.batch(&schema, encoder.as_deref())?;

        if looks_for_relations && holds_out {
            grouping.join_similar_rows(&text_copies::WithTexts::of(&batch));
        }
        let must_hold_out = holds_out && grouping.is_declared();
        let (mut splitter, mut findings) = grouping.finish(self.recipe.is_guarded())?;
        if looks_for_relations && holds_out {
            let prose = text_copies::prose_columns(&schema, &self.data.features);
            splitter =
                text_copies::join(batch.texts(), &prose, &self.labels, splitter, &mut findings);
        }
        let batch = match splitter.groups() {
            Some(groups) => batch.with_groups(groups),
            None => batch,
        };
        let set = TrainingSet {
            batch: &batch,
            labels: &self.labels,
            splitter: &splitter,
        };
        if must_hold_out {
            check_splittable(&set)?;
        }
        if self.recipe.is_guarded() {
            findings.telltales = estimate::telltales(&set, &schema);
        }

        let trunk = encoder
            .as_deref()
            .filter(|_| self.recipe.images.encoder_learns())
            .and_then(ImageEncoder::trunk)
            .cloned();
        let images = ImageTask {
            source: schema
                .image_shape()
                .map(|shape| (&self.data.features, shape)),
            trunk: trunk.as_ref(),
            checkpoint: checkpoint.as_ref(),
        };
        let fitting = Fitting {
            settings: &self.settings,
            set: &set,
            images,
            holds_out,
        };
        let prepared = Prepared {
            schema: schema.clone(),
            encoder,
            findings,
        };
        train(&fitting, prepared)
    }

    /// `left_out` are the places of a table's columns that are no features.
    fn schema(&self, left_out: &[usize]) -> Result<Schema, Error> {
        let shape = self.recipe.images.schema_shape(&self.data.features)?;
        let Features::Table(table) = &self.data.features else {
            return Ok(Schema::Images(shape.expect("images have a shape")));
        };
        let has_amounts = self.data.amounts().is_some();
        let standardise = has_amounts || self.settings.schedule().is_some();
        let mut schema = Schema::of_table(table, left_out, standardise)?;
        if let (true, Schema::Table { columns, .. }) = (has_amounts, &mut schema) {
            columns.iter_mut().for_each(Column::let_time_run);
        }
        Ok(schema)
    }

    /// The features of the training rows and any validation rows. An encoder that is to learn needs
    /// the pixels instead, and may have a checkpoint.
    fn batch<'s>(
        &'s self,
        schema: &'s Schema,
        encoder: Option<&dyn ImageEncoder>,
    ) -> Result<(Batch<'s>, Option<Checkpoint>), Error> {
        let learning = encoder.filter(|_| self.recipe.images.encoder_learns());
        let compute = |features: &'s Features| match (learning, encoder) {
            (Some(encoder), _) => Ok(Batch::of(all_pixels(features, encoder.shape())?)),
            (None, encoder) => {
                let embedding = &self.recipe.images.embedding;
                FeatureStage {
                    schema,
                    encoder,
                    embedding,
                }
                .batch(features)
            }
        };
        let mut checkpoint = None;
        let mut batch = match learning
            .and_then(ImageEncoder::trunk)
            .zip(self.recipe.images.checkpoints.as_ref())
        {
            Some((trunk, folder)) => {
                let pixels = all_pixels(&self.data.features, trunk.shape())?;
                checkpoint = Some(checkpoint::of_run(
                    folder,
                    &self.name(),
                    trunk,
                    &pixels,
                    &self.named.labels,
                ));
                Batch::of(pixels)
            }
            None => compute(&self.data.features)?,
        };
        if let Some(validation) = self.splitting.validation {
            let later = compute(&validation.features).map_err(|error| Error::Validation {
                problem: error.to_string(),
            })?;
            batch = batch.followed_by(later);
        }
        if self.settings.reads_vectors() {
            batch = batch.held();
        }
        Ok((batch, checkpoint))
    }

    /// All that its training depends on, besides the data and the encoder.
    fn name(&self) -> String {
        let Splitting {
            groups,
            times,
            validation,
            independent_rows,
        } = self.splitting;
        let split = (groups, times, validation.is_some(), independent_rows);
        format!("{:?} {} {split:?}", self.settings, self.recipe.is_guarded())
    }
}

/// Checks that the groups and times leave something to hold out, if there are rows enough.
fn check_splittable(set: &TrainingSet) -> Result<(), Error> {
    let rows = set.all_rows();
    if rows.len() < LEAST_ROWS || !set.folds(&rows, TRIED_FOLDS, TRIED_FOLDS, 0).is_empty() {
        return Ok(());
    }
    Err(if set.splitter.has_times() {
        Error::NoLaterRows
    } else {
        Error::ClassesAreGroups
    })
}

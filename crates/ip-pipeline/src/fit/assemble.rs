//! The last step of a fit: the fitted members become a pipeline, with its thresholds and estimates.

use super::estimate::Trial;
use super::members::Fitted;
use super::run::{Prepared, Run};
use super::{conformal, held_out};
use crate::background::Background;
use crate::description::{Description, FORMAT_VERSION};
use crate::error::Error;
use crate::features::ImageEncoder;
use crate::pipeline::Pipeline;
use crate::pool::class_frequencies;
use crate::profile::Profile;
use crate::traces::Traces;
use crate::training_set::TrainingSet;
use crate::{amounts, novelty};

impl Run<'_> {
    pub(super) fn assemble(
        &self,
        fitted: Fitted,
        set: &TrainingSet,
        prepared: Prepared,
    ) -> Result<Pipeline, Error> {
        let Prepared {
            schema,
            encoder,
            findings,
        } = prepared;
        let Fitted {
            mut model,
            held_out,
            trial_novelty,
            trial,
            trunk,
        } = fitted;
        for member in &mut model.members {
            member.renumber_rows(&|row| self.data.record_of(row as usize) as u32);
        }
        let frozen = encoder.is_some() && trunk.is_none();
        let encoder = trunk
            .map(|trunk| Box::new(trunk) as Box<dyn ImageEncoder>)
            .or(encoder);
        let amounts = amounts::description_of(&model);
        let blend = (self.recipe.is_guarded() && amounts.is_none())
            .then(|| held_out::blend(set, &set.learnable_rows(), held_out.as_ref()));
        let of_trial = trial_novelty
            .as_ref()
            .zip(trial.as_ref().map(|trial| &trial.fold.held_out));
        let of_folds = held_out
            .as_ref()
            .map(|held_out| (&held_out.predictions.novelty, &held_out.rows));
        let novelty_threshold = of_trial.or(of_folds).and_then(|(novelty, rows)| {
            novelty::threshold(
                novelty,
                &set.labels.select(rows),
                self.recipe.false_alarms(),
            )
        });
        let traces = Traces::of(
            &model,
            &self.data.features,
            &schema,
            self.recipe.images.thumbnails,
        )?;
        let background = schema.image_shape().is_none().then(|| {
            let rows = set.learnable_rows();
            let training = set.select(&rows);
            Background::of(training.batch.columns(), &training.labels)
        });
        let description = Description {
            settings: self.settings.to_json(),
            schema,
            label: self.named.column.clone(),
            identifiers: crate::identifiers::names(self.data, &findings),
            classes: self.named.classes.clone(),
            amounts,
            class_frequencies: Some(class_frequencies(&self.named.labels)),
            training_rows: self.data.rows(),
            sample_rows: None,
            novelty_threshold,
            blend: blend.flatten(),
            estimates: Vec::new(),
            conformal: None,
            findings,
            profile: None,
            pixel_scale: self.data.features.pixel_scale(),
            trunk: encoder.as_ref().map(|encoder| encoder.describe()),
            frozen,
            annotation: None,
        };
        let pipeline = Pipeline {
            description,
            settings: self.settings.clone(),
            model,
            encoder,
            traces,
            background,
            embedding: Default::default(),
            format_version: FORMAT_VERSION,
            checkpoint: None,
        };
        let mut pipeline = pipeline.with_embedding(self.recipe.images.embedding.clone());

        let trial = match trial {
            Some(trial) => Some(trial),
            None => {
                Trial::of_finished(&pipeline, set, held_out.as_ref(), self.splitting.validation)?
            }
        };
        let unseen = trial.as_ref().and_then(|trial| trial.predictions.last());
        pipeline.description.profile = Some(Profile::of_training(
            &pipeline.description.schema,
            self.data,
            set.splitter.groups(),
            unseen.map(|(_, whole_model)| whole_model),
            self.recipe.false_alarms(),
        ));
        if let Some(trial) = trial.filter(|_| !pipeline.predicts_amounts()) {
            let conformal = conformal::calibrate(&pipeline, set, &trial, held_out.as_ref())?;
            pipeline.description.conformal = Some(conformal);
            let (estimates, verdict) = trial.score(set)?;
            pipeline.description.estimates = estimates;
            pipeline.description.findings.verdict = Some(verdict);
        }
        Ok(pipeline)
    }
}

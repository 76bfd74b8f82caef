//! A whole fitted model.

use std::path::PathBuf;

use ip_data::{Dataset, Features, Known, PixelScale};
use ip_eval::{Outcomes, Summary};
use ip_nn::Device;
use ip_prob::{InvalidSetting, Labels, LogProbabilities, Predictions};
use ndarray::Array2;

use crate::album::Album;
use crate::amounts::in_bands;
use crate::background::Background;
use crate::batch::Batch;
use crate::description::Description;
use crate::error::Error;
use crate::features::{Embedding, FeatureStage, ImageEncoder};
use crate::model::Model;
use crate::settings::Settings;
use crate::traces::Traces;
use crate::{novelty, pixel_scale};

/// A model with all that it needs to read data and name its classes. [`Recipe::fit`](crate::Recipe::fit)
/// makes one.
#[derive(Debug)]
pub struct Pipeline {
    pub(crate) description: Description,
    pub(crate) settings: Settings,
    pub(crate) model: Model,
    pub(crate) encoder: Option<Box<dyn ImageEncoder>>,
    pub(crate) traces: Traces,
    /// Models of images have none, and nor have those before format 6.
    pub(crate) background: Option<Background>,
    pub(crate) embedding: Embedding,
    pub(crate) format_version: u64,
    /// The last state of its encoder's training.
    pub(crate) checkpoint: Option<PathBuf>,
}

impl Pipeline {
    /// The class probabilities of each row, with its novelty. The classes of amounts are their bands; see
    /// [`Pipeline::forecast`] for the amounts themselves.
    ///
    /// # Errors
    /// If the features do not fit the schema, or hold values that the model cannot take.
    pub fn predict(&self, features: &Features) -> Result<Predictions, Error> {
        if self.predicts_amounts() {
            return self.forecast(features)?.by_band();
        }
        let parts = self.map_parts(features, |batch| self.model.predict(batch))?;
        let mut predictions = Predictions::concatenate(self.description.classes.len(), parts);
        if let Features::Table(table) = features {
            novelty::raise_for_strange_cells(&mut predictions.novelty, &self.description, table);
        }
        predictions.log_probabilities = self.blended(predictions.log_probabilities)?;
        Ok(predictions)
    }

    /// The same probabilities alone.
    ///
    /// # Errors
    /// As [`Pipeline::predict`].
    pub fn log_probabilities(&self, features: &Features) -> Result<LogProbabilities, Error> {
        let parts = self.map_parts(features, |batch| self.model.log_probabilities(batch))?;
        self.blended(LogProbabilities::concatenate(
            self.description.classes.len(),
            &parts,
        ))
    }

    /// Scores the model on labelled data, by the labels' weights if they have any.
    ///
    /// # Errors
    /// If the model predicts amounts, the data has no labels or no rows, and as [`Pipeline::predict`].
    pub fn evaluate(&self, data: &Dataset) -> Result<Summary, Error> {
        if self.predicts_amounts() {
            return Err(Error::NeedsClasses { what: "`evaluate`" });
        }
        let truth = self.truth(data)?;
        let predicted = self.log_probabilities(&data.features)?;
        Ok(Outcomes::new(&predicted, &truth)?.summary())
    }

    /// The data's labels in the model's numbering, matched by name, and in any letter case where
    /// that is clear. Classes that the model has never seen follow its own. Amounts get their bands.
    ///
    /// # Errors
    /// If the data has no labels.
    pub fn truth(&self, data: &Dataset) -> Result<Labels, Error> {
        let named = data.labels.as_ref().ok_or(Error::NoLabels)?;
        match &self.description.amounts {
            Some(amounts) => in_bands(&named.labels, &amounts.bands),
            None => Ok(named.among(&self.description.classes)?),
        }
    }

    /// The columns to read from a file for it. If `labelled`, the file must have the label.
    pub fn known(&self, labelled: bool) -> Known {
        Known {
            label: self.description.label.clone(),
            amounts: self.predicts_amounts(),
            labelled,
            identifiers: self.description.identifiers.clone(),
            pixel_scale: self.pixel_scale(),
            ..self.description.schema.known()
        }
    }

    /// The version of the file that it came from, or else the one that it would be saved as.
    pub fn format_version(&self) -> u64 {
        self.format_version
    }

    /// Everything about it but its numbers.
    pub fn description(&self) -> &Description {
        &self.description
    }

    /// The settings of its members.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Its members and their pool.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// What images pass through first, if anything.
    pub fn encoder(&self) -> Option<&dyn ImageEncoder> {
        self.encoder.as_deref()
    }

    /// The thumbnails of its remembered training photos, if it has them.
    pub fn album(&self) -> Option<&Album> {
        self.traces.album.as_ref()
    }

    /// The names of the identifiers whose text it stores. They are those of
    /// [`Roles::ids`](ip_data::Roles::ids), if it remembers any rows.
    pub fn stored_identifiers(&self) -> Vec<&str> {
        let columns = self.traces.ids.columns.iter();
        columns.map(|column| &*column.name).collect()
    }

    /// The name and the text of each stored identifier of a training row. `record` is the row's
    /// place among its file's records, from 0, as in a memory. A row that is not remembered has none.
    pub fn training_ids(&self, record: usize) -> Vec<(&str, &str)> {
        self.traces.ids.of_record(record)
    }

    /// The features that its encoder gives each image, if it has one.
    ///
    /// # Errors
    /// As [`Embedding::features`].
    pub fn embed(&self, images: &Features) -> Result<Option<Array2<f32>>, Error> {
        self.encoder()
            .map(|encoder| self.embedding.features(encoder, images))
            .transpose()
    }

    /// Averages predictions over `draws` latent points, or takes the latent mean for 0.
    ///
    /// # Errors
    /// If there are too many draws, or some for a model that has no latent Gaussians.
    pub fn with_draws(mut self, draws: usize) -> Result<Self, InvalidSetting> {
        let can_draw = self.settings.draws_mut().next().is_some();
        let requirement = format_args!("0 for a {} model", self.settings.name());
        InvalidSetting::check(can_draw || draws == 0, "draws", requirement, draws)?;
        for setting in self.settings.draws_mut() {
            *setting = draws;
        }
        self.description.settings = self.settings.to_json();
        for member in &mut self.model.members {
            member.set_draws(draws)?;
        }
        Ok(self)
    }

    /// Runs its networks and their posteriors on this device from now on. A model file names no
    /// device, and opens on the CPU.
    ///
    /// # Errors
    /// If the device is missing or full.
    pub fn on(mut self, device: Device) -> Result<Self, Error> {
        for member in &mut self.model.members {
            member.move_to(device)?;
        }
        self.encoder = self.encoder.map(|encoder| encoder.on(device)).transpose()?;
        Ok(self)
    }

    /// Sets how its encoder's features are computed. Only a frozen encoder uses the cache.
    #[must_use]
    pub fn with_embedding(mut self, mut embedding: Embedding) -> Self {
        if !self.description.frozen {
            embedding.cache = None;
        }
        self.embedding = embedding;
        self
    }

    /// Sets its [`Description::annotation`], which is saved with it.
    #[must_use]
    pub fn with_annotation(mut self, annotation: serde_json::Value) -> Self {
        self.description.annotation = Some(annotation);
        self
    }

    /// Deletes the checkpoint of its encoder's training. Call it once the model is safe.
    pub fn delete_checkpoint(&self) {
        if let Some(path) = &self.checkpoint {
            // A short run never wrote one.
            let _ = std::fs::remove_file(path);
        }
    }

    pub(crate) fn stage(&self) -> FeatureStage<'_, '_> {
        FeatureStage {
            schema: &self.description.schema,
            encoder: self.encoder(),
            embedding: &self.embedding,
        }
    }

    /// The last step of every prediction.
    pub(crate) fn blended(&self, predicted: LogProbabilities) -> Result<LogProbabilities, Error> {
        match &self.description.blend {
            Some(blend) => Ok(blend.apply(&predicted)?),
            None => Ok(predicted),
        }
    }

    fn map_parts<T>(
        &self,
        features: &Features,
        predict: impl Fn(&Batch) -> Result<T, Error>,
    ) -> Result<Vec<T>, Error> {
        let has_several_readers = self.settings.reads_vectors() && self.model.pool().is_some();
        self.stage()
            .map_parts(features, has_several_readers, predict)
    }

    fn pixel_scale(&self) -> Option<PixelScale> {
        self.description.schema.image_shape()?;
        let field_on_pixels = self.model.member().filter(|_| self.encoder.is_none());
        Some(
            self.description
                .pixel_scale
                .unwrap_or_else(|| pixel_scale::of_older_model(field_on_pixels)),
        )
    }
}

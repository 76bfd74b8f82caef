use ip_data::{Dataset, Features, Known, PixelScale};
use ip_eval::{Outcomes, Summary};
use ip_nn::{Device, Layout, Trunk};
use ip_prob::{InvalidSetting, Labels, LogProbabilities, Predictions};
use ndarray::Array2;
use serde::{Deserialize, Serialize};

use crate::schema::Views;
use crate::vision::Traces;
use crate::{
    Album, AutoConfig, Embedding, Error, Estimate, Findings, Model, PriorBlend, Schema, Settings,
    novelty,
};

/// Everything about a model but its numbers.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Description {
    /// What it was fitted with.
    pub settings: Settings,
    /// The inputs that it takes.
    pub schema: Schema,
    /// The name of the label column.
    pub label: String,
    /// The name of each class, in the order of the probabilities.
    pub classes: Vec<String>,
    /// The number of rows that it was fitted on.
    pub training_rows: usize,
    /// The novelty above which a row counts as novel, if rows were held out to set it.
    #[serde(default)]
    pub novelty_threshold: Option<f64>,
    /// How far its probabilities are drawn toward the class frequencies, if at all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub blend: Option<PriorBlend>,
    /// How its parts, and last the whole model, scored on rows that they did not learn from.
    #[serde(default)]
    pub estimates: Vec<Estimate>,
    /// What the fit found out about the rows, and what the estimates mean.
    #[serde(default)]
    pub findings: Findings,
    /// Which values of its training images stood for black and white. Models of tables have none,
    /// and nor have those before format 4.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pixel_scale: Option<PixelScale>,
    /// The convolutional network that images pass first, if there is one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trunk: Option<Layout>,
    /// Whether that kept the weights that it was given.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub frozen: bool,
}

impl Description {
    /// The number of values that the coupled field sees in a row.
    pub(crate) fn field_width(&self) -> usize {
        self.trunk
            .map_or(self.schema.width(), |layout| layout.features())
    }

    /// The number that dense layers see.
    pub(crate) fn network_width(&self) -> usize {
        self.trunk
            .map_or(self.schema.network_width(), |layout| layout.features())
    }
}

/// A classifier with all that it needs to read data and name its classes.
#[derive(Debug)]
pub struct Pipeline {
    pub(crate) description: Description,
    pub(crate) model: Model,
    pub(crate) trunk: Option<Trunk>,
    pub(crate) traces: Traces,
    pub(crate) embedding: Embedding,
    pub(crate) format_version: u64,
    /// The last state of its training, which is deleted once the model is saved.
    pub(crate) checkpoint: Option<std::path::PathBuf>,
}

impl Pipeline {
    /// The columns to read from a file for it. If `labelled`, every row must have its label.
    pub fn known(&self, labelled: bool) -> Known {
        let pixel_scale = self.pixel_scale();
        Known {
            label: self.description.label.clone(),
            labelled,
            pixel_scale,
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

    /// The classifier inside.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// Averages predictions over `draws` latent points, or takes the latent mean for 0.
    ///
    /// # Errors
    /// If there are too many draws, or some for a model that has no latent Gaussians.
    pub fn with_draws(mut self, draws: usize) -> Result<Self, InvalidSetting> {
        match &mut self.description.settings {
            Settings::Cipnn(config) | Settings::Auto(AutoConfig { cipnn: config, .. }) => {
                config.prediction_draws = draws
            }
            Settings::Cipae(config) => config.prediction_draws = draws,
            settings => InvalidSetting::check(
                draws == 0,
                "draws",
                format_args!("0 for a {} model", settings.name()),
                draws,
            )?,
        }
        self.model
            .posteriors_mut()
            .iter_mut()
            .try_for_each(|model| model.set_draws(draws))?;
        Ok(self)
    }

    /// Runs its networks and their posteriors on this device from now on. A model file names no
    /// device, and opens on the CPU.
    ///
    /// # Errors
    /// If the device is missing or full.
    pub fn on(mut self, device: Device) -> Result<Self, Error> {
        self.model.move_to(device)?;
        Ok(Self {
            trunk: self.trunk.map(|trunk| trunk.on(device)).transpose()?,
            ..self
        })
    }

    /// The thumbnails of its remembered training photos, if it has them.
    pub fn album(&self) -> Option<&Album> {
        self.traces.album.as_ref()
    }

    /// Sets how its trunk's features are computed. Only a frozen trunk uses the cache.
    #[must_use]
    pub fn with_embedding(self, embedding: Embedding) -> Self {
        let cache = embedding.cache.filter(|_| self.description.frozen);
        Self {
            embedding: Embedding { cache, ..embedding },
            ..self
        }
    }

    /// The features that its trunk gives each image, if it has one.
    ///
    /// # Errors
    /// As [`Embedding::features`].
    pub fn embed(&self, images: &Features) -> Result<Option<Array2<f32>>, Error> {
        self.trunk
            .as_ref()
            .map(|trunk| self.embedding.features(trunk, images))
            .transpose()
    }

    pub(crate) fn views<'a>(&'a self, features: &'a Features) -> Result<Views<'a>, Error> {
        self.embed(features)?.map_or_else(
            || self.description.schema.views(features),
            |features| Ok(Views::of(features)),
        )
    }

    /// The class probabilities of each row.
    ///
    /// # Errors
    /// If the features do not fit the schema, or hold values that the model cannot take.
    pub fn log_probabilities(&self, features: &Features) -> Result<LogProbabilities, Error> {
        self.blended(self.model.log_probabilities(&self.views(features)?)?)
    }

    /// The last step of every prediction.
    pub(crate) fn blended(&self, predicted: LogProbabilities) -> Result<LogProbabilities, Error> {
        match &self.description.blend {
            Some(blend) => Ok(blend.apply(&predicted)?),
            None => Ok(predicted),
        }
    }

    /// The same probabilities, with each row's novelty.
    ///
    /// # Errors
    /// As [`Pipeline::log_probabilities`].
    pub fn predict(&self, features: &Features) -> Result<Predictions, Error> {
        let Predictions {
            log_probabilities,
            mut novelty,
        } = self.model.predict(&self.views(features)?)?;
        if let (Some(threshold), Features::Table(table)) =
            (self.description.novelty_threshold, features)
        {
            novelty::raise_for_far_rows(
                &mut novelty,
                threshold,
                self.description.schema.columns(),
                table,
            );
        }
        Ok(Predictions {
            log_probabilities: self.blended(log_probabilities)?,
            novelty,
        })
    }

    /// The data's labels in the model's numbering, matched by name, and in any letter case where
    /// that is clear. Classes that the model has never seen follow its own.
    ///
    /// # Errors
    /// If the data has no labels.
    pub fn truth(&self, data: &Dataset) -> Result<Labels, Error> {
        Ok(data
            .labels
            .as_ref()
            .ok_or(Error::NoLabels)?
            .among(&self.description.classes)?)
    }

    /// Scores the model on labelled data.
    ///
    /// # Errors
    /// If the data has no labels or no rows, and as [`Pipeline::log_probabilities`].
    pub fn evaluate(&self, data: &Dataset) -> Result<Summary, Error> {
        let truth = self.truth(data)?;
        Ok(Outcomes::new(&self.log_probabilities(&data.features)?, &truth)?.summary())
    }
}

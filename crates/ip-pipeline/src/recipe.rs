//! What to fit, and how a user's few choices become every setting.

use ip_data::{Dataset, Features};
use ip_nn::Device;
use ip_prob::InvalidSetting;

use crate::amounts::RegressionConfig;
use crate::error::Error;
use crate::features::{EncoderRequest, ImageEncoder, ImageRecipe};
use crate::member::{MemberConfig, Purpose};
use crate::options::Options;
use crate::registry::Registry;
use crate::settings::{AUTO, Settings};

const DEFAULT_FALSE_ALARMS: f64 = 0.01;

/// The papers' own model, which also stands in where `auto` cannot be fitted.
const CIPNN: &str = "cipnn";

/// What to fit. The default is `auto`, with the settings that suit the data.
#[derive(Debug, Clone, Default)]
pub struct Recipe {
    /// The members.
    pub model: ModelChoice,
    /// Takes a named model's settings from its paper, and trains on every row.
    pub paper: bool,
    /// Holds nothing out, as the papers do. The model then has no threshold of novelty and no blend
    /// with the prior, and cannot be an ensemble.
    pub trains_on_every_row: bool,
    /// The seed of every random choice. Unset, each network keeps its own.
    pub seed: Option<u64>,
    /// The share of usual rows that are to count as novel. Unset, it is 0.01.
    pub false_alarms: Option<f64>,
    /// Changes to single settings.
    pub options: Options,
    /// How images reach the members.
    pub images: ImageRecipe,
    /// Where every network and its posterior run, then and afterwards.
    pub device: Device,
}

/// The members of a recipe.
#[derive(Debug, Clone, Default)]
pub enum ModelChoice {
    /// `auto`, or CIPNN under the paper's recipe or an encoder that learns.
    #[default]
    Best,
    /// `auto`, `cipnn`, `cipae`, `ipnn`, `coupled`, `trees`, `text` or `softmax`, adapted to the data and the encoder.
    Named(String),
    /// These members, as they are.
    Given(Settings),
}

impl Recipe {
    /// The default recipe of a kind of model.
    pub fn named(model: &str) -> Self {
        Self {
            model: ModelChoice::Named(model.into()),
            ..Self::default()
        }
    }

    /// The recipe of given settings, or of one model's `Config`.
    pub fn of(settings: impl Into<Settings>) -> Self {
        Self {
            model: ModelChoice::Given(settings.into()),
            ..Self::default()
        }
    }

    /// Every setting of the members, for tables or for images. It needs no data, so it also serves
    /// to check a recipe early.
    ///
    /// # Errors
    /// If a setting is impossible, or does not apply to the model.
    pub fn settings(&self, images: bool) -> Result<Settings, Error> {
        let settings = match &self.model {
            ModelChoice::Given(settings) => settings.clone(),
            ModelChoice::Named(name) => self.adapted(name, images)?,
            ModelChoice::Best if self.paper || self.images.encoder_learns() => {
                self.adapted(CIPNN, images)?
            }
            ModelChoice::Best => self.adapted(AUTO, images)?,
        };
        self.completed(settings)
    }

    /// [`Recipe::settings`] for amounts, which `auto`, `cipnn`, `trees` and `text` can predict.
    ///
    /// # Errors
    /// As that, or if the model predicts only classes.
    pub fn settings_for_amounts(&self) -> Result<Settings, Error> {
        let name = match &self.model {
            ModelChoice::Best => AUTO,
            ModelChoice::Named(name) => name,
            ModelChoice::Given(settings) => settings.name(),
        };
        let config = RegressionConfig::named(name).filter(|_| !self.paper);
        let config = config.ok_or_else(|| Error::WrongTask {
            model: name.to_owned() + if self.paper { " of the paper" } else { "" },
            expected: "classes",
            found: "amounts",
        })?;
        match &self.model {
            ModelChoice::Given(settings) if name == config.kind() => {
                self.completed(settings.clone())
            }
            _ => self.completed(config.into()),
        }
    }

    /// The settings with its options, seed and device, once they are checked.
    fn completed(&self, mut settings: Settings) -> Result<Settings, Error> {
        settings.apply(&self.options)?;
        for (_, schedule) in settings.networks_mut() {
            schedule.seed = self.seed.unwrap_or(schedule.seed);
            schedule.device = self.device;
        }
        for seed in settings.seeds_mut() {
            *seed = self.seed.unwrap_or(*seed);
        }
        settings.check()?;
        self.check_suits(&settings)?;
        Ok(settings)
    }

    /// [`Recipe::settings`] for these rows: `auto` gains the model of text if they have any, and a
    /// member that would find nothing to read is left out.
    pub(crate) fn settings_for(&self, data: &Dataset) -> Result<Settings, Error> {
        let features = &data.features;
        let mut settings = match (data.amounts(), features.image_shape()) {
            (None, shape) => self.settings(shape.is_some())?,
            (Some(_), None) => self.settings_for_amounts()?,
            (Some(_), Some(_)) => return Err(Error::NeedsClasses { what: "an image" }),
        };
        let has_texts = matches!(features, Features::Table(it) if !it.text_columns.is_empty());
        let is_given = matches!(self.model, ModelChoice::Given(_));
        if has_texts && !is_given && settings.name() == AUTO {
            settings = settings.with(ip_text::Config {
                seed: self.seed.unwrap_or_default(),
                ..Default::default()
            });
        }
        let members = settings.members().len();
        let has_columns = !has_texts || features.inputs().width() > 0;
        settings.keep_members_reading(has_columns, has_texts)?;
        if settings.members().len() < members {
            // An option may have been for a member that is now gone.
            settings.apply(&self.options)?;
        }
        Ok(settings)
    }

    /// The encoder for these images, before any training, if the recipe has one.
    ///
    /// # Errors
    /// If they are a table, or as [`Recipe::settings`] and [`Backbone::build`](crate::Backbone::build).
    pub fn encoder_for(&self, features: &Features) -> Result<Option<Box<dyn ImageEncoder>>, Error> {
        let schema = self.images.schema_shape(features)?;
        let (Some(backbone), Some(schema), Some(images)) =
            (&self.images.encoder, schema, features.image_shape())
        else {
            return Ok(None);
        };
        let settings = self.settings(true)?;
        let request = EncoderRequest {
            images,
            side: self.images.image_size,
            schema,
            seed: settings.seed(),
            is_papers_cipnn: self.paper && settings.name() == CIPNN,
        };
        Ok(Some(backbone.build(&request)?.on(self.device)?))
    }

    /// Whether rows may be set aside, and related rows are looked for.
    pub(crate) fn is_guarded(&self) -> bool {
        !self.paper && !self.trains_on_every_row
    }

    pub(crate) fn false_alarms(&self) -> f64 {
        self.false_alarms.unwrap_or(DEFAULT_FALSE_ALARMS)
    }

    fn adapted(&self, name: &str, images: bool) -> Result<Settings, Error> {
        let purpose = Purpose {
            paper: self.paper,
            images,
            pooled: false,
        };
        let mut settings = Registry::default().recipe(name, purpose)?;
        if let Some(encoder) = &self.images.encoder {
            for (hidden, schedule) in settings.networks_mut() {
                encoder.adapt(hidden, schedule, self.paper);
            }
        }
        Ok(settings)
    }

    fn check_suits(&self, settings: &Settings) -> Result<(), Error> {
        let is_single = settings.members().len() == 1;
        let is_one_network = is_single && settings.schedule().is_some();
        InvalidSetting::check(
            is_one_network || !self.images.encoder_learns(),
            "model",
            "cipnn, cipae, ipnn or softmax when the encoder is trained",
            settings.name(),
        )?;
        self.images.check()?;
        if self.false_alarms.is_some() && !(self.is_guarded() && settings.can_hold_out()) {
            return Err(Error::NoThreshold);
        }
        let for_ensembles = format_args!("default for the model {}", settings.name());
        InvalidSetting::check(
            is_single || self.is_guarded(),
            "recipe",
            for_ensembles,
            "paper",
        )?;
        Ok(InvalidSetting::check_range(
            "false_alarms",
            self.false_alarms(),
            1e-6,
            0.5,
        )?)
    }
}

//! From data to a whole model.

mod models;

use ip_data::{Dataset, Features, NamedLabels};
use ip_eval::Summary;
use ip_nn::{Device, Observer};
use ip_prob::{InvalidSetting, Labels};
use serde::{Deserialize, Serialize};

pub(crate) use models::Fitted;

use crate::schema::{Views, all_pixels};
use crate::vision::{Stem, Traces, shape_of};
use crate::{Description, EncoderKind, Error, FORMAT_VERSION, Pipeline, Schema, Settings, Vision, holdout};

/// Whether training rows are set aside, and what for.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum HoldOut {
    /// Every row is trained on, as in the papers. The model has no threshold of novelty, and
    /// `auto` cannot be fitted.
    Nothing,
    /// Some rows decide when a CIPNN stops, and set the threshold of novelty. They then join what
    /// the model remembers. Recipes that keep their last window, and softmax, hold nothing out.
    Some {
        /// The share of usual rows that are to count as novel.
        false_alarms: f64,
    },
}

impl Default for HoldOut {
    fn default() -> Self {
        Self::Some { false_alarms: 0.01 }
    }
}

impl HoldOut {
    /// Checks that it is possible, and suits the model.
    ///
    /// # Errors
    /// If it is not, or does not.
    pub fn check(self, settings: &Settings) -> Result<(), InvalidSetting> {
        match self {
            Self::Nothing => InvalidSetting::check(
                !matches!(settings, Settings::Auto(_)),
                "recipe",
                "default for --model auto",
                "paper",
            ),
            Self::Some { false_alarms } => {
                InvalidSetting::check_range("false_alarms", false_alarms, 1e-6, 0.5)
            }
        }
    }
}

/// How a model scored on training rows that nothing was tuned on.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Estimate {
    /// The model, or one of its parts.
    pub model: String,
    /// Its scores.
    pub summary: Summary,
}

impl Pipeline {
    /// Fits a model to labelled data, with the default [`HoldOut`]. A CIPAE needs no labels.
    ///
    /// # Errors
    /// If the data has no labels, a setting is impossible, or training fails.
    pub fn fit(settings: &Settings, data: &Dataset, observer: &mut Observer) -> Result<Self, Error> {
        Self::fit_with(settings, HoldOut::default(), data, observer)
    }

    /// [`Pipeline::fit`] with another choice of what is held out.
    ///
    /// # Errors
    /// As [`Pipeline::fit`].
    pub fn fit_with(
        settings: &Settings,
        hold_out: HoldOut,
        data: &Dataset,
        observer: &mut Observer,
    ) -> Result<Self, Error> {
        Self::fit_images(settings, hold_out, &Vision::default(), data, observer)
    }

    /// [`Pipeline::fit_with`] through a convolutional encoder, at another image size or on a GPU. A
    /// trunk that learns does not stop early. [`EncoderKind::adapt`] gives the settings that suit it.
    ///
    /// # Errors
    /// As [`Pipeline::fit`] and [`Vision::trunk`].
    pub fn fit_images(
        settings: &Settings,
        hold_out: HoldOut,
        vision: &Vision,
        data: &Dataset,
        observer: &mut Observer,
    ) -> Result<Self, Error> {
        settings.check()?;
        vision.check(settings)?;
        hold_out.check(settings)?;
        let NamedLabels { column: label, classes, labels } = match (&data.labels, settings) {
            (Some(named), _) => named.clone(),
            (None, Settings::Cipae(_)) => NamedLabels {
                column: "label".into(),
                classes: vec!["unlabelled".into()],
                labels: Labels::new(vec![0; data.rows()], 1)?,
            },
            (None, _) => return Err(Error::NoLabels),
        };
        ip_prob::Error::check_count("class names", labels.classes(), classes.len())?;
        ip_prob::Error::check_count("labels", data.rows(), labels.rows())?;
        let (mut settings, features, mut seed) = (settings.clone(), &data.features, 0);
        let mut vision = vision.clone();
        if let Some((_, schedule)) = settings.network_mut() {
            schedule.epochs = if vision.encoder.is_trained() {
                Some(schedule.epochs_for(data.rows()))
            } else {
                schedule.epochs
            };
            seed = schedule.seed;
            vision.device = if vision.device == Device::Cpu { schedule.device } else { vision.device };
            schedule.device = vision.device;
        }
        let shape = vision.schema_shape(features)?;
        let schema = match features {
            Features::Table(table) => Schema::of_table(table, settings.is_neural())?,
            _ => Schema::Images(shape.expect("images have a shape")),
        };
        let (mut stem, mut frozen) = (Stem::default(), None);
        let views = match vision.trunk(features, seed)? {
            Some(trunk) if vision.encoder == EncoderKind::Frozen => {
                Views::of(vision.embedding.features(frozen.insert(trunk), features)?)
            }
            Some(trunk) => {
                let (pixels, run) =
                    (all_pixels(features, shape_of(trunk.layout()))?, format!("{settings:?} {hold_out:?}"));
                stem = Stem::new(trunk, vision.checkpoints.as_deref(), &run, &pixels, &labels);
                Views::of(pixels)
            }
            None if settings.is_neural() => schema.views_for_network_training(features)?,
            None => schema.views(features)?,
        };
        let images = shape
            .filter(|_| matches!(settings, Settings::Cipae(_)))
            .map(|shape| all_pixels(features, shape))
            .transpose()?;
        let Fitted { model, held_out_novelty, estimates } = models::fit(
            &settings,
            hold_out != HoldOut::Nothing,
            &mut stem,
            &views,
            images.as_ref(),
            &labels,
            observer,
        )?;
        drop(views);
        let novelty_threshold = match hold_out {
            HoldOut::Some { false_alarms } => holdout::threshold(held_out_novelty, false_alarms),
            HoldOut::Nothing => None,
        };
        let traces = Traces::of(&model, features, &vision)?;
        let (trained, checkpoint) = stem.finish();
        let trunk = frozen.or(trained);
        let description = Description {
            settings,
            schema,
            label,
            classes,
            training_rows: data.rows(),
            novelty_threshold,
            estimates,
            pixel_scale: features.pixel_scale(),
            trunk: trunk.as_ref().map(|trunk| *trunk.layout()),
            frozen: vision.encoder == EncoderKind::Frozen,
        };
        let pipeline = Self {
            description,
            model,
            trunk,
            traces,
            embedding: Default::default(),
            format_version: FORMAT_VERSION,
            checkpoint,
        };
        Ok(pipeline.with_embedding(vision.embedding.clone()))
    }
}

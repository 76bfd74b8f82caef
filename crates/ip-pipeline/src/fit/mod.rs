//! From data to a whole model.

mod audit;
mod encoding;
mod labels;
mod models;
mod training_set;

use ip_data::{Dataset, Features};
use ip_nn::{Device, Observer};
use ip_prob::{Grouped, InvalidSetting};

pub(crate) use audit::Audit;
pub(crate) use models::{Fitted, field_predictions};
pub(crate) use training_set::{HeldOut, TrainingSet};

use crate::schema::{Views, all_pixels};
use crate::splitting::Grouping;
use crate::vision::Traces;
use crate::{
    Description, EncoderKind, Error, FORMAT_VERSION, Pipeline, Schema, Settings, Splitting, Vision,
    novelty,
};
use encoding::{Encoded, Encoding};

/// Whether training rows are set aside, and what for.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum HoldOut {
    /// Every row is trained on, as in the papers. The model has no threshold of novelty, and
    /// `auto` cannot be fitted.
    Nothing,
    /// Some rows decide when a CIPNN stops, and set the threshold of novelty and the
    /// [`PriorBlend`](crate::PriorBlend). They then join what the model remembers. Recipes that keep their last window, and softmax, hold nothing out.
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

impl Pipeline {
    /// Fits a model to labelled data, with the default [`HoldOut`]. A CIPAE needs no labels.
    ///
    /// # Errors
    /// If the data has no labels, a setting is impossible, or training fails.
    pub fn fit(
        settings: &Settings,
        data: &Dataset,
        observer: &mut Observer,
    ) -> Result<Self, Error> {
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
        Self::fit_split(
            settings,
            hold_out,
            vision,
            data,
            Splitting::default(),
            observer,
        )
    }

    /// [`Pipeline::fit_images`] for rows that have groups or times, or with validation rows.
    ///
    /// # Errors
    /// As [`Pipeline::fit_images`], or if the groups or times leave nothing to hold out, or the
    /// validation rows do not match the training rows.
    pub fn fit_split(
        settings: &Settings,
        hold_out: HoldOut,
        vision: &Vision,
        data: &Dataset,
        splitting: Splitting,
        observer: &mut Observer,
    ) -> Result<Self, Error> {
        settings.check()?;
        vision.check(settings)?;
        hold_out.check(settings)?;
        let (settings, vision) = settle(settings.clone(), vision.clone(), data.rows());
        let named = labels::of_training_rows(data, &settings)?;
        let labels = labels::with_validation_rows(&named, data, splitting.validation)?;
        let is_paper = hold_out == HoldOut::Nothing;
        let holds_out = !is_paper && models::can_hold_out(&settings);

        let mut grouping = Grouping::of(splitting, data, &labels)?;
        let looks_for_relations = !is_paper && !splitting.independent_rows;
        let identifiers = if looks_for_relations {
            grouping.join_by_identifiers()
        } else {
            Vec::new()
        };
        let shape = vision.schema_shape(&data.features)?;
        let schema = match &data.features {
            Features::Table(table) => Schema::of_table(table, &identifiers, settings.is_neural())?,
            _ => Schema::Images(shape.expect("images have a shape")),
        };
        let encoding = Encoding {
            settings: &settings,
            hold_out,
            vision: &vision,
            schema: &schema,
        };
        let Encoded {
            views,
            mut stem,
            frozen,
        } = encoding.encode(data, splitting, &named.labels)?;
        if looks_for_relations && holds_out {
            grouping.join_similar_rows(&*views.for_field);
        }
        let must_hold_out = holds_out && grouping.is_declared();
        let (splitter, mut findings) = grouping.finish()?;
        let views = match splitter.groups() {
            Some(groups) => Views {
                for_network: Box::new(Grouped {
                    inputs: views.for_network,
                    groups,
                }),
                ..views
            },
            None => views,
        };
        let set = TrainingSet {
            views: &views,
            labels: &labels,
            splitter: &splitter,
        };
        if must_hold_out {
            set.check_splittable()?;
        }
        if !is_paper {
            findings.telltales = audit::telltales(&set, &schema);
        }

        let is_auto_encoder = matches!(settings, Settings::Cipae(_));
        let images = shape
            .filter(|_| is_auto_encoder)
            .map(|shape| all_pixels(&data.features, shape))
            .transpose()?;
        let Fitted {
            mut model,
            held_out,
            audit,
        } = models::fit(
            &settings,
            holds_out,
            &mut stem,
            &set,
            images.as_ref(),
            observer,
        )?;
        model.renumber_remembered_rows(|row| data.record_of(row as usize) as u32);
        let (novelty_threshold, blend) = match hold_out {
            HoldOut::Nothing => (None, None),
            HoldOut::Some { false_alarms } => {
                let novelty = held_out
                    .as_ref()
                    .map(|held_out| held_out.predictions.novelty.clone());
                let threshold =
                    novelty.and_then(|novelty| novelty::threshold(novelty, false_alarms));
                (
                    threshold,
                    set.blend(&set.learnable_rows(), held_out.as_ref()),
                )
            }
        };

        let (trained, checkpoint) = stem.finish();
        let trunk = frozen.or(trained);
        let description = Description {
            settings: settings.clone(),
            schema: schema.clone(),
            label: named.column.clone(),
            classes: named.classes.clone(),
            training_rows: data.rows(),
            novelty_threshold,
            blend,
            estimates: Vec::new(),
            findings,
            pixel_scale: data.features.pixel_scale(),
            trunk: trunk.as_ref().map(|trunk| *trunk.layout()),
            frozen: vision.encoder == EncoderKind::Frozen,
        };
        let pipeline = Self {
            description,
            traces: Traces::of(&model, &data.features, &vision)?,
            model,
            trunk,
            embedding: Default::default(),
            format_version: FORMAT_VERSION,
            checkpoint,
        };
        let mut pipeline = pipeline.with_embedding(vision.embedding.clone());
        let audit = match audit {
            Some(audit) => Some(audit),
            None => Audit::of_finished(&pipeline, &set, held_out, splitting.validation)?,
        };
        if let Some(audit) = audit {
            let (estimates, verdict) = audit.score(&set)?;
            pipeline.description.estimates = estimates;
            pipeline.description.findings.verdict = Some(verdict);
        }
        Ok(pipeline)
    }
}

/// Gives the settings and the vision one device, and a trunk that learns its number of epochs.
fn settle<'a>(
    mut settings: Settings,
    mut vision: Vision<'a>,
    rows: usize,
) -> (Settings, Vision<'a>) {
    if let Some((_, schedule)) = settings.network_mut() {
        if vision.encoder.is_trained() {
            schedule.epochs = Some(schedule.epochs_for(rows));
        }
        if vision.device == Device::Cpu {
            vision.device = schedule.device;
        }
        schedule.device = vision.device;
    }
    (settings, vision)
}

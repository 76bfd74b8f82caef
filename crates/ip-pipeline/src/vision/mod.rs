//! How images reach a classifier: their size, and the convolutional trunk before it.

mod album;
mod embedding;
mod scale;
mod stem;
mod traces;

use std::path::PathBuf;

use ip_data::{Features, ImageShape};
use ip_nn::{Architecture, Device, Layout, Schedule, Stream, Trunk};
use ip_prob::InvalidSetting;
use serde::Serialize;

pub use album::Album;
pub use embedding::Embedding;
pub(crate) use stem::Stem;
pub(crate) use traces::Traces;
pub use traces::TrainingImages;

use crate::{Error, Settings};

/// Dense layers and the small CNN take photos as they are up to this side, or else at the second.
const SMALL_SIDES: [usize; 2] = [96, 64];

/// The side that ResNet-50's weights were trained at.
const IMAGENET_SIDE: usize = 224;

/// A recipe with dropout takes this much of it on frozen features, which are easy to overfit.
const FEATURE_DROPOUT: f32 = 0.3;

/// What comes between the pixels and a classifier's dense layers.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub enum EncoderKind {
    /// Nothing.
    #[default]
    Mlp,
    /// A small CNN, trained with them.
    Cnn,
    /// ResNet-50 with its weights as given. Each image's features are computed once.
    Frozen,
    /// ResNet-50 with every layer trained further, as in the CIPNN paper.
    FineTuned,
}

/// How a model of images is fitted. The default also suits tables.
#[derive(Debug, Clone, Default)]
pub struct Vision<'a> {
    /// The encoder.
    pub encoder: EncoderKind,
    /// The side that images are stretched to. Unset, it follows from the images and the encoder.
    pub image_size: Option<usize>,
    /// For ResNet-50, the contents of a safetensors file with torchvision's tensor names, such as
    /// [`Store::resnet50_weights`](ip_data::Store::resnet50_weights) gives.
    pub weights: &'a [u8],
    /// Whether ResNet-50 gets colours from 0 to 1, as the paper's CIPNN does, not standardised ones.
    pub raw_colours: bool,
    /// Whether the model keeps an [`Album`], which shows its training images to anyone who has it.
    /// Without one, [`Pipeline::find_training_images`](crate::Pipeline::find_training_images) finds them.
    pub thumbnails: bool,
    /// A folder where a trunk's training is saved now and then, and resumed from.
    pub checkpoints: Option<PathBuf>,
    /// How a trunk's features are computed, then and afterwards.
    pub embedding: Embedding,
    /// Where every network and its posterior run, then and afterwards. Naming a GPU here or in the
    /// settings' schedule is enough.
    pub device: Device,
}

impl EncoderKind {
    /// Whether it has a trunk that learns.
    pub fn is_trained(self) -> bool {
        matches!(self, Self::Cnn | Self::FineTuned)
    }

    /// Whether a recipe calls for [`Vision::raw_colours`]: only the paper's fine-tuned CIPNN does.
    pub fn has_raw_colours(self, settings: &Settings, paper: bool) -> bool {
        paper && self == Self::FineTuned && matches!(settings, Settings::Cipnn(_))
    }

    /// Changes a recipe's dense layers and schedule to those that go with this encoder.
    pub fn adapt(self, mut settings: Settings, paper: bool) -> Settings {
        if let Some((_, schedule)) = settings
            .network_mut()
            .filter(|(_, schedule)| schedule.input_dropout > 0.0)
        {
            schedule.input_dropout = match self {
                Self::Mlp => schedule.input_dropout,
                Self::Frozen => FEATURE_DROPOUT,
                // A trunk's filters would see holes in training alone.
                Self::Cnn | Self::FineTuned => 0.0,
            };
        }
        match (self, settings.network_mut()) {
            (Self::Cnn, Some((hidden, _))) => *hidden = vec![128],
            (Self::Frozen, Some((hidden, _))) if paper => hidden.clear(),
            (Self::FineTuned, Some((hidden, schedule))) => {
                hidden.clear();
                schedule.epochs = Some(10);
                schedule.learning_rate = 1e-4;
            }
            _ => {}
        }
        settings
    }
}

fn square(shape: ImageShape, side: usize) -> ImageShape {
    ImageShape {
        height: side,
        width: side,
        ..shape
    }
}

fn at_most(shape: ImageShape, [most, otherwise]: [usize; 2]) -> ImageShape {
    if shape.height.max(shape.width) <= most {
        shape
    } else {
        square(shape, otherwise)
    }
}

pub(crate) fn shape_of(
    &Layout {
        channels,
        height,
        width,
        ..
    }: &Layout,
) -> ImageShape {
    ImageShape {
        channels,
        height,
        width,
    }
}

impl Vision<'_> {
    /// Checks that it suits a model, before any data is at hand.
    ///
    /// # Errors
    /// If the size is impossible, or a trunk would have to learn under the coupled field.
    pub fn check(&self, settings: &Settings) -> Result<(), InvalidSetting> {
        let has_field = matches!(settings, Settings::Auto(_) | Settings::Coupled(_));
        let networks = "cipnn, cipae, ipnn or softmax when the encoder is trained";
        InvalidSetting::check(
            !(has_field && self.encoder.is_trained()),
            "model",
            networks,
            settings.name(),
        )?;
        InvalidSetting::check_range("image_size", self.image_size.unwrap_or(1), 1, 1024)
    }

    /// The size of the images in a model's schema. ResNet-50 has one of its own besides.
    pub(crate) fn schema_shape(&self, features: &Features) -> Result<Option<ImageShape>, Error> {
        let is_plain = self.encoder == EncoderKind::Mlp;
        let refuse = |expected: &str, found: &str| {
            Err(Error::WrongInputs {
                expected: expected.into(),
                found: found.into(),
            })
        };
        let shape = match (features, self.image_size) {
            (Features::Table(_), None) if is_plain => return Ok(None),
            (Features::Table(_), _) => return refuse("images", "a table"),
            (Features::Images(..) | Features::ScaledImages(..), Some(_)) if is_plain => {
                return refuse(
                    "an image size only for photos or with another encoder",
                    "an array",
                );
            }
            (Features::Images(..) | Features::ScaledImages(..), None) if is_plain => {
                return Ok(features.image_shape());
            }
            (Features::Images(shape, _) | Features::ScaledImages(shape, ..), _) => *shape,
            (Features::Photos(photos), _) => photos.usual,
        };
        Ok(Some(match self.image_size {
            Some(side) if matches!(self.encoder, EncoderKind::Mlp | EncoderKind::Cnn) => {
                square(shape, side)
            }
            _ => at_most(shape, SMALL_SIDES),
        }))
    }

    /// The trunk for these images, before any training. `seed` draws a small CNN's weights.
    ///
    /// # Errors
    /// If they are a table, or the weights are not ResNet-50's.
    pub fn trunk(&self, features: &Features, seed: u64) -> Result<Option<Trunk>, Error> {
        let (Some(small), Some(own)) = (self.schema_shape(features)?, features.image_shape())
        else {
            return Ok(None);
        };
        let layout = |architecture,
                      ImageShape {
                          channels,
                          height,
                          width,
                      },
                      standardise| Layout {
            architecture,
            channels,
            height,
            width,
            standardise,
        };
        let shape = match (self.encoder, self.image_size) {
            (EncoderKind::Mlp, _) => return Ok(None),
            (EncoderKind::Cnn, _) => {
                let rng = &mut Schedule {
                    seed,
                    ..Schedule::default()
                }
                .rng(Stream::Trunk);
                return Ok(Some(
                    Trunk::random(layout(Architecture::Cnn, small, false), rng)?.on(self.device)?,
                ));
            }
            (_, Some(side)) => square(own, side),
            (EncoderKind::FineTuned, None) => at_most(own, [IMAGENET_SIDE; 2]),
            // Fixed filters see little in a small image, and the time grows with the pixels.
            (EncoderKind::Frozen, None) => square(
                own,
                match own.height.max(own.width) {
                    ..=48 => 128,
                    49..=160 => 160,
                    _ => IMAGENET_SIDE,
                },
            ),
        };
        let layout = layout(
            Architecture::Resnet50,
            ImageShape {
                channels: 3,
                ..shape
            },
            !self.raw_colours,
        );
        layout.check()?;
        Ok(Some(
            Trunk::from_safetensors(layout, self.weights)
                .map_err(Error::Weights)?
                .on(self.device)?,
        ))
    }
}

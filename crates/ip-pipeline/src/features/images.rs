//! The part of a recipe that is about images.

use std::path::PathBuf;
use std::sync::Arc;

use ip_data::{Features, ImageShape};
use ip_prob::InvalidSetting;

use super::backbone::Backbone;
use super::embedding::Embedding;
use crate::error::Error;
use crate::sizes::{MOST_SIDE, at_most, square};

/// A model takes images as they are up to this side, or else at the second.
const MOST_OWN_SIDE: usize = 96;
const REDUCED_SIDE: usize = 64;

/// How images reach the members. The default gives them the pixels, and also suits tables.
#[derive(Debug, Clone, Default)]
pub struct ImageRecipe {
    /// What images pass through first, such as [`ResNet50`](crate::ResNet50).
    pub encoder: Option<Arc<dyn Backbone>>,
    /// The side that images are stretched to. Unset, it follows from the images and the encoder.
    pub image_size: Option<usize>,
    /// Whether the model keeps an [`Album`](crate::Album), which shows its training images to anyone
    /// who has the model.
    pub thumbnails: bool,
    /// A folder where the training of an encoder is saved now and then, and resumed from.
    pub checkpoints: Option<PathBuf>,
    /// How an encoder's features are computed, then and afterwards.
    pub embedding: Embedding,
}

impl ImageRecipe {
    pub(crate) fn encoder_learns(&self) -> bool {
        self.encoder
            .as_ref()
            .is_some_and(|encoder| encoder.learns())
    }

    pub(crate) fn check(&self) -> Result<(), InvalidSetting> {
        InvalidSetting::check_range("image_size", self.image_size.unwrap_or(1), 1, MOST_SIDE)
    }

    /// The size of the images in a model's schema, or None for a table.
    pub(crate) fn schema_shape(&self, features: &Features) -> Result<Option<ImageShape>, Error> {
        let refuse = |expected: &str, found: &str| {
            Err(Error::WrongInputs {
                expected: expected.into(),
                found: found.into(),
            })
        };
        let is_plain = self.encoder.is_none();
        let Some(own) = features.image_shape() else {
            return if is_plain && self.image_size.is_none() {
                Ok(None)
            } else {
                refuse("images", "a table")
            };
        };
        if is_plain && features.photos().is_none() {
            return match self.image_size {
                Some(_) => refuse(
                    "an image size only for photos or with another encoder",
                    "an array",
                ),
                None => Ok(Some(own)),
            };
        }
        let is_pretrained = self
            .encoder
            .as_ref()
            .is_some_and(|encoder| encoder.is_pretrained());
        Ok(Some(match self.image_size {
            Some(side) if !is_pretrained => square(own, side),
            _ => at_most(own, MOST_OWN_SIDE, REDUCED_SIDE),
        }))
    }
}

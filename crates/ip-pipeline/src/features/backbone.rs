//! The recipe of an image encoder.

use std::fmt::Debug;

use ip_data::ImageShape;
use ip_nn::Schedule;

use super::encoder::ImageEncoder;
use crate::error::Error;

/// A kind of image encoder, before it has met any images.
pub trait Backbone: Debug + Send + Sync {
    /// The encoder for some images.
    ///
    /// # Errors
    /// If its weights or the size are unusable.
    fn build(&self, request: &EncoderRequest) -> Result<Box<dyn ImageEncoder>, Error>;

    /// Whether it is trained along with a member's network. It must then build a
    /// [trunk](ImageEncoder::trunk).
    fn learns(&self) -> bool {
        false
    }

    /// Whether it has an image size of its own, so that the model's pictures can stay small.
    fn is_pretrained(&self) -> bool {
        true
    }

    /// Changes a recipe's hidden widths and schedule to those that go with it.
    fn adapt(&self, _hidden: &mut Vec<usize>, _schedule: &mut Schedule, _paper: bool) {}
}

/// What an encoder is built for.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct EncoderRequest {
    /// The usual size of the images.
    pub images: ImageShape,
    /// The side that the user asked for.
    pub side: Option<usize>,
    /// The size that they have in the model's schema.
    pub schema: ImageShape,
    /// The seed of any random weights.
    pub seed: u64,
    /// Whether the model is CIPNN under the paper's recipe.
    pub is_papers_cipnn: bool,
}

//! ResNet-50 with given weights, frozen or fine-tuned.

use std::fmt;
use std::sync::Arc;

use ip_data::ImageShape;
use ip_nn::{Architecture, Layout, Schedule, Trunk};

use super::backbone::{Backbone, EncoderRequest};
use super::encoder::ImageEncoder;
use crate::error::Error;
use crate::sizes::{at_most, square};

/// The side that its weights were trained at.
const IMAGENET_SIDE: usize = 224;

/// A recipe with dropout takes this much of it on frozen features, which are easy to overfit.
const FEATURE_DROPOUT: f32 = 0.3;

/// The CIPNN paper's fine-tuning.
const FINE_TUNING_EPOCHS: usize = 10;
const FINE_TUNING_RATE: f32 = 1e-4;

/// ResNet-50.
#[derive(Clone, Default)]
pub struct ResNet50 {
    /// The contents of a safetensors file with torchvision's tensor names, such as
    /// [`Store::resnet50_weights`](ip_data::Store::resnet50_weights) gives.
    pub weights: Arc<[u8]>,
    /// Whether every layer is trained further. Otherwise each image's features are computed once.
    pub fine_tune: bool,
}

impl fmt::Debug for ResNet50 {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter
            .debug_struct("ResNet50")
            .field("fine_tune", &self.fine_tune)
            .finish_non_exhaustive()
    }
}

impl ResNet50 {
    fn shape_for(&self, request: &EncoderRequest) -> ImageShape {
        let images = request.images;
        match request.side {
            Some(side) => square(images, side),
            None if self.fine_tune => at_most(images, IMAGENET_SIDE, IMAGENET_SIDE),
            // Fixed filters see little in a small image, and the time grows with the pixels.
            None => match images.height.max(images.width) {
                ..=48 => square(images, 128),
                49..=160 => square(images, 160),
                _ => square(images, IMAGENET_SIDE),
            },
        }
    }
}

impl Backbone for ResNet50 {
    fn build(&self, request: &EncoderRequest) -> Result<Box<dyn ImageEncoder>, Error> {
        let ImageShape { height, width, .. } = self.shape_for(request);
        // The paper's fine-tuned CIPNN gets colours from 0 to 1.
        let standardise = !(self.fine_tune && request.is_papers_cipnn);
        let layout = Layout {
            architecture: Architecture::Resnet50,
            channels: 3,
            height,
            width,
            standardise,
        };
        layout.check()?;
        Ok(Box::new(
            Trunk::from_safetensors(layout, &self.weights).map_err(Error::Weights)?,
        ))
    }

    fn learns(&self) -> bool {
        self.fine_tune
    }

    fn adapt(&self, hidden: &mut Vec<usize>, schedule: &mut Schedule, paper: bool) {
        if self.fine_tune || paper {
            hidden.clear();
        }
        if self.fine_tune {
            schedule.epochs = Some(FINE_TUNING_EPOCHS);
            schedule.learning_rate = FINE_TUNING_RATE;
            // Its filters would see holes in training alone.
            schedule.input_dropout = 0.0;
        } else if schedule.input_dropout > 0.0 {
            schedule.input_dropout = FEATURE_DROPOUT;
        }
    }
}

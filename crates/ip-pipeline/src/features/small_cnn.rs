//! A small convolutional network, trained from random weights.

use ip_data::ImageShape;
use ip_nn::{Architecture, Layout, Schedule, Stream, Trunk};

use super::backbone::{Backbone, EncoderRequest};
use super::encoder::ImageEncoder;
use crate::error::Error;

/// The width of the one dense layer on top of it.
const HIDDEN_WIDTH: usize = 128;

/// A small CNN, for small images. It learns along with a member's network.
#[derive(Debug, Clone, Copy, Default)]
pub struct SmallCnn;

impl Backbone for SmallCnn {
    fn build(&self, request: &EncoderRequest) -> Result<Box<dyn ImageEncoder>, Error> {
        let ImageShape {
            channels,
            height,
            width,
        } = request.schema;
        let layout = Layout {
            architecture: Architecture::Cnn,
            channels,
            height,
            width,
            standardise: false,
        };
        let schedule = Schedule {
            seed: request.seed,
            ..Schedule::default()
        };
        Ok(Box::new(Trunk::random(
            layout,
            &mut schedule.rng(Stream::Trunk),
        )?))
    }

    fn learns(&self) -> bool {
        true
    }

    fn is_pretrained(&self) -> bool {
        false
    }

    fn adapt(&self, hidden: &mut Vec<usize>, schedule: &mut Schedule, _paper: bool) {
        *hidden = vec![HIDDEN_WIDTH];
        // Its filters would see holes in training alone.
        schedule.input_dropout = 0.0;
    }
}

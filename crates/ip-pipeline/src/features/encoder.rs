//! What turns an image into features.

use std::fmt::Debug;

use ip_data::ImageShape;
use ip_nn::{Device, Layout, Trunk};
use ip_prob::Inputs;
use ndarray::Array2;
use serde::Deserialize;
use serde_json::Value;

use crate::error::Error;
use crate::tensors::{RestoreError, Tensors};

/// An image encoder with its weights. It is saved with the model, and runs once for all members.
pub trait ImageEncoder: Debug + Send + Sync {
    /// A JSON object from which it can be restored. `architecture` is its name in a
    /// [`Registry`](crate::Registry).
    fn describe(&self) -> Value;

    /// The size that images are stretched to.
    fn shape(&self) -> ImageShape;

    /// The number of features of an image.
    fn width(&self) -> usize;

    /// A hash of all that its features depend on, under which they are cached.
    fn fingerprint(&self) -> u64;

    /// The features of images whose pixels run from 0 to 1.
    ///
    /// # Errors
    /// If the device fails.
    fn encode(&self, images: &dyn Inputs) -> Result<Array2<f32>, Error>;

    /// Writes its weights.
    fn store(&self, tensors: &mut Tensors);

    /// The same encoder on a device.
    ///
    /// # Errors
    /// If the device is missing or full.
    fn on(self: Box<Self>, device: Device) -> Result<Box<dyn ImageEncoder>, Error>;

    /// Itself as a trunk, if it can be trained along with a member's network.
    fn trunk(&self) -> Option<&Trunk> {
        None
    }
}

impl ImageEncoder for Trunk {
    fn describe(&self) -> Value {
        serde_json::to_value(self.layout()).expect("plain data")
    }

    fn shape(&self) -> ImageShape {
        let &Layout {
            channels,
            height,
            width,
            ..
        } = self.layout();
        ImageShape {
            channels,
            height,
            width,
        }
    }

    fn width(&self) -> usize {
        self.layout().features()
    }

    fn fingerprint(&self) -> u64 {
        Trunk::fingerprint(self)
    }

    fn encode(&self, images: &dyn Inputs) -> Result<Array2<f32>, Error> {
        Ok(self.features(images)?)
    }

    fn store(&self, tensors: &mut Tensors) {
        for (name, values) in self.tensors() {
            tensors.put(&name, values.view());
        }
    }

    fn on(self: Box<Self>, device: Device) -> Result<Box<dyn ImageEncoder>, Error> {
        Ok(Box::new(Trunk::on(*self, device)?))
    }

    fn trunk(&self) -> Option<&Trunk> {
        Some(self)
    }
}

pub(crate) fn restore_trunk(
    description: &Value,
    tensors: &Tensors,
) -> Result<Box<dyn ImageEncoder>, RestoreError> {
    let layout = Layout::deserialize(description)?;
    Ok(Box::new(Trunk::from_tensors(layout, |name| {
        tensors.get(name).ok()
    })?))
}

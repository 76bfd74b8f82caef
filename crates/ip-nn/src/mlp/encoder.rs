//! An [`Mlp`] as an encoder: by the fused kernels, or on its device.

use ndarray::{Array2, ArrayView2};

use super::learner::MlpLearner;
use super::network::Mlp;
use crate::candle::layers::dense;
use crate::candle::learner::{NetworkShape, PlacedLearner};
use crate::device::Device;
use crate::encoder::{Encoder, Learner};
use crate::error::Error;
use crate::product::product;

impl Encoder for Mlp {
    fn input_width(&self) -> usize {
        self.layers[0].weights.rows()
    }

    fn encode(&self, inputs: ArrayView2<f32>) -> Result<Array2<f32>, Error> {
        ip_prob::Error::check_count("input columns", self.input_width(), inputs.ncols())?;
        if let Some(outputs) = self.placement.run(inputs, dense)? {
            return Ok(outputs);
        }
        let outputs = self.activations(product(inputs, &self.layers[0].weights));
        Ok(outputs[outputs.len() - 1].view().to_owned())
    }

    fn learner(&mut self) -> Box<dyn Learner + '_> {
        if self.device() == Device::Cpu {
            return Box::new(MlpLearner::new(self));
        }
        let shape = NetworkShape {
            trunk: None,
            input_width: self.input_width(),
            output_gain: self.output_gain,
        };
        Box::new(PlacedLearner::new(shape, vec![self]))
    }

    fn device(&self) -> Device {
        self.placement.device
    }
}

//! A user's own candle module as an encoder.

use candle_core::{Module, Tensor, Var};
use ip_prob::Inputs;
use ndarray::{Array2, ArrayView2, s};

use super::adam::Adam;
use super::tensor::{backward, download, into_tensor};
use crate::device::Device;
use crate::encoder::{CHUNK_ROWS, Encoder, Learner, gather};
use crate::error::Error;

/// Any candle module from a matrix of input rows to a matrix of output rows, as an [`Encoder`].
///
/// It runs on the device of its variables. For a GPU, build the module on [`Device::handle`], and
/// set [`Schedule::device`](crate::Schedule::device) so that the head trains there too.
///
/// As in candle, a clone shares the variables: training either changes both.
#[derive(Debug, Clone)]
pub struct CandleEncoder<M> {
    /// The module.
    pub module: M,
    /// What training may change: single-precision variables, all on one device.
    pub variables: Vec<Var>,
    /// The number of values in an input row.
    pub input_width: usize,
}

impl<M: Module> CandleEncoder<M> {
    fn handle(&self) -> &candle_core::Device {
        match self.variables.first() {
            Some(variable) => variable.device(),
            None => &candle_core::Device::Cpu,
        }
    }

    fn run(&self, rows: Array2<f32>) -> candle_core::Result<Tensor> {
        let rows = into_tensor(rows)?.to_device(self.handle())?;
        self.module.forward(&rows)
    }
}

impl<M: Module + Send + Sync> Encoder for CandleEncoder<M> {
    fn input_width(&self) -> usize {
        self.input_width
    }

    fn encode(&self, inputs: ArrayView2<f32>) -> Result<Array2<f32>, Error> {
        // candle's products pick their order of summation by shape, so every chunk gets the same.
        let mut padded = Array2::zeros((inputs.nrows().max(CHUNK_ROWS), inputs.ncols()));
        padded.slice_mut(s![..inputs.nrows(), ..]).assign(&inputs);
        let encoded = self.run(padded)?.narrow(0, 0, inputs.nrows())?;
        Ok(download(&encoded)?)
    }

    fn learner(&mut self) -> Box<dyn Learner + '_> {
        Box::new(ModuleLearner {
            adam: Adam::new(self.variables.clone()),
            encoder: self,
            output: None,
            saved: Vec::new(),
        })
    }

    fn device(&self) -> Device {
        if self.handle().is_cuda() {
            Device::Cuda
        } else {
            Device::Cpu
        }
    }
}

/// A [`CandleEncoder`] in training.
struct ModuleLearner<'a, M> {
    encoder: &'a CandleEncoder<M>,
    adam: Adam,
    /// The last batch's output, with its graph.
    output: Option<Tensor>,
    saved: Vec<Tensor>,
}

impl<M: Module + Send + Sync> Learner for ModuleLearner<'_, M> {
    fn forward(&mut self, inputs: &dyn Inputs, rows: &[usize]) -> Result<Array2<f32>, Error> {
        let output = self.encoder.run(gather(inputs, rows)?)?;
        let encoded = download(&output)?;
        self.output = Some(output);
        Ok(encoded)
    }

    fn update(&mut self, gradient: Array2<f32>, learning_rate: f32) -> Result<(), Error> {
        let output = self.output.take().ok_or(Error::NoRows)?;
        let gradients = backward(&output, gradient.view())?;
        Ok(self.adam.step(&gradients, learning_rate)?)
    }

    fn set_weight_decay(&mut self, decay: f32) {
        self.adam.weight_decay = decay;
    }

    fn save(&mut self) -> Result<(), Error> {
        let variables = self.encoder.variables.iter();
        self.saved = variables
            .map(|variable| variable.detach().copy())
            .collect::<Result<_, _>>()?;
        Ok(())
    }

    fn restore(&mut self) -> Result<(), Error> {
        for (variable, saved) in self.encoder.variables.iter().zip(&self.saved) {
            variable.set(saved)?;
        }
        Ok(())
    }

    fn encoder(&self) -> &dyn Encoder {
        self.encoder
    }
}

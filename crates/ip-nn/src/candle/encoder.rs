use candle_core::{Module, Tensor, Var};
use ip_prob::Inputs;
use ndarray::{Array2, ArrayView2, s};

use super::Adam;
use super::ops::scalar_op;
use super::tensor::{into_tensor, with_matrix};
use crate::encoder::{CHUNK_ROWS, gather};
use crate::{Encoder, Error, Learner};

/// Any candle module from a matrix of input rows to a matrix of output rows, as an [`Encoder`].
#[derive(Debug)]
pub struct CandleEncoder<M> {
    /// The module.
    pub module: M,
    /// What training may change.
    pub variables: Vec<Var>,
    /// The number of values in an input row.
    pub input_width: usize,
}

impl<M: Module + Send + Sync> Encoder for CandleEncoder<M> {
    fn input_width(&self) -> usize {
        self.input_width
    }

    fn encode(&self, inputs: ArrayView2<f32>) -> Result<Array2<f32>, Error> {
        // candle's products pick their order of summation by shape, so every chunk gets the same.
        let mut padded = Array2::zeros((inputs.nrows().max(CHUNK_ROWS), inputs.ncols()));
        padded.slice_mut(s![..inputs.nrows(), ..]).assign(&inputs);
        let encoded = self.module.forward(&into_tensor(padded)?)?;
        Ok(values(&encoded.narrow(0, 0, inputs.nrows())?)?)
    }

    fn learner(&mut self) -> Box<dyn Learner + '_> {
        Box::new(Autograd {
            adam: Adam::new(self.variables.clone()),
            encoder: self,
            encoded: None,
            saved: Vec::new(),
        })
    }
}

fn values(encoded: &Tensor) -> candle_core::Result<Array2<f32>> {
    encoded.dims2()?;
    with_matrix(encoded, |values| values.to_owned())
}

struct Autograd<'a, M> {
    encoder: &'a CandleEncoder<M>,
    adam: Adam,
    encoded: Option<Tensor>,
    saved: Vec<Tensor>,
}

impl<M: Module + Send + Sync> Learner for Autograd<'_, M> {
    fn forward(&mut self, inputs: &dyn Inputs, rows: &[usize]) -> Result<Array2<f32>, Error> {
        let inputs = gather(inputs, rows)?;
        Ok(values(self.encoded.insert(
            self.encoder.module.forward(&into_tensor(inputs)?)?,
        ))?)
    }

    fn update(&mut self, gradient: Array2<f32>, learning_rate: f32) -> Result<(), Error> {
        let encoded = self.encoded.take().ok_or(Error::NoRows)?;
        Ok(self.adam.step(
            &scalar_op("head", &encoded, 0.0, gradient)?.backward()?,
            learning_rate,
        )?)
    }

    fn set_weight_decay(&mut self, decay: f32) {
        self.adam.weight_decay = decay;
    }

    fn save(&mut self) -> Result<(), Error> {
        self.saved = self
            .encoder
            .variables
            .iter()
            .map(|variable| variable.detach().copy())
            .collect::<Result<_, _>>()?;
        Ok(())
    }

    fn restore(&mut self) -> Result<(), Error> {
        Ok(self
            .encoder
            .variables
            .iter()
            .zip(&self.saved)
            .try_for_each(|(variable, saved)| variable.set(saved))?)
    }

    fn encoder(&self) -> &dyn Encoder {
        self.encoder
    }
}

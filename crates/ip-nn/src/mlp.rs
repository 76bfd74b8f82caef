use candle_core::{Device, Module, Tensor, Var};
use ip_prob::InvalidSetting;
use ndarray::{Array1, Array2};
use rand::Rng as _;

use crate::ops::{Activation, dense};
use crate::tensor::{into_tensor, with_matrix};
use crate::{Encoder, Error, Rng};

/// With gradients and Adam's moments, this many weights take about 5 GB.
const MAX_WEIGHTS: usize = 250_000_000;
const MAX_LAYERS: usize = 100;

/// The numbers of one dense layer.
#[derive(Debug, Clone, PartialEq)]
pub struct Layer {
    /// One row an input, one column an output.
    pub weights: Array2<f32>,
    /// One value an output.
    pub bias: Array1<f32>,
}

/// Dense layers with a ReLU after all but the last.
#[derive(Debug)]
pub struct Mlp {
    layers: Vec<(Var, Var)>,
}

impl Mlp {
    /// Weights and biases uniform in `+-1 / sqrt(inputs of the layer)`.
    ///
    /// # Errors
    /// If a width is 0, or there would be over 100 layers or 250 million weights.
    pub fn new(inputs: usize, hidden: &[usize], outputs: usize, rng: &mut Rng) -> Result<Self, Error> {
        Self::check_hidden(hidden)?;
        InvalidSetting::check(inputs > 0, "the number of input columns", "at least 1", inputs)?;
        InvalidSetting::check(outputs > 0, "the number of outputs", "at least 1", outputs)?;
        let widths = [&[inputs], hidden, &[outputs]].concat();
        let weights =
            widths.windows(2).fold(0usize, |sum, pair| sum.saturating_add(pair[0].saturating_mul(pair[1])));
        let limit = format_args!("small enough for a network of at most {MAX_WEIGHTS} weights");
        InvalidSetting::check(weights <= MAX_WEIGHTS, "hidden", limit, format_args!("{hidden:?}"))?;
        let layer = |pair: &[usize]| {
            let reach = 1.0 / (pair[0] as f32).sqrt();
            let mut draw = || rng.random_range(-reach..reach);
            let weights = Array2::from_shape_simple_fn((pair[0], pair[1]), &mut draw);
            Layer { weights, bias: Array1::from_shape_simple_fn(pair[1], draw) }
        };
        Self::from_layers(widths.windows(2).map(layer).collect())
    }

    /// Checks hidden widths before any data is at hand.
    ///
    /// # Errors
    /// If a width is 0, or there are too many layers.
    pub fn check_hidden(hidden: &[usize]) -> Result<(), InvalidSetting> {
        let valid = hidden.len() < MAX_LAYERS && !hidden.contains(&0);
        let requirement = format_args!("fewer than {MAX_LAYERS} widths of at least 1");
        InvalidSetting::check(valid, "hidden", requirement, format_args!("{hidden:?}"))
    }

    /// A network of given layers.
    ///
    /// # Errors
    /// If there are none, or their shapes do not chain.
    pub fn from_layers(layers: Vec<Layer>) -> Result<Self, Error> {
        InvalidSetting::check_range("the number of layers", layers.len(), 1, MAX_LAYERS)?;
        let mut width = layers[0].weights.nrows();
        let mut variables = Vec::new();
        for Layer { weights, bias } in layers {
            ip_prob::Error::check_count("rows of weights", width, weights.nrows())?;
            ip_prob::Error::check_count("biases", weights.ncols(), bias.len())?;
            width = bias.len();
            variables.push((
                Var::from_tensor(&into_tensor(weights)?)?,
                Var::from_vec(bias.to_vec(), width, &Device::Cpu)?,
            ));
        }
        Ok(Self { layers: variables })
    }

    /// A copy of each layer's numbers.
    pub fn layers(&self) -> Vec<Layer> {
        let copy = |variable: &Var| with_matrix(variable, |values| values.to_owned()).expect("a CPU matrix");
        let layer = |(weights, bias): &(Var, Var)| Layer {
            weights: copy(weights),
            bias: copy(bias).row(0).to_owned(),
        };
        self.layers.iter().map(layer).collect()
    }

    /// The number of values that it gives for a row.
    pub fn output_width(&self) -> usize {
        self.layers[self.layers.len() - 1].1.elem_count()
    }
}

impl Module for Mlp {
    fn forward(&self, inputs: &Tensor) -> candle_core::Result<Tensor> {
        self.layers.iter().enumerate().try_fold(inputs.clone(), |values, (index, (weights, bias))| {
            let last = index + 1 == self.layers.len();
            dense(&values, weights, bias, if last { Activation::Identity } else { Activation::Relu })
        })
    }
}

impl Encoder for Mlp {
    fn input_width(&self) -> usize {
        self.layers[0].0.dims()[0]
    }

    fn variables(&self) -> Vec<Var> {
        self.layers.iter().flat_map(|(weights, bias)| [weights.clone(), bias.clone()]).collect()
    }
}

//! The weights of an [`Mlp`], and its forward pass.

use candle_core::Tensor;
use ip_prob::InvalidSetting;
use ip_prob::simd::LaneMatrix;
use ndarray::{Array1, Array2, Axis};
use rand::RngExt;

use crate::activation::activate;
use crate::candle::placement::{Placed, Placement};
use crate::candle::tensor::{download, upload};
use crate::device::Device;
use crate::error::Error;
use crate::product::product;
use crate::schedule::Rng;

/// With Adam's moments, this many weights take 3 GB.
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

/// Dense layers with a ReLU after all but the last. It trains without candle's autograd, whose
/// copies of each gradient would take longer than the step itself.
#[derive(Debug, Clone, PartialEq)]
pub struct Mlp {
    pub(super) layers: Vec<Dense>,
    /// What the last layer's learning rate is multiplied by.
    pub(crate) output_gain: f32,
    pub(crate) placement: Placement,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Dense {
    pub weights: LaneMatrix,
    /// One row.
    pub bias: LaneMatrix,
    pub relu: bool,
}

impl Dense {
    /// The layer's output, from its inputs times its weights.
    fn finish(&self, mut out: LaneMatrix) -> LaneMatrix {
        let bias = self.bias.padded();
        out.padded_mut()
            .chunks_mut(bias.len())
            .for_each(|row| activate(row, bias, self.relu));
        out
    }
}

impl Mlp {
    /// Weights and biases uniform in `+-1 / sqrt(inputs of the layer)`.
    ///
    /// # Errors
    /// If a width is 0, or there would be over 100 layers or 250 million weights.
    pub fn new(
        inputs: usize,
        hidden: &[usize],
        outputs: usize,
        rng: &mut Rng,
    ) -> Result<Self, Error> {
        Self::uniform(inputs, hidden, outputs, None, rng)
    }

    /// Weights and biases uniform in `+-reach`, or as [`Mlp::new`] has them.
    ///
    /// # Errors
    /// As [`Mlp::new`], or if `reach` is not from 1e-6 to 100.
    pub fn uniform(
        inputs: usize,
        hidden: &[usize],
        outputs: usize,
        reach: Option<f32>,
        rng: &mut Rng,
    ) -> Result<Self, Error> {
        Self::check_hidden(hidden)?;
        InvalidSetting::check_range(
            "the reach of the first weights",
            reach.unwrap_or(1.0),
            1e-6,
            100.0,
        )?;
        let widths = [&[inputs], hidden, &[outputs]].concat();
        let weights = widths.windows(2).fold(0usize, |sum, pair| {
            sum.saturating_add(pair[0].saturating_mul(pair[1]))
        });
        let limit = format_args!("small enough for a network of at most {MAX_WEIGHTS} weights");
        InvalidSetting::check(
            weights <= MAX_WEIGHTS,
            "hidden",
            limit,
            format_args!("{hidden:?}"),
        )?;
        let layer = |pair: &[usize]| {
            let reach = reach.unwrap_or(1.0 / (pair[0].max(1) as f32).sqrt());
            let mut draw = || rng.random_range(-reach..reach);
            let weights = Array2::from_shape_simple_fn((pair[0], pair[1]), &mut draw);
            Layer {
                weights,
                bias: Array1::from_shape_simple_fn(pair[1], draw),
            }
        };
        Self::from_layers(&Vec::from_iter(widths.windows(2).map(layer)))
    }

    /// Shrinks the last layer and its learning rate by `sqrt(width / outputs)` if it has more than
    /// `width` outputs, so that their length starts and moves as that of `width` outputs would.
    /// The result is on the CPU.
    #[must_use]
    pub fn with_outputs_like(mut self, width: usize) -> Self {
        self.output_gain = (width as f32 / self.output_width() as f32).sqrt().min(1.0);
        let Dense { weights, bias, .. } = self.layers.last_mut().expect("at least one layer");
        weights
            .padded_mut()
            .iter_mut()
            .chain(bias.padded_mut())
            .for_each(|value| *value *= self.output_gain);
        Self {
            placement: Placement::default(),
            ..self
        }
    }

    /// Runs and trains on this device from now on.
    ///
    /// # Errors
    /// If the device is missing or full.
    pub fn on(mut self, device: Device) -> Result<Self, Error> {
        self.move_to(device)?;
        Ok(self)
    }

    /// [`Mlp::on`] in place.
    ///
    /// # Errors
    /// As [`Mlp::on`].
    pub fn move_to(&mut self, device: Device) -> Result<(), Error> {
        let matrices = self
            .layers
            .iter()
            .flat_map(|layer| [&layer.weights, &layer.bias]);
        self.placement = Placement::new(device, |device| {
            matrices
                .map(|matrix| upload(matrix.view(), device))
                .collect()
        })?;
        Ok(())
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
    /// If there are none, one is empty, or their shapes do not chain.
    pub fn from_layers(layers: &[Layer]) -> Result<Self, Error> {
        InvalidSetting::check_range("the number of layers", layers.len(), 1, MAX_LAYERS)?;
        let mut width = layers[0].weights.nrows();
        let mut dense = Vec::new();
        for Layer { weights, bias } in layers {
            ip_prob::Error::check_count("rows of weights", width, weights.nrows())?;
            ip_prob::Error::check_count("biases", weights.ncols(), bias.len())?;
            InvalidSetting::check(
                !weights.is_empty(),
                "the number of inputs and of outputs",
                "at least 1",
                0,
            )?;
            width = bias.len();
            let weights = LaneMatrix::new(weights.view());
            let bias = LaneMatrix::new(bias.view().insert_axis(Axis(0)));
            dense.push(Dense {
                weights,
                bias,
                relu: dense.len() + 1 < layers.len(),
            });
        }
        Ok(Self {
            layers: dense,
            output_gain: 1.0,
            placement: Placement::default(),
        })
    }

    /// A copy of each layer's numbers.
    pub fn layers(&self) -> Vec<Layer> {
        let copy = |dense: &Dense| Layer {
            weights: dense.weights.view().to_owned(),
            bias: dense.bias.view().row(0).to_owned(),
        };
        self.layers.iter().map(copy).collect()
    }

    /// The number of values that it gives for a row.
    pub fn output_width(&self) -> usize {
        self.layers[self.layers.len() - 1].weights.columns()
    }

    /// The output of every layer, from the inputs times the first one's weights.
    pub(super) fn activations(&self, first_product: LaneMatrix) -> Vec<LaneMatrix> {
        let mut outputs = vec![self.layers[0].finish(first_product)];
        for layer in &self.layers[1..] {
            let inputs = outputs[outputs.len() - 1].view();
            let output = layer.finish(product(inputs, &layer.weights));
            outputs.push(output);
        }
        outputs
    }
}

impl Placed for Mlp {
    fn placement(&self) -> &Placement {
        &self.placement
    }

    fn adopt(&mut self, tensors: &[Tensor]) -> Result<(), Error> {
        let matrices = self
            .layers
            .iter_mut()
            .flat_map(|layer| [&mut layer.weights, &mut layer.bias]);
        for (matrix, tensor) in matrices.zip(tensors) {
            *matrix = LaneMatrix::new(download(tensor)?.view());
        }
        self.placement.tensors = tensors.into();
        Ok(())
    }
}

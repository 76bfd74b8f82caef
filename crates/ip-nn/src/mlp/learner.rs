//! A training step of an [`Mlp`]: forward and backward by rows of the batch, then gradient and Adam
//! together by rows of the weights. Tasks depend on the shapes alone, so the result is the same at
//! any thread count.

use std::ops::Range;

use ip_prob::Inputs;
use ip_prob::simd::LaneMatrix;
use ndarray::{Array2, ArrayView2, Axis, s};
use rayon::prelude::*;

use super::network::Mlp;
use crate::activation::through_relu;
use crate::adam::AdamStep;
use crate::encoder::{Encoder, Learner, gather_into};
use crate::error::Error;
use crate::product::{partial_product, product};

/// Rows of the batch in one task.
const BATCH_ROWS: usize = 16;

/// Rows of a weight matrix in one task.
const WEIGHT_ROWS: usize = 64;

/// The gradient and the update of some rows of a layer's weights.
struct Task<'a> {
    /// The columns of the layer's input that those rows multiply.
    inputs: ArrayView2<'a, f32>,
    /// The gradient with respect to the layer's output.
    slopes: &'a LaneMatrix,
    step: AdamStep,
    weights: &'a mut [f32],
    means: &'a mut [f32],
    squares: &'a mut [f32],
}

impl<'a> Task<'a> {
    /// The tasks of a matrix of weights, given with its two moments.
    fn all(
        inputs: ArrayView2<'a, f32>,
        slopes: &'a LaneMatrix,
        step: AdamStep,
        matrices: [&'a mut LaneMatrix; 3],
    ) -> impl Iterator<Item = Self> {
        let band_values = WEIGHT_ROWS * slopes.padded_width();
        let [weights, means, squares] =
            matrices.map(|matrix| matrix.padded_mut().chunks_mut(band_values));
        let bands = weights.zip(means).zip(squares).enumerate();
        bands.map(move |(index, ((weights, means), squares))| {
            let first = index * WEIGHT_ROWS;
            let end = inputs.ncols().min(first + WEIGHT_ROWS);
            Self {
                inputs: inputs.slice_move(s![.., first..end]),
                slopes,
                step,
                weights,
                means,
                squares,
            }
        })
    }

    fn run(self) {
        let gradient = product(self.inputs.t(), self.slopes);
        self.step
            .apply(self.weights, gradient.padded(), self.means, self.squares);
    }
}

/// An [`Mlp`] in training. Its backward pass can be taken apart from its step, for a network that
/// follows another.
#[derive(Debug)]
pub struct MlpLearner<'a> {
    pub(crate) network: &'a mut Mlp,
    /// Adam's moments, in the shape of the network.
    means: Mlp,
    squares: Mlp,
    pub(crate) steps: usize,
    weight_decay: f32,
    saved: Option<Mlp>,
    inputs: Array2<f32>,
    /// Each layer's output for the last batch.
    outputs: Vec<LaneMatrix>,
    /// The gradient with respect to each of them, before its ReLU.
    slopes: Vec<LaneMatrix>,
    /// The weights of the layers after the first, as the backward pass reads them.
    transposed: Vec<LaneMatrix>,
}

impl<'a> MlpLearner<'a> {
    /// Starts with a fresh optimiser, and moves the network to the CPU.
    pub fn new(network: &'a mut Mlp) -> Self {
        network.placement = Default::default();
        let mut zeros = network.clone();
        for layer in &mut zeros.layers {
            layer.weights.padded_mut().fill(0.0);
            layer.bias.padded_mut().fill(0.0);
        }
        Self {
            network,
            means: zeros.clone(),
            squares: zeros,
            steps: 0,
            weight_decay: 0.0,
            saved: None,
            inputs: Array2::zeros((0, 0)),
            outputs: Vec::new(),
            slopes: Vec::new(),
            transposed: Vec::new(),
        }
    }

    /// Every number that training changes.
    pub(crate) fn state(&mut self) -> Vec<&mut [f32]> {
        let layers = [&mut *self.network, &mut self.means, &mut self.squares]
            .into_iter()
            .flat_map(|mlp| &mut mlp.layers);
        layers
            .flat_map(|layer| [layer.weights.padded_mut(), layer.bias.padded_mut()])
            .collect()
    }

    /// How many tasks' rows make the lower half of the first layer. The forward pass and the update
    /// split it at the same place, so that with two threads each half stays in one core's cache.
    fn lower_bands(&self) -> usize {
        self.network.input_width().div_ceil(WEIGHT_ROWS) / 2
    }

    /// Takes a gradient with respect to the last batch's output back through the layers.
    ///
    /// # Errors
    /// If it does not fit that output.
    pub fn backward(&mut self, gradient: ArrayView2<f32>) -> Result<(), Error> {
        ip_prob::Error::check_count(
            "gradient rows",
            self.inputs.nrows().max(1),
            gradient.nrows(),
        )?;
        ip_prob::Error::check_count(
            "gradient columns",
            self.network.output_width(),
            gradient.ncols(),
        )?;
        let slices = Vec::from_iter(gradient.axis_chunks_iter(Axis(0), BATCH_ROWS));
        let parts = slices.into_par_iter().enumerate().map(|(index, gradient)| {
            let first = index * BATCH_ROWS;
            let mut slopes = vec![LaneMatrix::new(gradient)];
            for (weights, outputs) in self.transposed.iter().zip(&self.outputs).rev() {
                let mut slope = product(slopes[0].view(), weights);
                let outputs = &outputs.padded()[first * outputs.padded_width()..];
                slope
                    .padded_mut()
                    .iter_mut()
                    .zip(outputs)
                    .for_each(|(slope, output)| through_relu(slope, output));
                slopes.insert(0, slope);
            }
            slopes
        });
        self.slopes = stack(&parts.collect::<Vec<_>>());
        Ok(())
    }

    /// The gradient with respect to the last batch itself, between [`backward`](Self::backward)
    /// and [`step`](Self::step).
    pub fn input_gradient(&self) -> Option<Array2<f32>> {
        let weights = self.network.layers[0].weights.transposed();
        Some(
            product(self.slopes.first()?.view(), &weights)
                .view()
                .to_owned(),
        )
    }

    /// Takes one Adam step, if there was a backward pass since the last.
    pub fn step(&mut self, learning_rate: f32) {
        let slopes = std::mem::take(&mut self.slopes);
        if slopes.is_empty() {
            return;
        }
        self.steps += 1;
        let steps = self.steps;
        let lower_bands = self.lower_bands();
        let gain = self.network.output_gain;

        // A bias is a row of weights whose input is always 1.
        let ones = Array2::ones((self.inputs.nrows(), 1));
        let layer_inputs = [self.inputs.view()]
            .into_iter()
            .chain(self.outputs.iter().map(LaneMatrix::view));
        let layers = self
            .network
            .layers
            .iter_mut()
            .zip(&mut self.means.layers)
            .zip(&mut self.squares.layers);
        let mut tasks = Vec::new();
        for (((layer, means), squares), (inputs, slope)) in layers.zip(layer_inputs.zip(&slopes)) {
            let rate = if layer.relu {
                learning_rate
            } else {
                learning_rate * gain
            };
            let step = AdamStep::decaying(steps, rate, self.weight_decay);
            let weights = [&mut layer.weights, &mut means.weights, &mut squares.weights];
            tasks.extend(Task::all(inputs, slope, step, weights));
            let biases = [&mut layer.bias, &mut means.bias, &mut squares.bias];
            tasks.extend(Task::all(ones.view(), slope, step, biases));
        }
        // Each half of the first layer goes with half of the other tasks.
        let bands = self.inputs.ncols().div_ceil(WEIGHT_ROWS);
        let others = (tasks.len() - bands) / 2;
        tasks[lower_bands..bands + others].rotate_right(others);
        let upper = tasks.split_off(lower_bands + others);
        let run = |tasks: Vec<Task>| tasks.into_par_iter().for_each(Task::run);
        rayon::join(|| run(tasks), || run(upper));
    }
}

/// Joins the tasks' matrices, layer by layer.
fn stack(parts: &[Vec<LaneMatrix>]) -> Vec<LaneMatrix> {
    (0..parts[0].len())
        .map(|layer| LaneMatrix::stack(parts.iter().map(|part| &part[layer])))
        .collect()
}

impl Learner for MlpLearner<'_> {
    fn forward(&mut self, inputs: &dyn Inputs, rows: &[usize]) -> Result<Array2<f32>, Error> {
        ip_prob::Error::check_count("input columns", self.network.input_width(), inputs.width())?;
        if rows.is_empty() {
            return Err(Error::NoRows);
        }
        if self.inputs.nrows() != rows.len() {
            self.inputs = Array2::zeros((rows.len(), inputs.width()));
        }
        let slices = Vec::from_iter(
            self.inputs
                .axis_chunks_iter_mut(Axis(0), BATCH_ROWS)
                .zip(rows.chunks(BATCH_ROWS)),
        );
        let gather = || {
            slices
                .into_par_iter()
                .map(|(batch, rows)| gather_into(inputs, rows, batch))
                .collect()
        };
        let transpose = || {
            self.network.layers[1..]
                .iter()
                .map(|layer| layer.weights.transposed())
                .collect()
        };
        let (gathered, transposed): (Vec<_>, _) = rayon::join(gather, transpose);
        self.transposed = transposed;
        gathered.into_iter().collect::<Result<(), _>>()?;

        let first = &self.network.layers[0];
        let width = inputs.width();
        let slices = Vec::from_iter(self.inputs.axis_chunks_iter(Axis(0), BATCH_ROWS));
        let half = |depth: Range<usize>| -> Vec<_> {
            slices
                .par_iter()
                .map(|&rows| partial_product(rows, &first.weights, depth.clone()))
                .collect()
        };
        let middle = self.lower_bands() * WEIGHT_ROWS;
        let (lower, upper) = rayon::join(|| half(0..middle), || half(middle..width));
        let parts = lower.into_par_iter().zip(upper).map(|(mut sum, other)| {
            sum.padded_mut()
                .iter_mut()
                .zip(other.padded())
                .for_each(|(sum, other)| *sum += other);
            self.network.activations(sum)
        });
        self.slopes.clear();
        self.outputs = stack(&parts.collect::<Vec<_>>());
        Ok(self.outputs[self.outputs.len() - 1].view().to_owned())
    }

    fn update(&mut self, gradient: Array2<f32>, learning_rate: f32) -> Result<(), Error> {
        self.backward(gradient.view())?;
        self.step(learning_rate);
        Ok(())
    }

    fn set_weight_decay(&mut self, decay: f32) {
        self.weight_decay = decay;
    }

    fn save(&mut self) -> Result<(), Error> {
        self.saved = Some(self.network.clone());
        Ok(())
    }

    fn restore(&mut self) -> Result<(), Error> {
        if let Some(saved) = &self.saved {
            self.network.clone_from(saved);
        }
        Ok(())
    }

    fn encoder(&self) -> &dyn Encoder {
        self.network
    }
}

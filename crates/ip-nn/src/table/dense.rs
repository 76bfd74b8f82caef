//! One dense layer in training.

use ip_prob::dispatch;
use ip_prob::simd::LaneMatrix;
use ndarray::{ArrayView2, s};
use rand::Rng as _;

use super::blocks::{multiply, multiply_transposed};
use super::parameter::{Moments, Step};
use crate::jitter::LOTS;
use crate::mlp::Layer;
use crate::schedule::Rng;

#[derive(Debug, Clone)]
pub(super) struct DenseLayer {
    weights: LaneMatrix,
    bias: Vec<f32>,
    weight_moments: Moments,
    bias_moments: Moments,
    weight_gradient: LaneMatrix,
}

/// ReLU, and then dropout.
#[derive(Debug, Clone, Copy)]
pub(super) struct Activation {
    least_lot: u8,
    /// What the units that are kept grow by.
    growth: f32,
}

impl Activation {
    pub fn with_dropout(share: f32) -> Self {
        let least_lot = (share * LOTS).round() as u8;
        Self {
            least_lot,
            growth: LOTS / (LOTS - f32::from(least_lot)),
        }
    }

    pub fn apply(self, values: &mut LaneMatrix, rng: &mut Rng) {
        let mut lots = vec![0; values.padded().len()];
        rng.fill_bytes(&mut lots);
        dispatch!(|_simd| self.keep(values.padded_mut(), &lots));
    }

    /// Takes a gradient back through it, given what it gave.
    pub fn undo(self, activated: &LaneMatrix, gradient: &mut LaneMatrix) {
        dispatch!(|_simd| self.pass(activated.padded(), gradient.padded_mut()));
    }

    // These loops only vectorise as functions, whose slices cannot overlap.
    #[inline(always)]
    fn keep(self, values: &mut [f32], lots: &[u8]) {
        for (value, &lot) in values.iter_mut().zip(lots) {
            let factor = if lot >= self.least_lot {
                self.growth
            } else {
                0.0
            };
            *value = value.max(0.0) * factor;
        }
    }

    #[inline(always)]
    fn pass(self, activated: &[f32], gradient: &mut [f32]) {
        for (gradient, &value) in gradient.iter_mut().zip(activated) {
            *gradient *= if value > 0.0 { self.growth } else { 0.0 };
        }
    }
}

impl DenseLayer {
    pub fn new(layer: &Layer) -> Self {
        let weights = LaneMatrix::new(layer.weights.view());
        let mut bias = layer.bias.to_vec();
        bias.resize(weights.padded_width(), 0.0);
        Self {
            weight_moments: Moments::of(weights.padded()),
            bias_moments: Moments::of(&bias),
            weight_gradient: LaneMatrix::zeros(weights.rows(), weights.columns()),
            weights,
            bias,
        }
    }

    pub fn output_width(&self) -> usize {
        self.weights.columns()
    }

    pub fn forward(&self, inputs: &LaneMatrix, out: &mut LaneMatrix) {
        multiply(inputs, &self.weights, out);
        dispatch!(
            |_simd| for row in out.padded_mut().chunks_exact_mut(self.bias.len()) {
                for (value, bias) in row.iter_mut().zip(&self.bias) {
                    *value += bias;
                }
            }
        );
    }

    /// Writes the gradient of its inputs, given that of its outputs, and then takes a step.
    pub fn update(
        &mut self,
        step: Step,
        decay: f32,
        inputs: &LaneMatrix,
        gradient: &LaneMatrix,
        input_gradient: &mut LaneMatrix,
    ) {
        multiply(gradient, &self.weights.transposed(), input_gradient);
        multiply_transposed(inputs, gradient, &mut self.weight_gradient);
        let mut bias_gradient = vec![0.0; self.bias.len()];
        dispatch!(
            |_simd| for row in gradient.padded().chunks_exact(self.bias.len()) {
                for (total, value) in bias_gradient.iter_mut().zip(row) {
                    *total += value;
                }
            }
        );
        self.weight_moments.step(
            step,
            decay,
            self.weights.padded_mut(),
            self.weight_gradient.padded(),
        );
        self.bias_moments
            .step(step, 0.0, &mut self.bias, &bias_gradient);
    }

    /// The running mean of its weights.
    pub fn average(&self) -> Layer {
        let shape = (self.weights.rows(), self.weights.padded_width());
        let padded =
            ArrayView2::from_shape(shape, &self.weight_moments.average).expect("whole rows");
        let width = self.output_width();
        Layer {
            weights: padded.slice(s![.., ..width]).to_owned(),
            bias: self.bias_moments.average[..width].to_vec().into(),
        }
    }
}

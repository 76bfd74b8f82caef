//! Values that Adam changes, with their moments and their running mean.

use ip_prob::dispatch;

use crate::adam::AdamStep;

/// Adam's second beta. A short memory suits runs of a few hundred steps.
const SQUARE_DECAY: f32 = 0.95;

/// What is kept beside some values in training.
#[derive(Debug, Clone)]
pub(super) struct Moments {
    means: Vec<f32>,
    squares: Vec<f32>,
    /// A running mean of the values, which is what is judged and kept.
    pub average: Vec<f32>,
}

/// One step for every value of a network.
#[derive(Debug, Clone, Copy)]
pub(super) struct Step {
    /// Counted from 1.
    pub number: usize,
    pub learning_rate: f32,
    /// The new values' share of the running mean.
    pub averaging: f32,
}

impl Step {
    /// The same step at a multiple of the learning rate.
    pub fn faster(self, factor: f32) -> Self {
        Self {
            learning_rate: factor * self.learning_rate,
            ..self
        }
    }
}

impl Moments {
    pub fn of(values: &[f32]) -> Self {
        Self {
            means: vec![0.0; values.len()],
            squares: vec![0.0; values.len()],
            average: values.to_vec(),
        }
    }

    /// Takes a step of AdamW, and updates the running mean.
    pub fn step(&mut self, step: Step, decay: f32, values: &mut [f32], gradient: &[f32]) {
        let adam = AdamStep::with_square_decay(step.number, step.learning_rate, SQUARE_DECAY)
            .shrinking(step.learning_rate * decay);
        adam.apply(values, gradient, &mut self.means, &mut self.squares);
        dispatch!(
            |_simd| for (average, value) in self.average.iter_mut().zip(&*values) {
                *average += step.averaging * (value - *average);
            }
        );
    }
}

//! Two different candle networks feed one posterior.
//!
//! An input is a point and a short signal. Its class is which side the point is on, together with
//! whether the signal holds a spike. A dense network sees only the point, and a convolutional one
//! only the signal. Each gives one latent variable, and the posterior combines the two.

use candle_core::{Device, Module, Tensor, Var};
use candle_nn::{Conv1d, Conv1dConfig, Linear};
use cipnn::{CandleEncoder, Config, Schedule, quietly};
use ip_nn::Rng;

use ip_prob::{Classifier, Labels};
use ndarray::Array2;
use rand::{RngExt, SeedableRng};

const POINT: usize = 2;
const SIGNAL: usize = 12;
const FILTERS: usize = 4;

#[derive(Clone)]
struct TwoEncoders {
    point_layer: Linear,
    filters: Conv1d,
    signal_layer: Linear,
}

impl Module for TwoEncoders {
    fn forward(&self, inputs: &Tensor) -> candle_core::Result<Tensor> {
        let point = inputs.narrow(1, 0, POINT)?.contiguous()?;
        let from_point = self.point_layer.forward(&point)?;

        let signal = inputs.narrow(1, POINT, SIGNAL)?.contiguous()?;
        let filtered = self.filters.forward(&signal.unsqueeze(1)?)?.relu()?;
        let from_signal = self.signal_layer.forward(&filtered.sum(2)?)?;

        // Each gives a mean and a log-variance. The head takes all means, then all log-variances.
        Tensor::stack(&[from_point, from_signal], 2)?.flatten_from(1)
    }
}

fn sample(rows: usize, rng: &mut Rng) -> Result<(Array2<f32>, Labels), ip_prob::Error> {
    let mut inputs =
        Array2::from_shape_simple_fn((rows, POINT + SIGNAL), || rng.random_range(-0.3..0.3));
    let classes: Vec<u32> = (0..rows).map(|_| rng.random_range(0..4)).collect();
    for (mut row, class) in inputs.outer_iter_mut().zip(&classes) {
        row[0] += if class % 2 == 0 { -1.0 } else { 1.0 };
        row[POINT + rng.random_range(0..SIGNAL)] += if class / 2 == 0 { 0.0 } else { 3.0 };
    }
    Ok((inputs, Labels::new(classes, 4)?))
}

fn test_accuracy() -> Result<f64, Box<dyn std::error::Error>> {
    let rng = &mut Rng::seed_from_u64(0);
    let mut variables = Vec::new();
    // candle's own CPU generator cannot be seeded.
    let mut weights = |shape: &[usize]| -> candle_core::Result<Tensor> {
        let count = shape.iter().product();
        let values = (0..count).map(|_| rng.random_range(-0.2f32..0.2)).collect();
        let variable = Var::from_vec(values, shape, &Device::Cpu)?;
        variables.push(variable.clone());
        Ok(variable.into_inner())
    };
    let padded = Conv1dConfig {
        padding: 1,
        ..Default::default()
    };
    let module = TwoEncoders {
        point_layer: Linear::new(weights(&[2, POINT])?, Some(weights(&[2])?)),
        filters: Conv1d::new(weights(&[FILTERS, 1, 3])?, None, padded),
        signal_layer: Linear::new(weights(&[2, FILTERS])?, Some(weights(&[2])?)),
    };
    let encoder = CandleEncoder {
        module,
        variables,
        input_width: POINT + SIGNAL,
    };

    let (inputs, labels) = sample(1000, rng)?;
    let (test_inputs, truth) = sample(500, rng)?;
    let schedule = Schedule {
        epochs: Some(20),
        learning_rate: 0.03,
        ..Schedule::default()
    };
    let config = Config {
        latent: 2,
        schedule,
        ..Config::default()
    };
    let model = config.fit_encoder(encoder, &inputs, labels, &mut quietly)?;
    let predicted = model.log_probabilities(&test_inputs)?;
    let right = truth
        .indices()
        .iter()
        .enumerate()
        .filter(|&(row, &class)| predicted.top_class(row) == class as usize);
    Ok(right.count() as f64 / truth.rows() as f64)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!(
        "Test accuracy: {:.1}%. Either encoder alone could reach 50%.",
        100.0 * test_accuracy()?
    );
    Ok(())
}

#[test]
fn both_encoders_learn() {
    assert!(test_accuracy().unwrap() > 0.97);
}

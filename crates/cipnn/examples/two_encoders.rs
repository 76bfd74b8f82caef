//! Two different candle networks feed one posterior.
//!
//! An input is a point and a short signal. Its class is which side the point is on, together with
//! whether the signal holds a spike. A dense network sees only the point, and a convolutional one
//! only the signal. Each gives one latent variable, and the posterior combines the two.

use candle_core::{Device, Module, Tensor, Var};
use cipnn::{CandleEncoder, Config, Schedule, quietly};
use ip_nn::Rng;
use ip_nn::ops::{Activation, dense};
use ip_prob::{Classifier, Labels};
use ndarray::Array2;
use rand::{Rng as _, SeedableRng};

const POINT: usize = 2;
const SIGNAL: usize = 12;

struct TwoEncoders {
    point_weights: Var,
    point_bias: Var,
    filters: Var,
    signal_weights: Var,
    signal_bias: Var,
}

impl Module for TwoEncoders {
    fn forward(&self, inputs: &Tensor) -> candle_core::Result<Tensor> {
        let point = inputs.narrow(1, 0, POINT)?;
        let signal = inputs.narrow(1, POINT, SIGNAL)?;
        let from_point = dense(
            &point,
            &self.point_weights,
            &self.point_bias,
            Activation::Identity,
        )?;
        let filtered = signal
            .unsqueeze(1)?
            .contiguous()?
            .conv1d(&self.filters, 1, 1, 1, 1)?
            .relu()?;
        let from_signal = dense(
            &filtered.sum(2)?,
            &self.signal_weights,
            &self.signal_bias,
            Activation::Identity,
        )?;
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
    // candle's own CPU generator cannot be seeded.
    let mut variable = |shape: &[usize]| {
        let values = (0..shape.iter().product())
            .map(|_| rng.random_range(-0.2f32..0.2))
            .collect();
        Var::from_vec(values, shape, &Device::Cpu)
    };
    let variables = [&[POINT, 2][..], &[2], &[4, 1, 3], &[4, 2], &[2]]
        .into_iter()
        .map(&mut variable);
    let variables = variables.collect::<Result<Vec<_>, _>>()?;
    let [
        point_weights,
        point_bias,
        filters,
        signal_weights,
        signal_bias,
    ] = std::array::from_fn(|i| variables[i].clone());
    let module = TwoEncoders {
        point_weights,
        point_bias,
        filters,
        signal_weights,
        signal_bias,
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
    let model = Config {
        latent: 2,
        schedule,
        ..Config::default()
    }
    .fit_encoder(encoder, &inputs, labels, &mut quietly)?;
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

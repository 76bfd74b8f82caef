//! A user's own candle module under the whole default recipe, on every device.

use std::ops::ControlFlow;

use candle_core::{Module, Tensor, Var};
use candle_nn::Linear;
use cipnn::{CandleEncoder, Config, Encoder, Progress, Rows, quietly};
use ip_nn::{Device, Layer, Mlp, Rng};
use ip_prob::{Classifier, Labels};
use ndarray::Array2;
use rand::{RngExt, SeedableRng};

const DEVICES: &[Device] = if cfg!(feature = "cuda") {
    &[Device::Cpu, Device::Candle, Device::Cuda]
} else {
    &[Device::Cpu, Device::Candle]
};

const INPUTS: usize = 12;
const CLASSES: usize = 3;

#[derive(Debug, Clone)]
struct TwoLayers {
    hidden: Linear,
    output: Linear,
}

impl Module for TwoLayers {
    fn forward(&self, rows: &Tensor) -> candle_core::Result<Tensor> {
        self.output.forward(&self.hidden.forward(rows)?.relu()?)
    }
}

/// A candle module with the weights of `network`.
fn copy_of(network: &Mlp, device: Device) -> CandleEncoder<TwoLayers> {
    let handle = device.handle().unwrap();
    let mut variables = Vec::new();
    let mut linear = |layer: &Layer| {
        let by_output = layer.weights.t();
        let values = by_output.iter().copied().collect();
        let weights = Var::from_vec(values, by_output.dim(), &handle).unwrap();
        let bias = Var::new(layer.bias.to_vec(), &handle).unwrap();
        variables.extend([weights.clone(), bias.clone()]);
        Linear::new(weights.into_inner(), Some(bias.into_inner()))
    };
    let layers = network.layers();
    let module = TwoLayers {
        hidden: linear(&layers[0]),
        output: linear(&layers[1]),
    };
    CandleEncoder {
        module,
        variables,
        input_width: INPUTS,
    }
}

/// Noisy rows, in which each class raises a third of the columns.
fn sample(rows: usize, seed: u64) -> (Array2<f32>, Labels) {
    let mut rng = Rng::seed_from_u64(seed);
    let inputs = Array2::from_shape_fn((rows, INPUTS), |(row, column)| {
        f32::from(row % CLASSES == column % CLASSES) + rng.random_range(-0.6..0.6)
    });
    let classes = (0..rows).map(|row| (row % CLASSES) as u32).collect();
    (inputs, Labels::new(classes, CLASSES).unwrap())
}

/// Both default recipes with one small hidden layer.
fn recipes(device: Device) -> [Config; 2] {
    [Config::for_tables(), Config::for_images()].map(|mut config| {
        config.hidden = vec![16];
        config.schedule.device = device;
        config
    })
}

fn largest_difference(left: &impl Encoder, right: &impl Encoder, inputs: &Array2<f32>) -> f32 {
    let difference = left.encode(inputs.view()).unwrap() - right.encode(inputs.view()).unwrap();
    difference.fold(0.0, |most, value| most.max(value.abs()))
}

#[test]
fn it_is_validated_and_then_remembers() {
    let (inputs, labels) = sample(60, 0);
    let (held_out_inputs, held_out_labels) = sample(30, 1);
    let (test_inputs, truth) = sample(90, 2);
    let training = Rows {
        inputs: &inputs,
        labels: &labels,
    };
    let held_out = Rows {
        inputs: &held_out_inputs,
        labels: &held_out_labels,
    };
    for &device in DEVICES {
        for config in recipes(device) {
            let encoder = copy_of(&config.new_encoder(INPUTS).unwrap(), device);
            let validated = config
                .fit_encoder_validated(encoder, training, held_out, &mut quietly)
                .unwrap();
            let model = config.remember(&validated, training).unwrap();
            assert_eq!(model.memory().rows(), 60);
            let predicted = model.log_probabilities(&test_inputs).unwrap();
            for (row, &class) in truth.indices().iter().enumerate() {
                assert_eq!(predicted.top_class(row), class as usize, "{device:?}");
            }
        }
    }
}

#[test]
fn it_stops_early_and_goes_back_to_its_best_weights() {
    let (inputs, labels) = sample(60, 0);
    // Under wrong labels, the more the encoder learns the worse it is judged.
    let wrong = labels
        .indices()
        .iter()
        .map(|class| (class + 1) % CLASSES as u32);
    let wrong = Labels::new(wrong.collect(), CLASSES).unwrap();
    let training = Rows {
        inputs: &inputs,
        labels: &labels,
    };
    let held_out = Rows {
        inputs: &inputs,
        labels: &wrong,
    };
    for &device in DEVICES {
        for config in recipes(device) {
            let encoder = copy_of(&config.new_encoder(INPUTS).unwrap(), device);
            let in_training = encoder.clone();
            let mut outputs = Vec::new();
            let mut steps_left = 0;
            let mut observer = |progress: &Progress| {
                outputs.push(in_training.encode(inputs.view()).unwrap());
                steps_left = progress.steps - progress.step;
                ControlFlow::Continue(())
            };
            let validated = config
                .fit_encoder_validated(encoder, training, held_out, &mut observer)
                .unwrap();
            let kept = validated.encoder.encode(inputs.view()).unwrap();
            let kept_step = outputs.iter().position(|output| *output == kept).unwrap();
            assert!(steps_left > 0);
            assert!(kept_step < outputs.len() / 2, "{device:?}: {kept_step}");
        }
    }
}

#[test]
fn it_gets_the_weight_decay_and_input_noise_of_the_built_in_encoder() {
    let (inputs, labels) = sample(60, 0);
    for &device in DEVICES {
        for mut config in recipes(device) {
            config.schedule.epochs = Some(10);
            let start = config.new_encoder(INPUTS).unwrap();
            let own = config
                .fit_encoder(
                    copy_of(&start, device),
                    &inputs,
                    labels.clone(),
                    &mut quietly,
                )
                .unwrap();
            config.schedule.device = Device::Cpu;
            let built_in = config.fit(&inputs, labels.clone(), &mut quietly).unwrap();
            config.schedule.weight_decay = 0.0;
            config.schedule.input_noise = 0.0;
            let without = config.fit(&inputs, labels.clone(), &mut quietly).unwrap();

            let error = largest_difference(own.encoder(), built_in.encoder(), &inputs);
            let effect = largest_difference(without.encoder(), built_in.encoder(), &inputs);
            assert!(error < effect / 10.0, "{device:?}: {error} and {effect}");
        }
    }
}

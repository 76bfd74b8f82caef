//! ResNet-50 against torchvision's, on weights and an image that a formula gives.
//!
//! `benches/peers/resnet_reference.py` states the same formula. It printed the values below with
//! torchvision 0.29.2, in double precision.

use std::collections::HashMap;

use ip_nn::{Architecture, Device, Layout, Rng, Trunk};
use ndarray::ArrayD;
use rand::SeedableRng;

/// The sides are unequal, and each is odd at some layer and even at another.
const LAYOUT: Layout = Layout {
    architecture: Architecture::Resnet50,
    channels: 3,
    height: 45,
    width: 70,
    standardise: true,
};

/// One feature in this many is in [`SAMPLED`].
const STRIDE: usize = 128;
const SAMPLED: [f32; 16] = [
    3.78987, 1.53210, 0.19123, 1.96001, 2.70477, 0.19998, 4.70228, 6.03360, 0.40491, 1.18220,
    2.07259, 3.68340, 2.84741, 4.13752, 0.67848, 5.62649,
];
/// The mean of all 2,048 features.
const MEAN: f32 = 2.179672;
const TOLERANCE: f32 = 1e-4;

const MODULUS: u64 = (1 << 31) - 1;
const MULTIPLIER: u64 = 48_271;

/// Values from -1 to 1 that depend on the name and on their place alone, and then on `scale`.
fn noise(name: &str, shape: &[usize], scale: impl Fn(f64) -> f64) -> ArrayD<f32> {
    let mut seed = 0;
    for byte in name.bytes() {
        seed = (seed * MULTIPLIER + u64::from(byte)) % MODULUS;
    }
    let value_at = |place: usize| {
        let mut state = (place as u64 * MULTIPLIER + seed) % MODULUS;
        state = (state * state + seed) % MODULUS;
        state = (state * state + seed) % MODULUS;
        scale(2.0 * state as f64 / MODULUS as f64 - 1.0) as f32
    };
    let values = (0..shape.iter().product()).map(value_at).collect();
    ArrayD::from_shape_vec(shape, values).unwrap()
}

/// Values of a size that keeps every layer's output near 1.
fn tensor(name: &str, shape: &[usize]) -> ArrayD<f32> {
    if let [_, inputs, lines, columns] = shape {
        let reach = (3.0 / (inputs * lines * columns) as f64).sqrt();
        noise(name, shape, |value| value * reach)
    } else if name.ends_with("weight") || name.ends_with("running_var") {
        noise(name, shape, |value| 1.0 + value / 2.0)
    } else {
        noise(name, shape, |value| value / 10.0)
    }
}

#[test]
fn the_features_are_torchvisions() {
    let random = Trunk::random(LAYOUT, &mut Rng::seed_from_u64(0)).unwrap();
    let shapes: HashMap<_, _> = random
        .tensors()
        .map(|(name, values)| (name, values.shape().to_vec()))
        .collect();
    let trunk = Trunk::from_tensors(LAYOUT, |name| Some(tensor(name, &shapes[name]))).unwrap();
    let image = noise("image", &[1, LAYOUT.input_width()], |value| {
        (1.0 + value) / 2.0
    });
    let image = image.into_dimensionality::<ndarray::Ix2>().unwrap();

    let mut devices = vec![Device::Cpu, Device::Candle];
    if cfg!(feature = "cuda") {
        devices.push(Device::Cuda);
    }
    for device in devices {
        let features = trunk.clone().on(device).unwrap().features(&image).unwrap();
        assert_eq!(features.len(), STRIDE * SAMPLED.len());
        for (&found, expected) in features.iter().step_by(STRIDE).zip(SAMPLED) {
            assert!(
                (found - expected).abs() < TOLERANCE,
                "{device:?}: {found} is not {expected}"
            );
        }
        let mean = features.mean().unwrap();
        assert!((mean - MEAN).abs() < TOLERANCE, "{device:?}: {mean}");
    }
}

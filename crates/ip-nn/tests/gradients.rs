//! Fused ops against finite differences, and the built-in encoder against candle's own ops.

use std::sync::Arc;

use candle_core::{Device, Tensor, Var};
use candle_nn::{AdamW, Optimizer, ParamsAdamW};
use ip_core::{Gaussians, Memory, Targets};
use ip_nn::ops::{self, Activation};
use ip_nn::{Adam, Encoder, Mlp, PosteriorOptions, Rng};
use ip_prob::Labels;
use ndarray::{Array2, s};
use rand::{RngExt, SeedableRng};

fn random(seed: u64, shape: (usize, usize)) -> Array2<f32> {
    let mut rng = Rng::seed_from_u64(seed);
    Array2::from_shape_simple_fn(shape, || rng.random_range(-1.0..1.0))
}

fn tensor(values: &Array2<f32>) -> Tensor {
    Tensor::from_iter(values.iter().copied(), &Device::Cpu)
        .unwrap()
        .reshape(values.dim())
        .unwrap()
}

fn array(tensor: &Tensor) -> Array2<f32> {
    Array2::from_shape_vec(
        tensor.dims2().unwrap(),
        tensor.flatten_all().unwrap().to_vec1().unwrap(),
    )
    .unwrap()
}

#[track_caller]
fn assert_close(found: &Array2<f32>, expected: &Array2<f32>, tolerance: f32) {
    assert_eq!(found.dim(), expected.dim());
    assert!(
        (found - expected)
            .iter()
            .all(|error| error.abs() <= tolerance),
        "{found}\nis not\n{expected}"
    );
}

fn check_gradient(at: &Array2<f32>, op: impl Fn(&Tensor) -> Tensor) {
    let loss = |input: &Tensor| {
        let output = op(input);
        (tensor(&random(99, output.dims2().unwrap())) * output)
            .unwrap()
            .sum_all()
            .unwrap()
    };
    let variable = Var::from_tensor(&tensor(at)).unwrap();
    let found = array(loss(&variable).backward().unwrap().get(&variable).unwrap());
    let expected = Array2::from_shape_fn(at.dim(), |place| {
        let [up, down] = [2e-3, -2e-3].map(|step| {
            let mut moved = at.clone();
            moved[place] += step;
            loss(&tensor(&moved)).to_scalar::<f32>().unwrap()
        });
        (up - down) / 4e-3
    });
    assert!(expected.iter().any(|slope| slope.abs() > 0.1));
    assert_close(&found, &expected, 5e-3);
}

#[test]
fn dense_matches_finite_differences_on_strided_inputs() {
    let inputs = random(1, (7, 3));
    let weights = random(2, (7, 5));
    let bias = random(3, (1, 5));
    for activation in [Activation::Identity, Activation::Relu] {
        let dense = |inputs: &Tensor, weights: &Tensor, bias: &Tensor| {
            ops::dense(
                &inputs.t().unwrap(),
                weights,
                &bias.squeeze(0).unwrap(),
                activation,
            )
            .unwrap()
        };
        let x = tensor(&inputs);
        let w = tensor(&weights);
        let b = tensor(&bias);
        let linear = inputs.t().dot(&weights) + &bias;
        let expected = linear.mapv(|value| {
            if activation == Activation::Relu {
                value.max(0.0)
            } else {
                value
            }
        });
        assert_close(&array(&dense(&x, &w, &b)), &expected, 1e-6);
        check_gradient(&inputs, |x| dense(x, &w, &b));
        check_gradient(&weights, |w| dense(&x, w, &b));
        check_gradient(&bias, |b| dense(&x, &w, b));
    }
}

#[test]
fn the_posterior_op_matches_finite_differences_through_its_own_rows_too() {
    let earlier = random(4, (9, 4));
    let batch = random(5, (3, 4));
    let labels = Labels::new((0..12).map(|row| row % 3).collect(), 3).unwrap();
    for targets in [
        labels.into(),
        Targets::wide(random(6, (12, 5)).view()).unwrap(),
    ] {
        check_gradient(&batch, |encoded| {
            let rows = ndarray::concatenate![ndarray::Axis(0), earlier, array(encoded)];
            let memory = Arc::new(
                Memory::new(
                    Gaussians::from_halves(rows.view()).unwrap(),
                    targets.clone(),
                )
                .unwrap(),
            );
            let seeds = &[7, 8, 9];
            let hidden = Some(&[9, 10, 11][..]);
            let own_rows = &[9, 10, 11];
            ops::posterior(
                encoded,
                &memory,
                PosteriorOptions {
                    draws: 2,
                    seeds,
                    hidden,
                    own_rows,
                    ..Default::default()
                },
            )
            .unwrap()
        });
    }
}

/// The same network and optimiser in stock candle, and in the fused ops with the fused Adam.
#[test]
fn the_built_in_encoder_trains_as_candle_does() {
    // The second network is large enough for `gemm`.
    for (width, hidden) in [(70, vec![37, 20]), (1030, vec![520])] {
        let mut network = Mlp::new(width, &hidden, 5, &mut Rng::seed_from_u64(0)).unwrap();
        let copy = || -> Vec<Var> {
            let parts = network.layers().into_iter().flat_map(|layer| {
                [
                    tensor(&layer.weights),
                    Tensor::new(layer.bias.to_vec(), &Device::Cpu).unwrap(),
                ]
            });
            parts.map(|part| Var::from_tensor(&part).unwrap()).collect()
        };
        let stock = copy();
        let fused = copy();
        let mut stock_adam = AdamW::new(
            stock.clone(),
            ParamsAdamW {
                lr: 1e-3,
                weight_decay: 0.0,
                ..Default::default()
            },
        )
        .unwrap();
        let mut fused_adam = Adam::new(fused.clone());
        let mut learner = network.learner();
        let inputs = random(1, (35, width)).mapv(|value| value.max(0.0));
        for (step, rows) in [35, 35, 1, 18].into_iter().enumerate() {
            let batch = tensor(&inputs.slice(s![..rows, ..]).to_owned());
            let upstream = random(step as u64, (rows, 5));
            let mut by_stock = batch.clone();
            let mut by_fused = batch;
            for (layer, (stock, fused)) in stock.chunks(2).zip(fused.chunks(2)).enumerate() {
                let relu = layer < hidden.len();
                let linear = by_stock
                    .matmul(&stock[0])
                    .unwrap()
                    .broadcast_add(&stock[1])
                    .unwrap();
                by_stock = if relu { linear.relu().unwrap() } else { linear };
                by_fused = ops::dense(
                    &by_fused,
                    &fused[0],
                    &fused[1],
                    if relu {
                        Activation::Relu
                    } else {
                        Activation::Identity
                    },
                )
                .unwrap();
            }
            assert_close(
                &learner.forward(&inputs, &Vec::from_iter(0..rows)).unwrap(),
                &array(&by_stock),
                2e-4,
            );
            assert_close(&array(&by_fused), &array(&by_stock), 2e-4);
            let gradients = |output: Tensor| {
                (output * tensor(&upstream))
                    .unwrap()
                    .sum_all()
                    .unwrap()
                    .backward()
                    .unwrap()
            };
            stock_adam.step(&gradients(by_stock)).unwrap();
            fused_adam.step(&gradients(by_fused), 1e-3).unwrap();
            learner.update(upstream, 1e-3).unwrap();
        }
    }
}

#[test]
fn a_rows_encoding_does_not_depend_on_its_neighbours() {
    for (width, hidden) in [(70, 37), (1030, 520)] {
        let network = Mlp::new(width, &[hidden], 6, &mut Rng::seed_from_u64(0)).unwrap();
        let inputs = random(1, (19, width)).mapv(|value| value.max(0.0));
        let together = network.encode(inputs.view()).unwrap();
        for row in [0, 7, 18] {
            assert_eq!(
                network
                    .encode(inputs.slice(s![row..=row, ..]))
                    .unwrap()
                    .row(0),
                together.row(row)
            );
        }
    }
}

#[test]
fn initial_weights_fill_the_papers_range() {
    let layer = Mlp::new(400, &[], 50, &mut Rng::seed_from_u64(0))
        .unwrap()
        .layers()
        .remove(0);
    assert!(
        layer
            .weights
            .iter()
            .chain(&layer.bias)
            .all(|value| value.abs() <= 0.05)
    );
    assert!((layer.weights.std(0.0) - 0.05 / 3f32.sqrt()).abs() < 5e-4);
}

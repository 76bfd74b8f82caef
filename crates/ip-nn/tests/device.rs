//! The tensor operations against the fused kernels: on the processor, and with the feature `cuda`
//! on the GPU too.

use std::sync::Arc;

use ip_core::joint::{JointWindow, SplitShape};
use ip_core::{Gaussians, Memory, Query, Targets};
use ip_nn::{
    Architecture, Device, Encoder, Layout, Mlp, Network, PosteriorOptions, PosteriorPass, Rng,
    Trunk,
};
use ip_prob::{Labels, SoftLabels};
use ndarray::{Array2, ArrayView2, Axis};
use rand::{RngExt, SeedableRng};

const DEVICES: &[Device] = if cfg!(feature = "cuda") {
    &[Device::Candle, Device::Cuda]
} else {
    &[Device::Candle]
};

/// The Gaussian, and heavy tails with a whole exponent and with another.
const KAPPAS: [f64; 3] = [0.0, -0.25, -0.3];

fn random(rows: usize, columns: usize, least: f32, rng: &mut Rng) -> Array2<f32> {
    Array2::from_shape_simple_fn((rows, columns), || rng.random_range(least..1.0))
}

#[track_caller]
fn assert_close(found: ArrayView2<f32>, wanted: ArrayView2<f32>, tolerance: f32) {
    assert_eq!(found.dim(), wanted.dim());
    let scale = wanted
        .iter()
        .filter(|value| value.is_finite())
        .fold(1e-6f32, |most, value| most.max(value.abs()));
    for ((place, &found), &wanted) in found.indexed_iter().zip(wanted) {
        assert!(
            found == wanted || (found - wanted).abs() <= tolerance * scale,
            "{place:?}: {found}, not {wanted}"
        );
    }
}

#[test]
fn the_posterior_and_its_gradient_agree() {
    let rng = &mut Rng::seed_from_u64(1);
    let stored = random(40, 6, -1.0, rng) * 2.0;
    let rows = Vec::from_iter(21..40);
    let shares =
        random(40, 4, -0.5, rng).mapv(|share| share.max(0.0)) + ndarray::array![0.1, 0.0, 0.0, 0.0];
    // Class 2 has one row, which is hidden from itself, and class 3 has none.
    let classes = (0..40)
        .map(|row| {
            if row == 30 {
                2
            } else {
                u32::from(row % 7 == 0)
            }
        })
        .collect();
    let all_targets = [
        Labels::new(classes, 4).unwrap().into(),
        SoftLabels::new(&shares / &shares.sum_axis(Axis(1)).insert_axis(Axis(1)))
            .unwrap()
            .into(),
        Targets::wide(random(40, 4, 0.0, rng).view()).unwrap(),
    ];
    let encoded = stored.select(Axis(0), &rows);
    let upstream = random(19, 4, -1.0, rng);
    let seeds = Vec::from_iter(0..19);
    let ids = Vec::from_iter(21..40);
    let cases = all_targets
        .iter()
        .flat_map(|targets| KAPPAS.map(|kappa| (targets.clone(), kappa)));
    for (targets, kappa) in cases {
        let memory = Memory::new(Gaussians::from_halves(stored.view()).unwrap(), targets).unwrap();
        let memory = memory.with_kappa(kappa).unwrap();
        let memory = Arc::new(
            memory
                .with_log_weights(random(1, 40, -1.0, rng).into_iter().collect())
                .unwrap(),
        );
        let plain = PosteriorOptions::default();
        let drawn = PosteriorOptions {
            draws: 3,
            seeds: &seeds,
            ..plain
        };
        let hiding = PosteriorOptions {
            hidden: Some(&ids),
            own_rows: &rows,
            ..drawn
        };
        for options in [
            plain,
            drawn,
            hiding,
            PosteriorOptions {
                epsilon: 1.0,
                ..hiding
            },
        ] {
            let run = |device| {
                let (values, pass) = PosteriorPass::forward(
                    encoded.view(),
                    &memory,
                    PosteriorOptions { device, ..options },
                )
                .unwrap();
                let mut gradient = Array2::zeros(encoded.dim());
                pass.add_gradient(
                    (&upstream * values.mapv(|value| f32::from(value.is_finite()))).view(),
                    &mut gradient,
                )
                .unwrap();
                [values, gradient]
            };
            for &device in DEVICES {
                run(device)
                    .iter()
                    .zip(run(Device::Cpu))
                    .for_each(|(found, wanted)| assert_close(found.view(), wanted.view(), 1e-4));
            }
        }
    }
}

#[test]
fn narrow_distant_gaussians_and_distant_queries_agree() {
    let rng = &mut Rng::seed_from_u64(2);
    let means = random(30, 2, -1.0, rng) * 0.05 + 300.0;
    let log_vars = random(30, 2, -1.0, rng) - 8.0;
    let labels = Labels::new((0..30).map(|row| row % 3).collect(), 3).unwrap();
    let memory = Memory::new(
        Gaussians::new(means.view(), log_vars.view()).unwrap(),
        labels,
    )
    .unwrap();
    let near = random(5, 2, -1.0, rng) * 0.05 + 300.0;
    let far = random(5, 2, -1.0, rng) * 1e4;
    let cases = KAPPAS.map(|kappa| [(kappa, &near), (kappa, &far)]);
    for &(kappa, points) in cases.as_flattened() {
        let memory = memory.clone().with_kappa(kappa).unwrap();
        let wanted = memory.posterior(&Query::at(points.view())).unwrap();
        for device in DEVICES {
            let found = device
                .place(&memory)
                .unwrap()
                .posterior(&Query::at(points.view()))
                .unwrap();
            assert_close(found.values.view(), wanted.values.view(), 1e-4);
            assert!(
                found
                    .log_density
                    .iter()
                    .zip(&wanted.log_density)
                    .all(|(a, b)| (a - b).abs() < 1e-4 * b.abs().max(1.0))
            );
        }
    }
}

#[test]
fn the_discrete_posterior_agrees() {
    let rng = &mut Rng::seed_from_u64(3);
    for (epsilon, independence) in [(1e-6, 0.0), (0.2, 0.5)] {
        for device in DEVICES {
            let mut fused = JointWindow::new(
                SplitShape::new(&[2, 3, 4]).unwrap(),
                3,
                2,
                epsilon,
                independence,
            )
            .unwrap();
            let mut placed = device.place_window(fused.clone()).unwrap();
            for rows in [9, 7, 8, 9] {
                let scores = random(rows, 9, -1.0, rng) * 3.0;
                let labels =
                    Labels::new((0..rows).map(|_| rng.random_range(0..3)).collect(), 3).unwrap();
                let found = placed.step(scores.view(), labels.clone()).unwrap();
                let wanted = fused.step(scores.view(), labels).unwrap();
                assert!((found.value - wanted.value).abs() < 1e-5);
                assert_close(found.gradient.view(), wanted.gradient.view(), 1e-4);
            }
            let table = placed.table();
            let scores = random(5, 9, -1.0, rng) * 3.0;
            let [found, wanted] = [*device, Device::Cpu].map(|device| {
                let predicted = device
                    .place_table(&table, 0.1)
                    .unwrap()
                    .predict(scores.view())
                    .unwrap();
                let novelty = ndarray::aview1(&predicted.novelty).insert_axis(Axis(1));
                ndarray::concatenate![Axis(1), predicted.log_probabilities.view(), novelty]
                    .mapv(|value| value as f32)
            });
            assert_close(found.view(), wanted.view(), 1e-5);
        }
    }
}

/// The fused backward passes are checked against finite differences, so this checks candle's.
#[test]
fn networks_give_the_same_outputs_and_take_the_same_steps() {
    let rng = &mut Rng::seed_from_u64(4);
    let layout = |architecture, height, width| Layout {
        architecture,
        channels: 1,
        height,
        width,
        standardise: true,
    };
    for (layout, steps) in [
        (None, 3),
        (Some(layout(Architecture::Cnn, 7, 10)), 3),
        (Some(layout(Architecture::Resnet50, 9, 14)), 1),
    ] {
        let trunk = layout.map(|layout| Trunk::random(layout, rng).unwrap());
        let top = Mlp::new(layout.map_or(20, |layout| layout.features()), &[9], 8, rng)
            .unwrap()
            .with_outputs_like(2);
        let inputs = random(
            4,
            layout.map_or(20, |layout| layout.input_width()),
            0.0,
            rng,
        );
        let gradient = random(4, 8, -1.0, rng);
        let run = |device| {
            let trunk = trunk.clone().map(|trunk| trunk.on(device).unwrap());
            let mut network = Network {
                trunk,
                top: top.clone().on(device).unwrap(),
                checkpoint: None,
            };
            let before = network.encode(inputs.view()).unwrap();
            let mut learner = network.learner();
            for _ in 0..steps {
                learner.forward(&inputs, &[0, 1, 2, 3]).unwrap();
                learner.update(gradient.clone(), 1e-4).unwrap();
            }
            learner.finish().unwrap();
            drop(learner);
            let after = network.encode(inputs.view()).unwrap();
            let trunk = network.trunk.map(|trunk| trunk.on(Device::Cpu).unwrap());
            let back = Network {
                trunk,
                top: network.top.on(Device::Cpu).unwrap(),
                checkpoint: None,
            };
            assert_close(
                back.encode(inputs.view()).unwrap().view(),
                after.view(),
                1e-4,
            );
            (after - &before, before)
        };
        let wanted = run(Device::Cpu);
        for &device in DEVICES {
            let found = run(device);
            assert_close(found.1.view(), wanted.1.view(), 1e-4);
            assert_close(found.0.view(), wanted.0.view(), 1e-2);
        }
    }
}

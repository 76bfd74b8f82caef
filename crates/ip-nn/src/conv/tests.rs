//! Each op against a plain sum or finite differences, and whole networks in training.

use std::ops::ControlFlow;
use std::sync::Mutex;
use std::time::Duration;

use ip_prob::Labels;
use ndarray::{Array2, Array4};
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

use super::learner::TrunkLearner;
use super::maps::{Buffers, Grid, Maps};
use super::norm::{Norm, Statistics};
use super::pool::{max_pool, unpool};
use super::unit::{Unit, from_panels, into_panels};
use super::{Network, Trunk};
use crate::architecture::SlidingWindow;
use crate::{Architecture, Checkpoint, Layout};
use crate::{Encoder, Progress, Rng, Schedule, quietly, softmax};

const GRID: Grid = Grid {
    height: 5,
    width: 8,
    images: 3,
};

/// One row a place, and one column a channel.
fn maps(grid: Grid, values: &Array2<f32>) -> Maps {
    let mut maps = Buffers::default().maps(grid, values.ncols());
    for ((row, channel), &value) in values.indexed_iter() {
        maps.buffer[row * maps.stride + channel / 16].0[channel % 16] = value;
    }
    maps
}

fn table(maps: &Maps) -> Array2<f32> {
    Array2::from_shape_fn((maps.grid.rows(), maps.channels), |(row, channel)| {
        maps.values(row)[channel]
    })
}

fn random(rows: usize, columns: usize, least: f32, rng: &mut Rng) -> Array2<f32> {
    Array2::from_shape_simple_fn((rows, columns), || rng.random_range(least..1.0))
}

fn dot<'a>(
    left: impl IntoIterator<Item = &'a f32>,
    right: impl IntoIterator<Item = &'a f32>,
) -> f64 {
    left.into_iter()
        .zip(right)
        .map(|(&a, &b)| f64::from(a) * f64::from(b))
        .sum()
}

#[track_caller]
fn assert_slope(claimed: f64, step: f32, tolerance: f64, mut loss: impl FnMut(f32) -> f64) {
    let measured = (loss(step) - loss(-step)) / f64::from(2.0 * step);
    assert!(
        measured != 0.0 && (claimed - measured).abs() < tolerance * measured.abs(),
        "{claimed} is not {measured}"
    );
}

fn unit(inputs: usize, window: SlidingWindow, rng: &mut Rng) -> (Unit, Array4<f32>) {
    let weights = Array4::from_shape_simple_fn((32, inputs, window.size, window.size), || {
        rng.random_range(-0.3..0.3)
    });
    let [gain, bias, means, variances] = [(); 4].map(|()| Vec::from_iter(random(1, 32, 0.3, rng)));
    let norm = Norm {
        gain,
        bias,
        running: Statistics { means, variances },
    };
    (
        Unit {
            weights: into_panels(weights.view()),
            norm,
            window,
            relu: false,
        },
        weights,
    )
}

const CASES: [(usize, SlidingWindow); 4] = [
    (16, SlidingWindow { size: 3, stride: 1 }),
    (48, SlidingWindow { size: 3, stride: 2 }),
    (32, SlidingWindow { size: 1, stride: 2 }),
    (528, SlidingWindow::POINT),
];

#[test]
fn a_unit_is_the_plain_sum_normalised() {
    let rng = &mut Rng::seed_from_u64(0);
    for (channels, window) in CASES {
        let (unit, weights) = unit(channels, window, rng);
        let input = random(GRID.rows(), channels, -1.0, rng);
        let grid = window.output(GRID);
        assert_eq!(
            from_panels(&unit.weights, [32, channels, window.size]),
            weights
        );
        let residual = random(grid.rows(), 32, -1.0, rng);
        let out = Unit {
            relu: true,
            ..unit.clone()
        }
        .forward(&maps(GRID, &input), Some(&maps(grid, &residual)));
        for ((row, output), &found) in table(&out).indexed_iter() {
            let [line, column, image] = grid.place(row);
            let mut sum = 0.0;
            for ((channel, down, across), weight) in
                weights.index_axis(ndarray::Axis(0), output).indexed_iter()
            {
                let [y, x] = [(line, down), (column, across)]
                    .map(|(place, by)| (place * window.stride + by).wrapping_sub(window.size / 2));
                if y < GRID.height && x < GRID.width {
                    sum += weight * input[[GRID.row([y, x, image]), channel]];
                }
            }
            let Norm {
                gain,
                bias,
                running,
            } = &unit.norm;
            let normal = (sum - running.means[output]) / (running.variances[output] + 1e-5).sqrt();
            assert!(
                (found - (normal * gain[output] + bias[output] + residual[[row, output]]).max(0.0))
                    .abs()
                    < 1e-4
            );
        }
    }
}

#[test]
fn a_units_gradients_match_finite_differences() {
    let rng = &mut Rng::seed_from_u64(1);
    for ((channels, window), by_batch) in CASES
        .into_iter()
        .flat_map(|case| [(case, false), (case, true)])
    {
        let (mut unit, _) = unit(channels, window, rng);
        let input = random(GRID.rows(), channels, 0.1, rng);
        let grid = window.output(GRID);
        let pull = random(grid.rows(), 32, -1.0, rng);
        let given = maps(GRID, &input);
        let start = unit.clone();
        let loss = |unit: &Unit, input: &Array2<f32>| {
            let input = maps(GRID, input);
            dot(
                &pull,
                &table(&if by_batch {
                    unit.forward_by_batch(&input, None).0
                } else {
                    unit.forward(&input, None)
                }),
            )
        };
        let raw = by_batch.then(|| unit.forward_by_batch(&given, None).1);
        let mut slopes = maps(grid, &pull);
        let backward = unit.backward(&given, raw.as_ref(), &mut slopes);
        let by_input = table(&backward.input_slopes(None));
        let mut by_weight = start.weights.clone();
        let tasks = by_weight.par_chunks_mut(backward.task_vectors());
        let [by_gain, by_bias] =
            backward.finish(tasks, |_, gradient, out| out.copy_from_slice(gradient));

        // Along its own signs with random lengths, so that every entry counts and none cancels.
        let mut along = |gradient: &[f32]| {
            Vec::from_iter(
                gradient
                    .iter()
                    .map(|slope| slope.signum() * rng.random::<f32>()),
            )
        };
        let direction =
            Array2::from_shape_vec(input.dim(), along(by_input.as_slice().unwrap())).unwrap();
        assert_slope(dot(&by_input, &direction), 2e-3, 2e-3, |step| {
            loss(&start, &(&input + step * &direction))
        });
        type Part = fn(&mut Unit) -> &mut [f32];
        let parts: [(&[f32], Part); 3] = [
            (bytemuck::cast_slice(&by_weight), |unit| {
                bytemuck::cast_slice_mut(&mut unit.weights)
            }),
            (&by_gain, |unit| &mut unit.norm.gain),
            (&by_bias, |unit| &mut unit.norm.bias),
        ];
        for (gradient, part) in parts {
            let direction = along(gradient);
            assert_slope(dot(gradient, &direction), 1e-3, 2e-3, |step| {
                let mut moved = start.clone();
                part(&mut moved)
                    .iter_mut()
                    .zip(&direction)
                    .for_each(|(value, by)| *value += step * by);
                loss(&moved, &input)
            });
        }
    }
}

#[test]
fn pooling_gives_the_whole_slope_to_the_largest_value() {
    let rng = &mut Rng::seed_from_u64(2);
    for window in [
        SlidingWindow { size: 2, stride: 2 },
        SlidingWindow { size: 3, stride: 2 },
    ] {
        // No two values of a channel are within a step of each other.
        let input = Array2::from_shape_fn((GRID.rows(), 16), |(row, channel)| {
            ((row * 53 + channel * 7) % 127) as f32 - 60.0
        });
        let grid = window.output(GRID);
        let direction = random(GRID.rows(), 16, 0.0, rng);
        let pull = random(grid.rows(), 16, 0.0, rng);
        let [_, winners] = max_pool(&maps(GRID, &input), window);
        let slopes = table(&unpool(&maps(grid, &pull), &winners, window, GRID));
        assert_slope(dot(&slopes, &direction), 0.25, 1e-4, |step| {
            dot(
                &pull,
                &table(&max_pool(&maps(GRID, &(&input + step * &direction)), window)[0]),
            )
        });
    }
}

fn layout(architecture: Architecture, channels: usize, height: usize, width: usize) -> Layout {
    Layout {
        architecture,
        channels,
        height,
        width,
        standardise: architecture == Architecture::Resnet50,
    }
}

#[test]
fn whole_trunks_match_finite_differences() {
    let rng = &mut Rng::seed_from_u64(3);
    for layout in [
        layout(Architecture::Cnn, 1, 11, 18),
        layout(Architecture::Resnet50, 3, 19, 37),
    ] {
        let start = Trunk::random(layout, rng).unwrap();
        let images = random(3, layout.input_width(), 0.0, rng);
        let pull = random(3, layout.features(), -1.0, rng);
        // Each part moves along its own gradient by a length of `step`, for a slope of the lengths' sum.
        let moved = |step: f32| {
            let mut trunk = start.clone();
            let lengths = Mutex::new(0.0);
            let mut learner = TrunkLearner::new(&mut trunk);
            learner.forward(images.view());
            learner.backward(&pull, &|values, gradient, _, _| {
                let length = dot(gradient, gradient).sqrt().max(1e-30);
                values
                    .iter_mut()
                    .zip(gradient)
                    .for_each(|(value, slope)| *value += step * slope / length as f32);
                *lengths.lock().unwrap() += length;
            });
            (
                dot(&pull, &learner.forward(images.view())),
                lengths.into_inner().unwrap(),
            )
        };
        assert_slope(moved(0.0).1, 2e-5, 0.02, |step| moved(step).0);
    }
}

#[test]
fn features_survive_the_tensors_and_do_not_depend_on_the_batch() {
    let rng = &mut Rng::seed_from_u64(4);
    let layout = layout(Architecture::Cnn, 3, 9, 20);
    let trunk = Trunk::random(layout, rng).unwrap();
    let images = random(50, layout.input_width(), 0.0, rng);
    let all = trunk.features(&images).unwrap();
    let tensors = std::collections::HashMap::<_, _>::from_iter(trunk.tensors());
    let copy = Trunk::from_tensors(layout, |name| tensors.get(name).cloned()).unwrap();
    assert_eq!(
        copy.features(&images.slice(ndarray::s![41..42, ..]))
            .unwrap()
            .row(0),
        all.row(41)
    );
    let lacking = Trunk::from_tensors(layout, |name| {
        tensors.get(name).filter(|_| name != "bn2.bias").cloned()
    });
    assert!(lacking.unwrap_err().to_string().contains("`bn2.bias`"));
}

#[test]
fn a_stopped_run_resumes_to_the_same_bits() {
    stop_and_resume(crate::Device::Cpu);
    stop_and_resume(crate::Device::Candle);
}

fn stop_and_resume(device: crate::Device) {
    let rng = &mut Rng::seed_from_u64(5);
    let folder = tempfile::tempdir().unwrap();
    let layout = layout(Architecture::Cnn, 1, 6, 9);
    let labels = Labels::new((0..40).map(|row| row % 2).collect(), 2).unwrap();
    let trunk = Trunk::random(layout, rng).unwrap().on(device).unwrap();
    let images = random(40, 54, 0.0, rng);
    let config = softmax::Config {
        schedule: Schedule {
            batch: 16,
            epochs: Some(4),
            device,
            ..Default::default()
        },
        ..Default::default()
    };
    let checkpoint = Checkpoint {
        path: folder.path().join("run"),
        interval: Duration::ZERO,
    };
    let network = |checkpoint| Network {
        trunk: Some(trunk.clone()),
        top: config.new_encoder(layout.features(), 2).unwrap(),
        checkpoint,
    };
    let whole = config
        .fit_encoder(network(None), &images, &labels, &mut quietly)
        .unwrap();

    let mut stop = |progress: &Progress| {
        if progress.step == 7 {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    };
    assert!(
        config
            .fit_encoder(
                network(Some(checkpoint.clone())),
                &images,
                &labels,
                &mut stop
            )
            .is_err()
    );
    // From other first weights, so that starting afresh could not pass.
    let other = Network {
        trunk: Trunk::random(layout, rng).unwrap().on(device).ok(),
        ..network(Some(checkpoint))
    };
    let resumed = config
        .fit_encoder(other, &images, &labels, &mut quietly)
        .unwrap();
    assert_eq!(
        resumed.encode(images.view()).unwrap(),
        whole.encode(images.view()).unwrap()
    );
}

#[test]
fn a_checkpoint_that_fails_midway_is_reported_and_changes_nothing() {
    let rng = &mut Rng::seed_from_u64(6);
    let layout = layout(Architecture::Cnn, 1, 6, 6);
    let trunk = Trunk::random(layout, rng).unwrap();
    let images = random(8, layout.input_width(), 0.0, rng);
    let labels = Labels::new(vec![0, 1, 0, 1, 0, 1, 0, 1], 2).unwrap();
    let mut config = softmax::Config::default();
    config.schedule.epochs = Some(3);
    let fit = |checkpoint, observer: &mut crate::Observer| {
        let top = config.new_encoder(layout.features(), 2).unwrap();
        let network = Network {
            trunk: Some(trunk.clone()),
            top,
            checkpoint,
        };
        config
            .fit_encoder(network, &images, &labels, observer)
            .unwrap()
            .encode(images.view())
            .unwrap()
    };

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("run");
    let mut failures = Vec::new();
    let mut block_after_first_step = |progress: &Progress| {
        if progress.step == 1 {
            std::fs::remove_file(&path).unwrap();
            std::fs::create_dir(&path).unwrap();
        }
        failures.push(progress.checkpoint_failure.is_some());
        ControlFlow::Continue(())
    };
    let checkpoint = Checkpoint {
        path: path.clone(),
        interval: Duration::ZERO,
    };
    assert_eq!(
        fit(Some(checkpoint), &mut block_after_first_step),
        fit(None, &mut quietly)
    );
    assert_eq!(failures, [false, true, true]);
    assert_eq!(
        std::fs::read_dir(folder.path()).unwrap().count(),
        1,
        "no partial file is left"
    );
}

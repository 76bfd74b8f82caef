//! The head's loss against the paper's equations, and what a fitted model promises.

use std::ops::ControlFlow;

use cipnn::{Config, Degree, Error, Head, Keep, Rows, Schedule, Supervision, quietly};
use ip_core::Targets;
use ip_nn::{Head as _, Rng};
use ip_prob::{Classifier, Labels, LogProbabilities, SoftLabels};
use ndarray::{Array2, array};
use rand::{RngExt, SeedableRng};

/// Four blobs, one in each quadrant. A class is two bits: the signs of the coordinates.
fn quadrants(rows: usize, seed: u64) -> (Array2<f32>, Labels) {
    let mut rng = Rng::seed_from_u64(seed);
    let sign = |row: usize, axis: usize| if row >> axis & 1 == 0 { -1.0 } else { 1.0 };
    let inputs = Array2::from_shape_fn((rows, 2), |(row, axis)| {
        sign(row, axis) + rng.random_range(-0.7..0.7)
    });
    (
        inputs,
        Labels::new((0..rows as u32).map(|row| row % 4).collect(), 4).unwrap(),
    )
}

fn bit(labels: &Labels, bit: u32) -> Labels {
    Labels::new(
        labels
            .indices()
            .iter()
            .map(|class| class >> bit & 1)
            .collect(),
        2,
    )
    .unwrap()
}

fn accuracy(predicted: &LogProbabilities, truth: &Labels) -> f64 {
    let right = truth
        .indices()
        .iter()
        .enumerate()
        .filter(|&(row, &class)| predicted.top_class(row) == class as usize);
    right.count() as f64 / truth.rows() as f64
}

fn brief(config: Config) -> Config {
    Config {
        hidden: vec![16],
        schedule: Schedule {
            epochs: Some(30),
            learning_rate: 0.01,
            ..config.schedule
        },
        ..config
    }
}

#[test]
fn the_loss_is_equation_17_and_a_lone_class_adds_none() {
    let supervision = Labels::new(vec![0, 0, 1], 2).unwrap().into();
    let encoded = array![[0.0, 0.0], [1.0, 0.0], [2.0, 0.0]];
    let loss = |hide_self| {
        let config = Config {
            latent: 1,
            training_draws: 0,
            hide_self,
            ..Config::paper()
        };
        Head::new(&config, &supervision)
            .unwrap()
            .loss(encoded.view(), &[0, 1, 2])
            .unwrap()
            .value
    };
    let near = (-0.5f32).exp();
    let far = (-2f32).exp();
    let regulariser = 0.5 * 0.01 * (1.0 + 4.0) / 3.0;
    let seeing = [
        (1.0 + near) / (1.0 + near + far),
        (1.0 + near) / (1.0 + 2.0 * near),
        1.0 / (1.0 + near + far),
    ];
    let hiding = [near / (near + far), 0.5, 1.0];
    for (hide_self, probabilities) in [(false, seeing), (true, hiding)] {
        let expected = regulariser - probabilities.iter().map(|p| p.ln()).sum::<f32>() / 3.0;
        assert!(
            (loss(hide_self) - expected).abs() < 1e-5,
            "{} is not {expected}",
            loss(hide_self)
        );
    }
}

#[test]
fn the_heads_gradient_matches_finite_differences_with_degrees_or_an_anchor() {
    let encoded = quadrants(24, 1).0.into_shape_with_order((8, 6)).unwrap();
    let labels = quadrants(8, 0).1;
    let degrees = vec![Degree {
        labels: bit(&labels, 1).into(),
        dimensions: vec![2, 0],
        weight: 0.7,
    }];
    check_gradient(&encoded, Supervision::from(bit(&labels, 0)));
    check_gradient(
        &encoded,
        Supervision {
            labels: labels.into(),
            degrees,
        },
    );
}

fn check_gradient(encoded: &Array2<f32>, supervision: Supervision) {
    let config = Config {
        latent: 3,
        beta: 0.5,
        gamma: vec![0.2, 0.5, 0.9],
        batch_gradient: true,
        ..Config::default()
    };
    let loss = |encoded: &Array2<f32>| {
        Head::new(&config, &supervision)
            .unwrap()
            .loss(encoded.view(), &Vec::from_iter(0..8))
            .unwrap()
    };
    for (place, slope) in loss(encoded).gradient.indexed_iter() {
        let step = Array2::from_shape_fn((8, 6), |other| if other == place { 0.01 } else { 0.0 });
        let expected = (loss(&(encoded + &step)).value - loss(&(encoded - &step)).value) / 0.02;
        assert!(
            (slope - expected).abs() < 2e-3,
            "{place:?}: {slope} is not {expected}"
        );
    }
}

#[test]
fn both_recipes_learn_and_remember_what_they_should() {
    let (inputs, labels) = quadrants(200, 0);
    let (test, truth) = quadrants(100, 1);
    for (config, remembered) in [(Config::paper(), 3000), (Config::default(), 200)] {
        let model = brief(config)
            .fit(&inputs, labels.clone(), &mut quietly)
            .unwrap();
        assert!(accuracy(&model.log_probabilities(&test).unwrap(), &truth) > 0.97);
        assert_eq!(model.memory().rows(), remembered);
    }
}

#[test]
fn each_degree_is_explained_by_its_own_dimension() {
    let (inputs, labels) = quadrants(200, 0);
    let (test, truth) = quadrants(100, 1);
    let degree = |index: usize| Degree {
        labels: bit(&labels, index as u32).into(),
        dimensions: vec![index],
        weight: 1.0,
    };
    let supervision = Supervision {
        labels: labels.clone().into(),
        degrees: vec![degree(0), degree(1)],
    };
    for config in [Config::paper(), Config::default()] {
        let model = brief(Config {
            latent: 2,
            ..config
        })
        .fit(&inputs, supervision.clone(), &mut quietly)
        .unwrap();
        for index in 0..2 {
            assert!(
                accuracy(
                    &model.degree_log_probabilities(index, &test).unwrap(),
                    &bit(&truth, index as u32)
                ) > 0.9
            );
        }
        assert!(model.degree_log_probabilities(2, &test).is_err());
    }
}

#[test]
fn soft_labels_are_predicted_as_given() {
    let inputs = quadrants(200, 0).0;
    let shares = Array2::from_shape_fn(
        (200, 2),
        |(row, class)| if row % 2 == class { 0.8 } else { 0.2 },
    );
    let model = brief(Config::default())
        .fit(&inputs, SoftLabels::new(shares).unwrap(), &mut quietly)
        .unwrap();
    let predicted = model
        .log_probabilities(&array![[-1.0f32, 1.0], [1.0, 1.0]])
        .unwrap()
        .probabilities();
    assert!(
        (predicted - array![[0.8, 0.2], [0.2, 0.8]])
            .iter()
            .all(|error| error.abs() < 0.05)
    );
}

#[test]
fn a_small_memory_keeps_a_rare_class_and_the_priors() {
    // Identical inputs leave nothing to go on but the prior.
    let inputs = Array2::<f32>::zeros((300, 1));
    let labels = Labels::new((0..300).map(|row| u32::from(row < 3)).collect(), 2).unwrap();
    let model = brief(Config {
        keep: Keep::Rows(20),
        ..Config::default()
    })
    .fit(&inputs, labels, &mut quietly)
    .unwrap();
    let Targets::Hard(kept) = model.memory().targets() else {
        panic!("hard labels")
    };
    assert_eq!(
        kept.rows_by_class()
            .iter()
            .map(Vec::len)
            .collect::<Vec<_>>(),
        [17, 3]
    );
    assert!(
        (model
            .log_probabilities(&array![[0.0f32]])
            .unwrap()
            .probabilities()[[0, 1]]
            - 0.01)
            .abs()
            < 1e-5
    );
}

#[test]
fn heavy_tails_are_trained_with_and_kept() {
    let (inputs, labels) = quadrants(200, 0);
    for recipe in [Config::paper(), Config::for_tables()] {
        let config = brief(Config {
            kappa: -0.125,
            ..recipe
        });
        let model = config.fit(&inputs, labels.clone(), &mut quietly).unwrap();
        assert_eq!(model.memory().kappa(), -0.125);
        assert!(accuracy(&model.log_probabilities(&inputs).unwrap(), &labels) > 0.95);
    }
}

#[test]
fn mislabelled_held_out_rows_choose_heavy_tails() {
    let (inputs, labels) = quadrants(400, 0);
    let (other_inputs, clean) = quadrants(400, 1);
    let mut classes = clean.indices().to_vec();
    classes[..12].rotate_left(1);
    let training = Rows {
        inputs: &inputs,
        labels: &labels,
    };
    let held_out = Rows {
        inputs: &other_inputs,
        labels: &Labels::new(classes, 4).unwrap(),
    };
    for choose_kappa in [false, true] {
        let config = brief(Config {
            choose_kappa,
            ..Config::for_tables()
        });
        let validated = config
            .fit_validated(training, held_out, &mut quietly)
            .unwrap();
        assert_eq!(validated.kappa < 0.0, choose_kappa);
        let model = config.remember(&validated, training).unwrap();
        assert_eq!(model.predict(&other_inputs).unwrap(), validated.held_out);
    }
}

#[test]
fn failures_say_what_went_wrong() {
    let (mut inputs, labels) = quadrants(200, 0);
    let fit = |config: Config, inputs: &Array2<f32>| {
        config
            .fit(inputs, labels.clone(), &mut quietly)
            .unwrap_err()
    };
    let schedule = Schedule {
        learning_rate: 1e3,
        ..Schedule::paper()
    };
    assert!(matches!(
        fit(
            Config {
                schedule,
                ..Config::paper()
            },
            &inputs
        ),
        Error::Diverged { .. }
    ));
    assert!(matches!(
        fit(Config::paper(), &(&inputs * 1e6)),
        Error::InputScale { .. }
    ));
    let cancelled = Config::paper().fit(&inputs, labels.clone(), &mut |_| ControlFlow::Break(()));
    assert!(matches!(cancelled, Err(Error::Cancelled { step: 1 })));
    inputs[[41, 1]] = f32::NAN;
    assert_eq!(
        fit(Config::paper(), &inputs).to_string(),
        "row 42, column 2: NaN is not a finite number"
    );
}

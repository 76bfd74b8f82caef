//! Seeded random problems against the oracle.

use ip_core::{Gaussians, regulariser};
use ip_prob::simd::Arch;
use ndarray::{Array2, Zip};
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::oracle::{Kind, Problem, architectures, assert_close, single, uniform};

pub const KINDS: [Kind; 3] = [Kind::Hard, Kind::Soft, Kind::Wide];

pub fn check_values(problem: &Problem, context: impl std::fmt::Debug + Copy) {
    let (values, densities) = problem.expected();
    let memory = problem.memory();
    for arch in architectures() {
        let found = problem.ask(arch, |query| match problem.epsilon {
            0.0 => memory.posterior(query).unwrap(),
            epsilon => memory.posterior_with_tape(query, epsilon, &[]).unwrap().0,
        });
        for (&found, &expected) in found.values.iter().zip(&values) {
            assert_close(found, expected, 1e-4 + 2e-6 * expected.abs(), context);
        }
        for (&found, &expected) in found.log_density.iter().zip(&densities) {
            assert_close(found, expected, 1e-3 + 1e-6 * expected.abs(), context);
        }
    }
}

/// Compares the slope along a random direction of each kind of parameter with a central difference.
pub fn check_gradient(problem: &Problem, context: impl std::fmt::Debug + Copy) {
    let memory = problem.memory();
    let rng = &mut Xoshiro256PlusPlus::seed_from_u64(1);
    let mut upstream = uniform(rng, (problem.seeds.len(), problem.targets.ncols()), 1.0);
    upstream.zip_mut_with(&problem.expected().0, |upstream, value| {
        *upstream *= f64::from(value.is_finite())
    });
    let loss = |problem: &Problem| {
        let values = problem.expected().0;
        Zip::from(&values).and(&upstream).fold(
            0.0,
            |sum, value, &u| if u == 0.0 { sum } else { sum + value * u },
        )
    };
    let chosen: Vec<usize> = (0..memory.rows()).rev().step_by(2).collect();
    for arch in architectures() {
        let (_, tape) = problem.ask(arch, |query| {
            memory
                .posterior_with_tape(query, problem.epsilon, &chosen)
                .unwrap()
        });
        let found = tape.backward(single(&upstream).view()).unwrap();
        let parts = [
            found.rows.means,
            found.rows.log_vars,
            found.queries.means,
            found.queries.log_vars,
        ];
        for (part, gradient) in parts.iter().enumerate() {
            let direction = uniform(rng, gradient.dim(), 1.0);
            let moved = |step: f64| {
                let mut moved = problem.clone();
                for (place, direction) in direction.outer_iter().enumerate() {
                    moved.parameters[part]
                        .row_mut(if part < 2 { chosen[place] } else { place })
                        .scaled_add(step, &direction);
                }
                loss(&moved)
            };
            let terms = gradient.mapv(f64::from) * &direction;
            let tolerance = 1e-3 * terms.pow2().sum().sqrt() + 1e-5;
            assert_close(
                terms.sum(),
                (moved(1e-7) - moved(-1e-7)) / 2e-7,
                tolerance,
                (context, part),
            );
        }
    }
}

#[test]
fn values_and_gradients_match_at_awkward_sizes() {
    let sizes = [
        (1, 1, 1),
        (2, 3, 2),
        (37, 17, 3),
        (9, 33, 4),
        (830, 2, 2),
        (21, 5, 10),
        (13, 3, 131),
    ];
    for (seed, (rows, queries, dimensions)) in sizes.repeat(2).into_iter().enumerate() {
        for kind in KINDS {
            let problem = Problem::random(seed as u64, kind, rows, queries, dimensions);
            check_values(&problem, (seed, kind));
            check_gradient(&problem, (seed, kind));
        }
    }
}

#[test]
fn ten_thousand_dimensions_match() {
    for draws in [0, 2] {
        let problem = Problem {
            draws,
            ..Problem::random(3, Kind::Hard, 6, 2, 10_000)
        };
        check_values(&problem, draws);
    }
    check_gradient(
        &Problem {
            draws: 0,
            ..Problem::random(3, Kind::Hard, 6, 2, 10_000)
        },
        "gradient",
    );
}

#[test]
fn the_clamp_follows_equation_21() {
    // From no class clamped, through some, to the total as well.
    for (seed, epsilon) in [1e-20, 0.5, 3.0, 10.0, 1e3].into_iter().enumerate() {
        let problem = Problem {
            epsilon,
            ..Problem::random(seed as u64, Kind::Hard, 30, 20, 2)
        };
        check_values(&problem, epsilon);
        check_gradient(&problem, epsilon);
    }
}

#[test]
fn rows_on_either_side_of_the_expansion_limit_match() {
    for (seed, dimensions, distance) in [
        (1, 1, 17.0),
        (2, 3, 18.0),
        (3, 10, 22.0),
        (4, 2, 40.0),
        (5, 7, 40.0),
    ] {
        let mut problem = Problem::random(seed, Kind::Hard, 9, 20, dimensions);
        for part in [0, 2] {
            problem.parameters[part]
                .mapv_inplace(|mean| (mean as f32 + distance / (dimensions as f32).sqrt()).into());
        }
        check_values(&problem, seed);
        check_gradient(&problem, seed);
    }
}

#[test]
fn two_tight_clusters_far_apart_match() {
    for kind in KINDS {
        let mut problem = Problem {
            draws: 0,
            ..Problem::random(5, kind, 24, 8, 5)
        };
        for part in [0, 2] {
            for ((row, _), mean) in problem.parameters[part].indexed_iter_mut() {
                *mean = ((*mean * 0.01 + if row % 2 == 0 { 700.0 } else { -700.0 }) as f32).into();
            }
        }
        problem.parameters[1].mapv_inplace(|log_var| (log_var as f32 - 9.0).into());
        check_values(&problem, kind);
    }
}

#[test]
fn a_distant_query_between_rows_of_one_variance_is_still_resolved() {
    let mut problem = Problem {
        draws: 0,
        ..Problem::random(6, Kind::Hard, 12, 5, 2)
    };
    problem.parameters[1].fill(0.0);
    problem.parameters[0].column_mut(0).fill(0.0);
    problem.parameters[2].column_mut(0).fill(1e4);
    check_values(&problem, "far along one axis");
    let (_, tape) = problem.ask(Arch::new(), |query| {
        problem
            .memory()
            .posterior_with_tape(query, 0.0, &[0])
            .unwrap()
    });
    assert!(
        tape.backward(Array2::ones((5, 3)).view())
            .unwrap()
            .queries
            .means
            .iter()
            .all(|g| g.is_finite())
    );
}

#[test]
fn the_regulariser_is_equation_16() {
    let rng = &mut Xoshiro256PlusPlus::seed_from_u64(2);
    let means = uniform(rng, (5, 3), 4.0);
    let log_vars = uniform(rng, (5, 3), 2.0);
    let gamma = [0.9f32, 0.5, 0.0];
    let pull = ndarray::aview1(&gamma).mapv(|gamma| 1.0 - f64::from(gamma));
    let plain = |m: &Array2<f64>, v: &Array2<f64>| {
        ((m * &pull).pow2() + v.exp() - v - 1.0).sum() / 2.0 / 5.0
    };
    let single_means = single(&means);
    let single_log_vars = single(&log_vars);
    let gaussians = Gaussians::new(single_means.view(), single_log_vars.view()).unwrap();
    let (value, gradient) = regulariser(gaussians, &gamma).unwrap();
    assert_close(value, plain(&means, &log_vars), 1e-5, "value");
    for (place, _) in means.indexed_iter() {
        let step = Array2::from_shape_fn((5, 3), |other| if other == place { 1e-6 } else { 0.0 });
        let by_mean = plain(&(&means + &step), &log_vars) - plain(&(&means - &step), &log_vars);
        let by_log_var = plain(&means, &(&log_vars + &step)) - plain(&means, &(&log_vars - &step));
        assert_close(gradient.means[place], by_mean / 2e-6, 1e-5, place);
        assert_close(gradient.log_vars[place], by_log_var / 2e-6, 1e-5, place);
    }
    assert!(regulariser(gaussians, &[0.9, 0.9]).is_err());
}

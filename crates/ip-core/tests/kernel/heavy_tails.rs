//! The coupled Gaussian as the kernel.

use coupled::MultivariateGaussian;
use ip_core::Query;
use ip_prob::log_sum_exp;
use ip_prob::simd::Arch;
use ndarray::{Array2, s};

use crate::oracle::{Kind, Problem, architectures, assert_close, single};
use crate::properties::{KINDS, check_gradient, check_values};

/// Whole exponents, a fractional one, one too large for powers, and the lightest tail.
fn kappas(dimensions: usize) -> [f64; 5] {
    let least = (dimensions / 2 + 1) as f64;
    [least, least + 9.0, least - 0.3, least + 200.0, 1e6].map(|exponent| -1.0 / exponent)
}

fn problem(kappa: f64, dimensions: usize) -> Problem {
    Problem {
        kappa,
        draws: 0,
        ..Problem::random(7, Kind::Hard, 40, 19, dimensions)
    }
}

#[test]
fn values_and_gradients_match_the_oracle() {
    let sizes = [
        (1, 1, 1),
        (37, 17, 3),
        (9, 33, 4),
        (830, 2, 2),
        (90, 5, 10),
        (13, 3, 131),
    ];
    for (seed, (rows, queries, dimensions)) in sizes.repeat(2).into_iter().enumerate() {
        for kappa in kappas(dimensions) {
            for kind in KINDS {
                let problem = Problem {
                    kappa,
                    ..Problem::random(seed as u64, kind, rows, queries, dimensions)
                };
                check_values(&problem, (seed, kind, kappa));
                check_gradient(&problem, (seed, kind, kappa));
            }
        }
    }
}

#[test]
fn the_density_is_a_sum_of_the_coupled_crates() {
    for dimensions in [1, 3, 8] {
        for kappa in kappas(dimensions) {
            let problem = problem(kappa, dimensions);
            let [means, log_vars, points, _] = &problem.parameters;
            let found = problem
                .memory()
                .posterior(&Query::at(single(points).view()))
                .unwrap();
            for (point, found) in points.outer_iter().zip(found.log_density) {
                let terms = Vec::from_iter((0..means.nrows()).map(|row| {
                    let scale = Array2::from_diag(&log_vars.row(row).exp());
                    let mean = means.row(row).to_owned();
                    let kernel = MultivariateGaussian::new(mean, scale.view(), kappa).unwrap();
                    kernel.log_density(point) + f64::from(problem.log_weights[row])
                }));
                let expected = log_sum_exp(terms.iter().copied());
                assert_close(found, expected, 1e-4, (dimensions, kappa));
            }
        }
    }
}

#[test]
fn a_lone_query_has_the_bits_that_it_has_in_a_batch() {
    for (rows, dimensions) in [(1, 1), (70, 2), (830, 1), (830, 8)] {
        for kappa in kappas(dimensions).into_iter().chain([0.0]) {
            let problem = Problem {
                kappa,
                ..Problem::random(3, Kind::Soft, rows, 5, dimensions)
            };
            let memory = problem.memory();
            let mut points = single(&problem.parameters[2]);
            points[[3, 0]] = 20.0;
            points[[4, 0]] = 1e30;
            for arch in architectures() {
                let ask = |points| memory.posterior(&Query::at(points).with_arch(arch));
                let together = ask(points.view()).unwrap();
                for row in 0..points.nrows() {
                    let alone = ask(points.slice(s![row..=row, ..])).unwrap();
                    assert_eq!(alone.values.row(0), together.values.row(row), "{kappa}");
                    assert_eq!(alone.log_density[0], together.log_density[row], "{kappa}");
                }
            }
        }
    }
}

#[test]
fn distant_queries_match_and_leave_their_neighbours_alone() {
    for kappa in kappas(4) {
        let near = problem(kappa, 4);
        let ask = |problem: &Problem| {
            problem.ask(Arch::new(), |query| {
                problem.memory().posterior(query).unwrap()
            })
        };
        for distance in [1e2f32, 1e6, 1e15, 1e30] {
            let mut far = near.clone();
            far.parameters[2]
                .slice_mut(s![17.., 0])
                .fill(distance.into());
            check_values(&far, (kappa, distance));
            let others = s![..17, ..];
            assert_eq!(
                ask(&far).values.slice(others),
                ask(&near).values.slice(others)
            );
            let (_, tape) = far.ask(Arch::new(), |query| {
                far.memory().posterior_with_tape(query, 0.0, &[0]).unwrap()
            });
            let gradient = tape.backward(Array2::ones((19, 3)).view()).unwrap();
            let mut means = gradient.queries.means.iter().chain(&gradient.rows.means);
            assert!(means.all(|slope| slope.is_finite()), "{kappa} {distance}");
        }
    }
}

#[test]
fn rows_of_very_different_widths_and_weights_match() {
    for kappa in &kappas(2)[..3] {
        // Its distances overflow single precision, so every query is scored again.
        let mut narrow = problem(*kappa, 2);
        narrow.parameters[1].row_mut(0).fill(-80.0);
        narrow.parameters[0].row_mut(0).fill(1e3);
        check_values(&narrow, kappa);
        check_gradient(&narrow, kappa);

        let mut uneven = problem(*kappa, 2);
        uneven.log_weights[3] = -300.0;
        uneven.epsilon = 3.0;
        check_values(&uneven, kappa);
        check_gradient(&uneven, kappa);
    }
}

#[test]
fn the_heaviest_rows_have_the_coupled_shares() {
    let problem = problem(-0.25, 3);
    let point = problem.parameters[2].row(0);
    let log_weights = problem.log_weights_at(point, None);
    let log_total = log_sum_exp(log_weights.iter().copied());
    let point = Vec::from_iter(point.iter().map(|&value| value as f32));
    for heavy in problem.memory().heaviest_rows(&point, 5).unwrap() {
        let expected = (log_weights[heavy.row] - log_total).exp();
        assert_close(heavy.share, expected, 1e-6, heavy.row);
    }
}

#[test]
fn kappa_survives_every_change_of_the_rows() {
    let memory = problem(-0.25, 3).memory();
    let mut window = memory.without_rows();
    window.remember(&problem(0.0, 3).memory(), 10).unwrap();
    let changed = [
        window,
        memory.widened(1.0).unwrap(),
        memory.subspace(&[2]).unwrap(),
    ];
    assert!(changed.iter().all(|memory| memory.kappa() == -0.25));
}

#[test]
fn a_large_memory_with_heavy_tails_skips_nothing() {
    let mut large = Problem {
        hidden: None,
        ..Problem::random(1, Kind::Hard, 6500, 3, 2)
    };
    assert!(large.memory().skips_rows());
    large.kappa = -0.5;
    assert!(!large.memory().skips_rows());
    check_values(&large, "large");
}

#[test]
fn a_kappa_that_gives_no_density_or_has_zeros_is_refused() {
    let memory = problem(0.0, 4).memory();
    for kappa in [-0.5, 0.1, -1e-9, f64::NAN] {
        let error = (*memory).clone().with_kappa(kappa).unwrap_err();
        assert!(error.to_string().contains("above -0.5"), "{error}");
    }
}

//! Memories large enough for tiles to be skipped.

use ip_core::{Gaussians, Memory, Query};
use ip_prob::Labels;
use ndarray::{Array2, ArrayView1, Axis, s};

use crate::oracle::{Kind, Problem, architectures, assert_close, single};

/// Classes far apart and many deviations wide, with queries inside, between and far outside them.
fn spread_out(dimensions: usize) -> Problem {
    let mut problem = Problem {
        hidden: None,
        epsilon: 0.0,
        ..Problem::random(7, Kind::Hard, 6100, 25, dimensions)
    };
    let [means, log_vars, queries, _] = &mut problem.parameters;
    *means *= 2.0;
    *log_vars *= 2.0;
    means.column_mut(0).zip_mut_with(
        &problem.targets.dot(&ndarray::array![-6.0, 0.0, 6.0]),
        |mean, shift| *mean = f64::from((*mean + shift) as f32),
    );
    queries
        .outer_iter_mut()
        .zip([1.0, 2.0, 4.0, 8.0, 1024.0].iter().cycle())
        .for_each(|(mut query, &scale)| query *= scale);
    problem
}

#[test]
fn every_class_agrees_with_the_exact_sum_near_and_far() {
    for (dimensions, draws) in [(1, 0), (2, 2), (3, 0), (10, 0), (16, 1)] {
        let problem = Problem {
            draws,
            ..spread_out(dimensions)
        };
        let (expected, _) = problem.expected();
        let memory = problem.memory();
        for arch in architectures() {
            let found = problem.ask(arch, |query| memory.posterior(query).unwrap());
            // A thousand deviations away, the rounding of a stored variance outweighs any pruning.
            for ((row, class), &found) in found
                .values
                .indexed_iter()
                .filter(|((row, _), _)| row % 5 != 4)
            {
                let expected = expected[[row, class]];
                assert_close(
                    found,
                    expected,
                    1e-4 + 2e-6 * expected.abs(),
                    (dimensions, draws),
                );
            }
            if draws == 0 {
                // Queries with identities skip nothing, and these hide no row.
                let points = single(&problem.parameters[2]);
                let whole = memory
                    .posterior(&Query::at(points.view()).hiding(&[99; 25]).with_arch(arch))
                    .unwrap();
                for (&found, &whole) in found.values.iter().zip(&whole.values) {
                    assert_close(
                        found,
                        whole.into(),
                        f64::from(1e-4f32.max(whole.abs() * 2.0 * f32::EPSILON)),
                        dimensions,
                    );
                }
            }
        }
    }
}

#[test]
fn a_query_skips_the_same_tiles_in_any_company() {
    let problem = spread_out(3);
    let memory = problem.memory();
    let points = single(&problem.parameters[2]);
    let together = memory.posterior(&Query::at(points.view())).unwrap();
    for (row, expected) in together.values.axis_chunks_iter(Axis(0), 1).enumerate() {
        let alone = memory
            .posterior(&Query::at(points.slice(s![row..=row, ..])))
            .unwrap();
        assert_eq!(
            (alone.values.view(), alone.log_density[0]),
            (expected, together.log_density[row])
        );
    }
}

/// Equal rows make the bounds exact, so the loss comes close to what is allowed.
#[test]
fn at_worst_the_allowed_share_is_lost() {
    let place = |row: usize| match row {
        ..64 => 0.0,
        64..2048 => 6.0,
        _ => -2.0,
    };
    let means = Array2::from_shape_fn((4096, 1), |(row, _)| place(row));
    let log_vars = Array2::zeros((4096, 1));
    let labels = Labels::new((0..4096).map(|row| row / 2048).collect(), 2).unwrap();
    let memory = Memory::new(
        Gaussians::new(means.view(), log_vars.view()).unwrap(),
        labels,
    )
    .unwrap();
    let points = Array2::from_shape_fn((200, 1), |(row, _)| row as f32 / 100.0);
    let found = memory.posterior(&Query::at(points.view())).unwrap().values;
    let loss = |(&point, found): (&f32, ArrayView1<f32>)| {
        let weight = |mean: f64| (-0.5 * (f64::from(point) - mean).powi(2)).exp();
        ((64.0 * weight(0.0) + 1984.0 * weight(6.0)) / (2048.0 * weight(-2.0))).ln()
            - f64::from(found[0] - found[1])
    };
    let worst = points
        .iter()
        .zip(found.outer_iter())
        .map(loss)
        .fold(0.0, f64::max);
    assert!((4e-5..7e-5).contains(&worst), "{worst}");
}

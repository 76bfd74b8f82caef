//! Memories large enough for tiles to be skipped.

use ip_core::Query;
use ndarray::{Axis, s};

use crate::oracle::{Kind, Problem, architectures, assert_close, single};

/// Classes far apart and many deviations wide, with queries inside, between and far outside them.
fn spread_out(dimensions: usize) -> Problem {
    let mut problem =
        Problem { hidden: None, epsilon: 0.0, ..Problem::random(7, Kind::Hard, 6100, 25, dimensions) };
    let [means, log_vars, queries, _] = &mut problem.parameters;
    *means *= 2.0;
    *log_vars *= 2.0;
    means
        .column_mut(0)
        .zip_mut_with(&problem.targets.dot(&ndarray::array![-6.0, 0.0, 6.0]), |mean, shift| {
            *mean = f64::from((*mean + shift) as f32)
        });
    queries
        .outer_iter_mut()
        .zip([1.0, 2.0, 4.0, 8.0, 1024.0].iter().cycle())
        .for_each(|(mut query, &scale)| query *= scale);
    problem
}

#[test]
fn every_class_agrees_with_the_exact_sum_near_and_far() {
    for (dimensions, draws) in [(1, 0), (2, 2), (3, 0), (10, 0), (16, 1)] {
        let problem = Problem { draws, ..spread_out(dimensions) };
        let ((expected, _), memory) = (problem.expected(), problem.memory());
        for arch in architectures() {
            let found = problem.ask(arch, |query| memory.posterior(query).unwrap());
            // The second term is the rounding of a large logarithm in single precision.
            for (&found, &expected) in found.values.iter().zip(&expected) {
                assert_close(found, expected, 1e-4 + 2e-6 * expected.abs(), (dimensions, draws));
            }
        }
    }
}

#[test]
fn a_query_skips_the_same_tiles_in_any_company() {
    let problem = spread_out(3);
    let (memory, points) = (problem.memory(), single(&problem.parameters[2]));
    let together = memory.posterior(&Query::at(points.view())).unwrap();
    for (row, expected) in together.values.axis_chunks_iter(Axis(0), 1).enumerate() {
        let alone = memory.posterior(&Query::at(points.slice(s![row..=row, ..]))).unwrap();
        assert_eq!((alone.values.view(), alone.log_density[0]), (expected, together.log_density[row]));
    }
}

//! What the memory promises beyond its numbers.

use ip_core::{Error, Gaussians, Memory, Query, Targets};
use ip_prob::simd::Arch;
use ip_prob::{Labels, log_sum_exp};
use ndarray::{Array2, Axis, array};

use crate::oracle::{Kind, Problem, assert_close, single};

fn line(means: &[f32], classes: &[u32]) -> Result<Memory, Error> {
    let means = ndarray::aview1(means).insert_axis(Axis(1));
    let log_vars = Array2::zeros(means.dim());
    Memory::new(
        Gaussians::new(means.reborrow(), log_vars.view())?,
        Labels::new(classes.to_vec(), 2)?,
    )
}

#[test]
fn neither_the_batch_nor_the_threads_change_a_bit() {
    for kind in [Kind::Hard, Kind::Soft, Kind::Wide] {
        let mut problem = Problem {
            draws: 2,
            ..Problem::random(9, kind, 700, 37, 3)
        };
        problem.parameters[2][[20, 0]] = 1e6;
        let memory = problem.memory();
        let run = |threads| {
            rayon::ThreadPoolBuilder::new()
                .num_threads(threads)
                .build()
                .unwrap()
                .install(|| {
                    let (posterior, tape) = problem.ask(Arch::new(), |q| {
                        memory.posterior_with_tape(q, 0.0, &[3, 50]).unwrap()
                    });
                    (
                        tape.backward(Array2::ones(posterior.values.dim()).view())
                            .unwrap(),
                        posterior,
                    )
                })
        };
        assert_eq!(run(1), run(3));

        let together = problem.ask(Arch::new(), |query| memory.posterior(query).unwrap());
        for query in [0, 19, 20, 36] {
            let mut alone = problem.clone();
            for part in [2, 3] {
                alone.parameters[part] = problem.parameters[part].select(Axis(0), &[query]);
            }
            alone.seeds = vec![problem.seeds[query]];
            alone.hidden = problem.hidden.as_ref().map(|ids| vec![ids[query]]);
            let alone = alone.ask(Arch::new(), |query| memory.posterior(query).unwrap());
            assert_eq!(alone.values.row(0), together.values.row(query));
            assert_eq!(alone.log_density[0], together.log_density[query]);
        }
    }
}

#[test]
fn probabilities_sum_to_one_at_any_distance_and_no_class_vanishes() {
    let memory = line(&[-1.0, 1.0], &[0, 1]).unwrap();
    let points = array![[50.0], [1e4], [-1e12], [1e25], [f32::MAX], [f32::MIN]];
    let posterior = memory.posterior(&Query::at(points.view())).unwrap();
    for row in posterior.values.outer_iter() {
        assert_close(row.exp().sum(), 1.0, 1e-6, row);
        assert!(row.iter().all(|value| value.is_finite()), "{row}");
    }
    assert_close(
        posterior.values[[0, 0]],
        -100.0,
        1e-4,
        "the log-odds are -2z",
    );
    assert!(
        posterior
            .log_density
            .iter()
            .all(|density| density.is_finite())
    );
}

#[test]
fn the_oldest_rows_are_forgotten_first() {
    let mut memory = line(&[0.0, 1.0], &[0, 0]).unwrap();
    let batch = line(&[2.0, 3.0, 4.0], &[1, 1, 1])
        .unwrap()
        .with_ids(vec![2, 3, 4])
        .unwrap();
    let at_zero = |memory: &Memory| {
        memory
            .posterior(&Query::at(array![[0.0]].view()))
            .unwrap()
            .values
    };
    assert_eq!(at_zero(&memory), array![[0.0, f32::NEG_INFINITY]]);
    assert_eq!(memory.remember(&batch, 4).unwrap(), [2, 3, 0]);
    assert_eq!(memory.ids(), [4, 1, 2, 3]);
    assert_eq!(
        at_zero(&memory),
        at_zero(&line(&[4.0, 1.0, 2.0, 3.0], &[1, 0, 1, 1]).unwrap())
    );
    assert_eq!(memory.remember(&batch, 4).unwrap(), [1, 2, 3]);

    let mut small = line(&[], &[]).unwrap();
    assert_eq!(small.remember(&batch, 2).unwrap(), [0, 1]);
    assert_eq!(small.ids(), [3, 4]);
}

#[test]
fn soft_and_wide_targets_move_with_their_rows() {
    for kind in [Kind::Soft, Kind::Wide] {
        let batch = Problem::random(4, kind, 3, 1, 2).memory();
        let mut memory = Memory::clone(&batch);
        memory.remember(&batch, 4).unwrap();
        assert_eq!(*memory.targets(), batch.targets().select(&[1, 2, 2, 0]));
    }
}

#[test]
fn a_subspace_ignores_the_other_dimensions() {
    let mut problem = Problem {
        draws: 0,
        ..Problem::random(7, Kind::Hard, 20, 4, 5)
    };
    let memory = problem.memory().subspace(&[4, 1]).unwrap();
    problem.parameters = problem.parameters.map(|part| part.select(Axis(1), &[4, 1]));
    let found = problem.ask(Arch::new(), |query| memory.posterior(query).unwrap());
    for (&found, &expected) in found.values.iter().zip(&problem.expected().0) {
        assert_close(found, expected, 1e-5, "subspace");
    }
    assert!(memory.subspace(&[2]).is_err() && memory.subspace(&[]).is_err());
}

#[test]
fn the_heaviest_rows_come_with_their_shares() {
    let problem = Problem::random(8, Kind::Hard, 40, 1, 11);
    let log_weights = problem.log_weights_at(problem.parameters[2].row(0), None);
    let total = log_sum_exp(log_weights.iter().copied());
    let mut order: Vec<usize> = (0..40).collect();
    order.sort_by(|&a, &b| log_weights[b].total_cmp(&log_weights[a]));
    let point = single(&problem.parameters[2]).row(0).to_vec();
    let heaviest = problem.memory().heaviest_rows(&point, 5).unwrap();
    assert_eq!(
        heaviest.iter().map(|row| row.row).collect::<Vec<_>>(),
        order[..5]
    );
    for row in heaviest {
        assert_close(row.share, (log_weights[row.row] - total).exp(), 1e-6, row);
    }
    assert_eq!(
        problem.memory().heaviest_rows(&point, 99).unwrap().len(),
        40
    );
}

#[test]
fn bad_values_are_errors_that_name_the_row() {
    assert!(matches!(
        line(&[0.0, f32::NAN], &[0, 1]),
        Err(Error::Mean { row: 2, .. })
    ));
    let zero = array![[0.0]];
    let huge = array![[500.0]];
    let blown_up = Gaussians::new(zero.view(), huge.view()).unwrap();
    let labels = Targets::from(Labels::new(vec![0], 1).unwrap());
    assert!(matches!(
        Memory::new(blown_up, labels),
        Err(Error::LogVariance { row: 1, .. })
    ));

    let mut memory = line(&[0.0], &[0]).unwrap();
    assert!(matches!(
        memory.posterior(&Query::at(array![[0.0], [f32::INFINITY]].view())),
        Err(Error::Mean { row: 2, .. })
    ));
    assert!(
        memory
            .posterior(&Query::at(array![[0.0, 0.0]].view()))
            .is_err()
    );
    assert_eq!(
        memory.remember(&Problem::random(1, Kind::Wide, 2, 1, 1).memory(), 9),
        Err(Error::TargetMismatch)
    );
    assert_eq!(
        memory
            .posterior(&Query::at(Array2::zeros((0, 1)).view()))
            .unwrap()
            .values
            .dim(),
        (0, 2)
    );
}

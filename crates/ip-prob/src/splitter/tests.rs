use std::collections::BTreeSet;

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::*;

fn groups_of(rows: &[usize], groups: &[u32]) -> BTreeSet<u32> {
    rows.iter().map(|&row| groups[row]).collect()
}

#[test]
fn each_row_is_held_out_once_but_never_a_whole_class() {
    let classes = (0..43).map(|row| [0, 0, 0, 1][row % 4]).chain([2, 3, 3]);
    let labels = Labels::new(classes.collect(), 4).unwrap();
    let folds = Splitter::default().folds(&labels, 4, 4, 0);

    let mut held_out = Vec::from_iter(folds.iter().flat_map(|fold| fold.held_out.clone()));
    held_out.sort_unstable();
    assert_eq!(held_out, Vec::from_iter((0..43).chain([44, 45])));
    for fold in &folds {
        assert!(!labels.select(&fold.training).class_rows().contains(&0));
        assert!((2..=3).contains(&labels.select(&fold.held_out).class_rows()[1]));
    }
}

#[test]
fn no_group_is_on_both_sides_and_held_out_rows_are_later() {
    for seed in 0..200 {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let rows = rng.random_range(60..300);
        let group_count = rng.random_range(8..60);
        let labels = Labels::new((0..rows).map(|_| rng.random_range(0..3)).collect(), 3).unwrap();
        let groups = Vec::from_iter((0..rows).map(|_| 1000 + 7 * rng.random_range(0..group_count)));
        let times = Vec::from_iter((0..rows).map(|_| f64::from(rng.random_range(0..30))));
        let by_group = Splitter::default().with_groups(&groups);
        let by_both = by_group.clone().with_times(times.clone());

        for splitter in [by_group, by_both] {
            let folds = splitter.folds(&labels, 4, 4, seed);
            assert!(!folds.is_empty());
            for Fold { training, held_out } in &folds {
                assert!(groups_of(training, &groups).is_disjoint(&groups_of(held_out, &groups)));
                let latest = training.iter().map(|&row| times[row]).fold(0.0, f64::max);
                assert!(!splitter.has_times() || held_out.iter().all(|&row| times[row] > latest));
            }
        }
    }
}

#[test]
fn the_latest_rows_are_held_out_wherever_they_stand() {
    let labels = Labels::new(vec![0; 10], 1).unwrap();
    let times = vec![9.0, 1.0, f64::NAN, 8.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0];
    let folds = Splitter::default()
        .with_times(times)
        .folds(&labels, 5, 2, 0);
    assert_eq!(
        folds[0],
        Fold {
            training: vec![1, 2, 4, 5, 6, 7, 8, 9],
            held_out: vec![0, 3]
        }
    );
    assert_eq!(
        folds[1],
        Fold {
            training: vec![1, 2, 4, 5, 6, 7],
            held_out: vec![8, 9]
        }
    );
    assert_eq!(
        Splitter::default()
            .with_times(vec![3.0; 10])
            .folds(&labels, 5, 2, 0),
        []
    );
}

#[test]
fn validation_rows_are_the_one_fold_of_any_selection() {
    let labels = Labels::new(vec![0, 1, 0, 1, 0, 1], 2).unwrap();
    let splitter = Splitter::default().with_validation_from(4);
    assert_eq!(
        splitter.folds(&labels, 5, 5, 0),
        [Fold {
            training: vec![0, 1, 2, 3],
            held_out: vec![4, 5]
        }]
    );
    assert_eq!(splitter.select(&[0, 3, 5]).learnable_rows(3), [0, 1]);
}

#[test]
fn a_sample_of_large_groups_spans_several_of_them() {
    let groups = Vec::from_iter((0..100_000).map(|row| row / 5000));
    let labels = Labels::new(vec![0; groups.len()], 1).unwrap();
    let fold = &Splitter::default()
        .with_groups(&groups)
        .folds(&labels, 100, 1, 0)[0];
    assert_eq!(groups_of(&fold.held_out, &groups).len(), 4);
    assert_eq!(fold.held_out.len(), 1000);
    assert_eq!(fold.training.len(), 80_000);
}

#[test]
fn neighbours_stay_together_within_each_class() {
    let labels = Labels::new(vec![0, 1, 0, 1, 0, 1, 0, 1], 2).unwrap();
    let folds = Splitter::keeping_neighbours().folds(&labels, 2, 2, 0);
    assert_eq!(
        folds[0],
        Fold {
            training: vec![4, 5, 6, 7],
            held_out: vec![0, 1, 2, 3]
        }
    );
    assert_eq!(folds[1].held_out, folds[0].training);
}

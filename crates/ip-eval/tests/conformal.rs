//! Conformal sets, against hand-worked ranks and seeded simulations.

use ip_eval::{Conformal, Outcomes};
use ip_prob::{Labels, LogProbabilities};
use ndarray::{Array2, array};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

/// Two classes, from each row's probability of the second.
fn predictions(second: &[f64]) -> LogProbabilities {
    let rows = Vec::from_iter(second.iter().map(|&second| [1.0 - second, second]));
    LogProbabilities::from_scores(Array2::from(rows).ln()).unwrap()
}

fn calibrate(predicted: &LogProbabilities, truth: &Labels) -> Conformal {
    let own_groups = Vec::from_iter(0..truth.rows() as u32);
    Outcomes::new(predicted, truth)
        .unwrap()
        .conformal(&own_groups)
}

/// An overconfident model, and a second class that is rare. Its hardest rows weigh most.
fn sample(
    rows: usize,
    is_weighted: bool,
    rng: &mut Xoshiro256PlusPlus,
) -> (LogProbabilities, Labels) {
    let second = Vec::from_iter((0..rows).map(|_| rng.random::<f64>().powi(4)));
    let classes = second
        .iter()
        .map(|p| rng.random_bool(0.08 + 0.2 * p).into());
    let truth = Labels::new(classes.collect(), 2).unwrap();
    let weight = |&p: &f64| if is_weighted && p < 0.01 { 4.0 } else { 1.0 };
    let truth = truth.with_weights(second.iter().map(weight).collect());
    (predictions(&second), truth.unwrap())
}

#[test]
fn each_class_is_covered_as_asked_with_and_without_weights() {
    const REPEATS: usize = 40;
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    for (target, is_weighted) in [(0.9, false), (0.9, true), (0.97, false), (0.8, true)] {
        let (fresh, fresh_truth) = sample(20_000, is_weighted, &mut rng);
        let outcomes = Outcomes::new(&fresh, &fresh_truth).unwrap();
        let mut means = [0.0; 2];
        for _ in 0..REPEATS {
            let (predicted, truth) = sample(1500, is_weighted, &mut rng);
            let sets = calibrate(&predicted, &truth)
                .cutoffs(target)
                .unwrap()
                .sets(&fresh);
            let scores = outcomes.set_scores(sets.view()).unwrap();
            for (mean, class) in means.iter_mut().zip(scores.per_class) {
                *mean += class.unwrap().coverage / REPEATS as f64;
            }
        }
        for mean in means {
            assert!(
                (-0.015..0.03).contains(&(mean - target)),
                "{mean} for {target}"
            );
        }
    }
}

#[test]
fn nine_rows_allow_ninety_percent_and_copies_add_nothing() {
    let always = |rows: u32, copies: u32| {
        let groups = Vec::from_iter((0..rows * copies).map(|row| row / copies));
        let second = Vec::from_iter(groups.iter().map(|&group| 0.1 + 0.05 * f64::from(group)));
        let predicted = predictions(&second);
        let truth = Labels::new(vec![1; groups.len()], 2).unwrap();
        let conformal = Outcomes::new(&predicted, &truth)
            .unwrap()
            .conformal(&groups);
        conformal.cutoffs(0.9).unwrap().classes_in_every_set()
    };
    assert_eq!(always(9, 1), [0]);
    assert_eq!(always(8, 1), [0, 1]);
    assert_eq!(always(8, 10), [0, 1]);
}

#[test]
fn the_cutoff_is_the_right_rank_and_an_empty_set_gets_the_most_probable_class() {
    // Each class gave itself 0.80 to 0.98. Of 19 rows, the second lowest leaves out 2 in 20.
    let own = (80..99).map(|percent| f64::from(percent) / 100.0);
    let second = Vec::from_iter(own.clone().map(|p| 1.0 - p).chain(own));
    let truth = Labels::new([[0; 19], [1; 19]].concat(), 2).unwrap();
    let conformal = calibrate(&predictions(&second), &truth);
    let stored = serde_json::to_string(&conformal).unwrap();
    assert_eq!(
        serde_json::from_str::<Conformal>(&stored).unwrap(),
        conformal
    );
    let sets = conformal
        .cutoffs(0.9)
        .unwrap()
        .sets(&predictions(&[0.3, 0.6]));
    assert_eq!(sets, array![[true, false], [false, true]]);

    let halved = Vec::from_iter(second[19..].iter().map(|p| p / 2.0));
    let conformal = calibrate(&predictions(&halved), &Labels::new(vec![1; 19], 2).unwrap());
    let sets = conformal
        .cutoffs(0.9)
        .unwrap()
        .sets(&predictions(&[0.404, 0.405]));
    assert_eq!(sets, array![[true, false], [true, true]]);
    for impossible in [0.0, 1.0, 90.0, f64::NAN] {
        assert!(conformal.cutoffs(impossible).is_err());
    }
}

#[test]
fn cross_fitted_sets_cover_and_a_calibration_stays_small() {
    let (predicted, truth) = sample(20_000, false, &mut Xoshiro256PlusPlus::seed_from_u64(1));
    let outcomes = Outcomes::new(&predicted, &truth).unwrap();
    let sets = outcomes.cross_fitted_sets(0.9).unwrap();
    for class in outcomes.set_scores(sets.view()).unwrap().per_class {
        assert!((class.unwrap().coverage - 0.9).abs() < 0.005);
    }
    assert!(
        serde_json::to_string(&calibrate(&predicted, &truth))
            .unwrap()
            .len()
            < 4000
    );
}

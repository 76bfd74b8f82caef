//! `scikit_learn.json` holds random predictions with ties, and what scikit-learn's metrics and
//! SciPy's `pmean` make of them.

use std::collections::BTreeMap;

use ip_eval::{Bootstrap, Outcomes, ROBUSTNESS, auroc};
use ip_prob::{Labels, LogProbabilities};
use ndarray::{Array2, array};

#[derive(serde::Deserialize)]
struct Case {
    probabilities: Vec<Vec<f64>>,
    labels: Vec<u32>,
    confusion: Vec<Vec<usize>>,
    bin_accuracies: Vec<f64>,
    bin_confidences: Vec<f64>,
    summary: BTreeMap<String, f64>,
}

fn predictions(rows: &[Vec<f64>]) -> LogProbabilities {
    LogProbabilities::from_scores(
        Array2::from_shape_vec((rows.len(), rows[0].len()), rows.concat())
            .unwrap()
            .ln(),
    )
    .unwrap()
}

#[test]
fn the_metrics_agree_with_scikit_learn() {
    let cases: [Case; 2] = serde_json::from_str(include_str!("scikit_learn.json")).unwrap();
    for case in cases {
        let predicted = predictions(&case.probabilities);
        let truth = Labels::new(case.labels, case.confusion.len()).unwrap();
        let outcomes = Outcomes::new(&predicted, &truth).unwrap();
        let summary = serde_json::to_value(outcomes.summary()).unwrap();
        for (name, expected) in &case.summary {
            assert!(
                (summary[name].as_f64().unwrap() - expected).abs() < 1e-12,
                "{name}: {} is not {expected}",
                summary[name]
            );
        }
        assert_eq!(
            Vec::from_iter(outcomes.confusion_matrix()),
            case.confusion.concat()
        );
        let curve = outcomes.reliability_curve(15);
        assert_eq!(
            Vec::from_iter(curve.iter().map(|bin| bin.accuracy)),
            case.bin_accuracies
        );
        assert!(
            curve
                .iter()
                .zip(&case.bin_confidences)
                .all(|(bin, expected)| (bin.confidence - expected).abs() < 1e-12)
        );
        assert!((outcomes.tsallis_score(0.0) + case.summary["log_loss"]).abs() < 1e-12);
    }
}

#[test]
fn zeros_are_counted_and_tiny_probabilities_are_not_zeros() {
    let truth = Labels::new(vec![0, 1], 2).unwrap();
    let summary = |log| {
        Outcomes::new(
            &LogProbabilities::from_scores(array![[0.0, log], [0.0, log]]).unwrap(),
            &truth,
        )
        .unwrap()
        .summary()
    };
    let zero = summary(f64::NEG_INFINITY);
    let tiny = summary(-1000.0);
    assert_eq!(
        (
            zero.zero_probability_rows,
            zero.probability_accuracy,
            zero.robustness,
            zero.log_loss
        ),
        (1, 0.0, 0.0, None)
    );
    assert_eq!(
        (zero.decisiveness, zero.brier_score, zero.auroc),
        (0.5, 0.5, Some(0.5))
    );
    assert_eq!(
        (
            tiny.zero_probability_rows,
            tiny.log_loss,
            tiny.probability_accuracy
        ),
        (0, Some(500.0), (-500f64).exp())
    );
    assert_eq!(
        [
            auroc([(1.0, true)]),
            auroc([(f64::NAN, true), (0.0, false)])
        ],
        [None, None]
    );
}

#[test]
fn the_tsallis_score_is_proper_where_the_profile_is_not() {
    let truth = Labels::new(vec![0, 0, 0, 1], 2).unwrap();
    let best = |score: &dyn Fn(&Outcomes) -> f64| {
        let at = |percent: i32| {
            score(
                &Outcomes::new(
                    &predictions(&vec![vec![percent.into(), (100 - percent).into()]; 4]),
                    &truth,
                )
                .unwrap(),
            )
        };
        (0..=100).max_by(|&a, &b| at(a).total_cmp(&at(b))).unwrap()
    };
    for kappa in [ROBUSTNESS, -1e-9, 0.0, 0.5, 1.0] {
        assert_eq!(
            best(&|outcomes| outcomes.tsallis_score(kappa)),
            75,
            "{kappa}"
        );
    }
    assert_eq!(
        [ROBUSTNESS, 0.0, 1.0].map(|kappa| best(&|outcomes| outcomes.risk_profile(kappa))),
        [66, 75, 100]
    );
}

#[test]
fn a_bootstrap_interval_has_the_width_of_theory() {
    let truth = Labels::new((0..400).map(|row| row % 2).collect(), 2).unwrap();
    let predicted = predictions(&vec![vec![0.8, 0.2]; 400]);
    let outcomes = Outcomes::new(&predicted, &truth).unwrap();
    // 1.96 standard errors of a mean of 0.8s and 0.2s, and of a mean of their logarithms.
    let plain = 1.96 * 0.3 / 20.0;
    let geometric = 1.96 * 2f64.ln() / 20.0;
    for (kappa, low, high) in [
        (1.0, 0.5 - plain, 0.5 + plain),
        (0.0, 0.4 * (-geometric).exp(), 0.4 * geometric.exp()),
    ] {
        let interval = outcomes.risk_interval(kappa, Bootstrap::default()).unwrap();
        assert!(
            (interval.low - low).abs() < 0.004 && (interval.high - high).abs() < 0.004,
            "{interval:?}"
        );
    }
}

#[test]
fn intervals_of_many_rows_have_that_width_in_any_order() {
    const ROWS: u32 = 90_000;
    let predicted = predictions(&vec![vec![0.8, 0.2]; ROWS as usize]);
    let orders: [fn(u32) -> u32; 2] = [|row| row % 2, |row| 2 * row / ROWS];
    for class_of in orders {
        let truth = Labels::new((0..ROWS).map(class_of).collect(), 2).unwrap();
        let outcomes = Outcomes::new(&predicted, &truth).unwrap();
        for kappa in [1.0, ROBUSTNESS, -40.0, 40.0] {
            // The delta method, for a mean of two equally common powers.
            let powers = [0.8f64, 0.2].map(|probability| probability.powf(kappa));
            let relative_error =
                (powers[0] - powers[1]).abs() / (powers[0] + powers[1]) / f64::from(ROWS).sqrt();
            let interval = outcomes.risk_interval(kappa, Bootstrap::default()).unwrap();
            let margin = 1.96 * interval.value * relative_error / kappa.abs();
            for found in [
                interval.value - interval.low,
                interval.high - interval.value,
            ] {
                assert!(
                    (found / margin - 1.0).abs() < 0.15,
                    "{interval:?} against {margin}"
                );
            }
        }
    }
}

#[test]
fn weighted_figures_are_those_of_repeated_rows() {
    let predicted = predictions(&[
        vec![0.9, 0.1],
        vec![0.3, 0.7],
        vec![0.25, 0.75],
        vec![0.88, 0.12],
    ]);
    let truth = Labels::new(vec![0, 0, 1, 1], 2).unwrap();
    let copies = [0, 0, 0, 1, 1, 2, 3, 3, 3, 3];
    let repeated = Outcomes::new(&predicted.select(&copies), &truth.select(&copies))
        .unwrap()
        .summary();
    let truth = truth.with_weights(vec![0.75, 0.5, 0.25, 1.0]).unwrap();
    let weighted = Outcomes::new(&predicted, &truth).unwrap().summary();
    assert_eq!((weighted.rows, weighted.accuracy), (4, 0.4));
    let figures = |summary: ip_eval::Summary| {
        array![
            summary.probability_accuracy,
            summary.decisiveness,
            summary.robustness,
            summary.log_loss.unwrap(),
            summary.brier_score,
            summary.ece,
            summary.auroc.unwrap()
        ]
    };
    let gaps = figures(weighted) - figures(repeated);
    assert!(gaps.iter().all(|gap| gap.abs() < 1e-12), "{gaps}");
}

#[test]
fn a_weighted_interval_lies_around_the_weighted_profile() {
    // The second size is resampled in bundles.
    for rows in [1000, 12_000] {
        let predicted = predictions(&vec![vec![0.9, 0.1]; rows]);
        let truth = Labels::new([0, 1].repeat(rows / 2), 2).unwrap();
        let truth = truth.with_weights([9.0, 1.0].repeat(rows / 2)).unwrap();
        let outcomes = Outcomes::new(&predicted, &truth).unwrap();
        let found = outcomes.risk_interval(1.0, Bootstrap::default()).unwrap();
        assert!((found.value - 0.82).abs() < 1e-9);
        assert!(
            (0.8..0.82).contains(&found.low) && (0.82..0.84).contains(&found.high),
            "{found:?}"
        );
    }
}

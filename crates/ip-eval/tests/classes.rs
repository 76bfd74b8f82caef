//! `scikit_learn_classes.json` holds random predictions of three classes, once plain and once with
//! ties and weights, and what scikit-learn makes of them. Its curves are those of the third class.

use ip_eval::{Costs, CurvePoint, Outcomes, positive_class};
use ip_prob::{Labels, LogProbabilities};
use ndarray::{Array2, array};

#[derive(serde::Deserialize)]
struct Case {
    probabilities: Vec<[f64; 3]>,
    labels: Vec<u32>,
    weights: Vec<f32>,
    precision: Vec<f64>,
    recall: Vec<f64>,
    average_precision: Vec<f64>,
    roc: Vec<[f64; 2]>,
    precision_recall: Vec<[f64; 2]>,
    /// At a threshold of 0.2.
    counts: [usize; 4],
    rates: [f64; 2],
    baseline_log_loss: f64,
    /// scikit-learn's takes no weights.
    reliability: Option<Vec<[f64; 2]>>,
}

#[track_caller]
fn assert_close(found: impl IntoIterator<Item = f64>, expected: &[f64]) {
    let found = Vec::from_iter(found);
    assert_eq!(found.len(), expected.len());
    for (found, expected) in found.iter().zip(expected) {
        assert!((found - expected).abs() < 1e-12, "{found} {expected}");
    }
}

fn coordinates(curve: Vec<CurvePoint>) -> impl Iterator<Item = f64> {
    curve.into_iter().flat_map(|point| [point.x, point.y])
}

#[test]
fn each_class_and_its_curves_agree_with_scikit_learn() {
    let cases: [Case; 2] = serde_json::from_str(include_str!("scikit_learn_classes.json")).unwrap();
    for case in cases {
        let logs = Array2::from(case.probabilities).ln();
        let predicted = LogProbabilities::from_scores(logs).unwrap();
        let truth = Labels::new(case.labels, 3).unwrap();
        let truth = truth.with_weights(case.weights).unwrap();
        let outcomes = Outcomes::new(&predicted, &truth).unwrap();
        for (class, scores) in outcomes.class_scores().into_iter().enumerate() {
            assert_close(scores.most_probable.precision, &[case.precision[class]]);
            assert_close(scores.most_probable.recall, &[case.recall[class]]);
            assert_close(scores.average_precision, &[case.average_precision[class]]);
        }
        let baseline = outcomes.baseline(&[0.5, 0.3, 0.2]).unwrap();
        assert_close(baseline.log_loss, &[case.baseline_log_loss]);

        let third = outcomes.one_vs_rest(2);
        assert_close(coordinates(third.roc_curve(100)), case.roc.as_flattened());
        let curve = third.precision_recall_curve(100);
        assert_close(coordinates(curve), case.precision_recall.as_flattened());
        let point = third.at_threshold(0.2);
        let counts = [
            point.true_negatives,
            point.false_positives,
            point.false_negatives,
            point.true_positives,
        ];
        assert_eq!(counts, case.counts);
        assert_close(
            [point.precision.unwrap(), point.recall.unwrap()],
            &case.rates,
        );
        if let Some(expected) = case.reliability {
            let bins = third.reliability_curve(5).into_iter();
            assert_close(
                bins.flat_map(|bin| [bin.predicted, bin.observed]),
                expected.as_flattened(),
            );
        }
    }
}

#[test]
fn a_thinned_curve_keeps_its_ends_and_its_area() {
    let rows = 5000;
    let score = |(row, class): (usize, usize)| (class * row) as f64 / 1000.0;
    let predicted = LogProbabilities::from_scores(Array2::from_shape_fn((rows, 2), score)).unwrap();
    let is_positive = |row: usize| row.is_multiple_of(1 + (rows - row) / 20);
    let truth = Labels::new((0..rows).map(|row| is_positive(row).into()).collect(), 2).unwrap();
    let second = Outcomes::new(&predicted, &truth).unwrap().one_vs_rest(1);
    let curve = second.roc_curve(200);
    assert!((100..=200).contains(&curve.len()), "{}", curve.len());
    let ends = vec![curve[0], curve[curve.len() - 1]];
    assert_close(coordinates(ends), &[0.0, 0.0, 1.0, 1.0]);
    let trapezium = |pair: &[CurvePoint]| (pair[1].x - pair[0].x) * (pair[0].y + pair[1].y) / 2.0;
    let area: f64 = curve.windows(2).map(trapezium).sum();
    assert!((area - second.auroc().unwrap()).abs() < 0.002);
}

#[test]
fn weights_shape_the_reliability_bins_and_an_absent_class_has_no_curve() {
    let probabilities = array![
        [0.9, 0.1, 0.0],
        [0.8, 0.2, 0.0],
        [0.6, 0.4, 0.0],
        [0.2, 0.8, 0.0]
    ];
    let predicted = LogProbabilities::from_scores(probabilities.ln()).unwrap();
    let truth = Labels::new(vec![0, 1, 0, 1], 3).unwrap();
    let truth = truth.with_weights(vec![1.0, 1.0, 2.0, 4.0]).unwrap();
    let outcomes = Outcomes::new(&predicted, &truth).unwrap();
    let bins = outcomes.one_vs_rest(1).reliability_curve(2).into_iter();
    let figures = bins.flat_map(|bin| [bin.predicted, bin.observed]);
    assert_close(figures, &[0.275, 0.25, 0.8, 1.0]);
    assert_eq!(outcomes.one_vs_rest(1).at_threshold(0.1).flagged, 1.0);
    assert_eq!(outcomes.one_vs_rest(1).at_threshold(0.9).precision, None);
    let absent = outcomes.one_vs_rest(2);
    assert!(absent.roc_curve(10).is_empty() && absent.precision_recall_curve(10).is_empty());
    assert_eq!(absent.average_precision(), None);
}

#[test]
fn the_positive_class_is_the_rarer_of_two() {
    assert_eq!(positive_class(&[0.1, 0.9]), Some(0));
    assert_eq!(positive_class(&[0.5, 0.5]), Some(1));
    assert_eq!(positive_class(&[0.1, 0.2, 0.7]), None);
}

#[test]
fn a_cost_of_four_moves_the_threshold_to_a_fifth() {
    let probabilities = array![
        [0.81, 0.19],
        [0.79, 0.21],
        [0.7, 0.3],
        [0.4, 0.6],
        [0.9, 0.1]
    ];
    let predicted = LogProbabilities::from_scores(probabilities.ln()).unwrap();
    let costs = Costs::new(vec![1.0, 4.0]).unwrap();
    assert_eq!(costs.decide(&predicted), [0, 1, 1, 1, 0]);

    // The last row's class is one that the model does not know.
    let truth = Labels::new(vec![0, 0, 1, 1, 2], 3).unwrap();
    let truth = truth.with_weights(vec![4.0, 1.0, 3.0, 1.0, 1.0]).unwrap();
    let scores = Outcomes::new(&predicted, &truth)
        .unwrap()
        .cost_scores(&costs);
    assert_close(
        [scores.decision, scores.most_probable, scores.best_constant],
        &[0.2, 1.3, 0.6],
    );
    assert_eq!(scores.best_constant_class, 1);
    assert_close(scores.per_class[1].decided.precision, &[0.8]);
    assert!(Costs::new(vec![-1.0]).is_err() && Costs::new(vec![f64::NAN]).is_err());
}

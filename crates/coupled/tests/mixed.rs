//! Categories, explanations and fitted fusion.

use coupled::{Config, Covariance, Pooling, bayes};
use ip_prob::{Classifier, Inputs, Labels, LogProbabilities};
use ndarray::{Array2, Axis, array};

/// The last column holds two categories.
struct Mixed(Array2<f64>);

impl Inputs for Mixed {
    fn row_count(&self) -> usize {
        self.0.nrows()
    }

    fn width(&self) -> usize {
        self.0.ncols()
    }

    fn categories(&self, column: usize) -> Option<usize> {
        (column + 1 == self.width()).then_some(2)
    }

    fn read_row(&self, row: usize, out: &mut [f32]) {
        self.0.read_row(row, out);
    }

    fn read_row_f64(&self, row: usize, out: &mut [f64]) {
        self.0.read_row_f64(row, out);
    }
}

#[test]
fn a_category_counts_by_its_smoothed_frequency() {
    let rows = Mixed(array![
        [0.0],
        [0.0],
        [0.0],
        [1.0],
        [1.0],
        [1.0],
        [f64::NAN],
        [1.0]
    ]);
    let config = Config {
        kappa: Some(0.0),
        ..Config::default()
    };
    let model = config
        .fit(
            &rows,
            &Labels::new(vec![0, 0, 0, 0, 1, 1, 1, 1], 2).unwrap(),
        )
        .unwrap();
    let found = model
        .predict(&Mixed(array![[0.0], [f64::NAN], [2.0]]))
        .unwrap();
    // Category 0 is 3 of the 7 observed, and each class gets two more rows in that proportion.
    let first = (3.0 + 6.0 / 7.0) / 6.0;
    let second = (6.0 / 7.0) / 5.0;
    let errors = &found.log_probabilities.probabilities().column(0)
        - array![first / (first + second), 0.5, 0.5];
    assert!(errors.iter().all(|error| error.abs() < 1e-12), "{errors}");
    assert!(found.novelty[2] > found.novelty[0] + 2.0);
}

#[test]
fn the_energies_add_up_to_the_log_odds() {
    let value = |(row, column): (usize, usize)| match column {
        3 => f64::from(row % 5 < 2 + row % 2),
        _ => {
            (row as f64 * [1.1, 2.3, 0.7][column]).sin() * (1 + row % 2) as f64
                + (row as f64 * 1.1).sin()
                + (row % 2 * column) as f64
        }
    };
    let labels = Labels::new((0..60).map(|row| row % 2).collect(), 2).unwrap();
    let rows = Mixed(array![[0.3, -1.0, 2.0, 1.0], [1.5, f64::NAN, 0.0, 0.0]]);
    for covariance in [Covariance::Diagonal, Covariance::Full] {
        let config = Config {
            covariance,
            kappa: Some(0.0),
            blend: Some(0.3),
            ..Config::default()
        };
        let model = config
            .fit(&Mixed(Array2::from_shape_fn((60, 4), value)), &labels)
            .unwrap();
        for (row, logs) in model
            .log_probabilities(&rows)
            .unwrap()
            .view()
            .outer_iter()
            .enumerate()
        {
            let energies = model.energies(&rows, row).unwrap();
            let totals = energies.by_column.sum_axis(Axis(1)) + &energies.log_volumes;
            assert!(
                (totals[1] - totals[0] - (logs[0] - logs[1])).abs() < 1e-8,
                "{covariance:?} {row}"
            );
            assert_eq!(energies.by_column[[0, 1]] == 0.0, row == 1);
        }
    }
}

/// A model that gives these odds to its class, which is `right` in that share of rows.
fn model(odds: f64, right: impl Fn(usize) -> bool) -> LogProbabilities {
    LogProbabilities::from_scores(Array2::from_shape_fn((1000, 2), |(row, class)| {
        if (class == row % 2) == right(row / 2) {
            odds.ln()
        } else {
            0.0
        }
    }))
    .unwrap()
}

fn alternating() -> Labels {
    Labels::new((0..1000).map(|row| row % 2).collect(), 2).unwrap()
}

#[test]
fn kappa_is_0_for_independent_models_and_below_for_copies() {
    let first = model(4.0, |pair| pair % 5 > 0);
    let second = model(4.0, |pair| pair / 5 % 5 > 0);
    assert!(bayes::fit_kappa(&[&first, &second], &[0.5; 2], &alternating()).unwrap() > -0.01);
    assert!(bayes::fit_kappa(&[&first, &first], &[0.5; 2], &alternating()).unwrap() < -1.0);
}

#[test]
fn pooling_spans_the_mean_and_the_product_and_finds_the_true_odds() {
    let first = model(4.0, |_| true);
    let second = model(1.5, |_| false);
    let pooled = |weights: [f64; 2], kappa, sharpness, prior: [f64; 2]| {
        let pooling = Pooling {
            weights: weights.into(),
            kappa,
            sharpness,
            ..Pooling::even(2)
        };
        pooling
            .apply(&[&first, &second], &prior)
            .unwrap()
            .probabilities()[[0, 0]]
    };
    assert!((pooled([1.0, 0.0], 0.0, 1.0, [0.9, 0.1]) - 0.8).abs() < 1e-12);
    assert!((pooled([0.25, 0.75], 1.0, 1.0, [0.5; 2]) - 0.5).abs() < 1e-12);
    assert!((pooled([0.5, 0.5], 0.0, 2.0, [0.5; 2]) - 4.0 / 5.5).abs() < 1e-12);

    // The first is right 4 times in 5 but claims 16 to 1, and the second guesses.
    let models = [
        &model(16.0, |pair| pair % 5 > 0),
        &model(3.0, |pair| pair / 5 % 2 == 0),
    ];
    let fitted = Pooling::fit(&models, &[0.5; 2], &alternating())
        .unwrap()
        .apply(&models, &[0.5; 2])
        .unwrap()
        .probabilities();
    assert!(
        [2, 12]
            .iter()
            .all(|&row| (fitted[[row, 0]] - 0.8).abs() < 0.05),
        "{fitted}"
    );
}

#[test]
fn a_pool_of_three_multiplies_independent_evidence_and_discounts_a_guess() {
    let first = model(4.0, |pair| pair % 5 > 0);
    let guess = model(3.0, |pair| pair / 25 % 2 == 0);
    let third = model(4.0, |pair| pair / 5 % 5 > 0);
    let models = [&first, &guess, &third];
    let pooling = Pooling::fit(&models, &[0.5; 2], &alternating()).unwrap();
    assert!((pooling.weights.iter().sum::<f64>() - 1.0).abs() < 1e-12);
    let say = |model: usize| pooling.weights[model] * pooling.powers[model];
    assert!(say(1) < 0.25 * say(0).min(say(2)), "{pooling:?}");
    // In row 12 both are right, and odds of 4 twice make 16 to 1.
    let pooled = pooling.apply(&models, &[0.5; 2]).unwrap().probabilities();
    assert!((pooled[[12, 0]] - 16.0 / 17.0).abs() < 0.04, "{pooling:?}");
}

#[test]
fn weighted_statistics_match_hand_worked_values() {
    let labels = Labels::new(vec![0; 3], 1).unwrap();
    let labels = labels.with_weights(vec![2.0, 1.0, 1.0]).unwrap();
    let statistics = coupled::Statistics::of(&array![[1.0], [2.0], [8.0]], &labels).unwrap();
    assert_eq!(statistics.means(), array![[3.0]]);
    // The squares sum to 8 + 1 + 25, and the divisor is 4 - 6 / 4.
    assert_eq!(statistics.variances(), array![[34.0 / 2.5]]);
}

#[test]
fn a_weighted_field_is_that_of_repeated_rows_in_any_unit() {
    const ROWS: usize = 3000;
    let copies_of = |row: usize| 1 + row % 3 * (1 + row % 2);
    let value = |(row, column): (usize, usize)| match column {
        2 => f64::from(row % 7 < copies_of(row)),
        _ => ((row * row + column) as f64).sin() * copies_of(row) as f64 + (row % 3) as f64,
    };
    let rows = Mixed(Array2::from_shape_fn((ROWS, 3), value));
    let labels = Labels::new([0, 1].repeat(ROWS / 2), 2).unwrap();
    let copies = Vec::from_iter((0..ROWS).flat_map(|row| vec![row; copies_of(row)]));
    let repeated_rows = Mixed(rows.0.select(Axis(0), &copies));
    for covariance in [Covariance::Diagonal, Covariance::Full] {
        let config = Config {
            covariance,
            kappa: Some(0.0),
            blend: Some(0.0),
            shrinkage: Some(0.01),
            ..Config::default()
        };
        let predict = |training: &Mixed, labels: Labels| {
            let model = config.fit(training, &labels).unwrap();
            model.log_probabilities(&rows).unwrap().probabilities()
        };
        let in_unit = |unit: f32| {
            let weights = (0..ROWS).map(|row| unit * copies_of(row) as f32);
            predict(
                &rows,
                labels.clone().with_weights(weights.collect()).unwrap(),
            )
        };
        // Against the same smoothing, copies count as more evidence than weights do.
        let gaps = in_unit(1.0) - predict(&repeated_rows, labels.select(&copies));
        assert!(gaps.iter().all(|gap| gap.abs() < 0.01), "{gaps}");
        let gaps = in_unit(1.0) - in_unit(1000.0);
        assert!(gaps.iter().all(|gap| gap.abs() < 1e-9), "{gaps}");
    }
}

#[test]
fn the_pool_follows_the_model_that_is_right_on_the_heavy_rows() {
    let first = model(4.0, |pair| pair % 2 == 0);
    let second = model(4.0, |pair| pair % 2 == 1);
    let weights = [9.0, 9.0, 1.0, 1.0].repeat(250);
    let labels = alternating().with_weights(weights).unwrap();
    let models = [&first, &second];
    let pooling = Pooling::fit(&models, &[0.5; 2], &labels).unwrap();
    let pooled = pooling.apply(&models, &[0.5; 2]).unwrap().probabilities();
    assert!((pooled[[0, 0]] - 0.9).abs() < 0.03, "{pooling:?}");
}

#[test]
fn a_pool_of_many_classes_tempers_an_overconfident_model() {
    const CLASSES: usize = 300;
    // The first class is right in half of the rows, and no other class is right twice.
    let truth = (0..300).map(|row| (row % 2) * (1 + row / 2));
    let labels = Labels::new(truth.collect(), CLASSES).unwrap();
    let log_odds = 1.5 * (CLASSES as f64 - 1.0).ln();
    let scores = Array2::from_shape_fn((labels.rows(), CLASSES), |(_, class)| {
        log_odds * f64::from(class == 0)
    });
    let model = LogProbabilities::from_scores(scores).unwrap();
    let models = [&model, &model];
    let prior = [1.0 / CLASSES as f64; CLASSES];
    let pooling = Pooling::fit(&models, &prior, &labels).unwrap();
    let pooled = pooling.apply(&models, &prior).unwrap().probabilities();
    assert!((pooled[[0, 0]] - 0.5).abs() < 0.07, "{pooling:?}");
}

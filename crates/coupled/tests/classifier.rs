//! The classifier's invariances, and its behaviour on awkward tables.

use coupled::{Config, Covariance, Model, MultivariateGaussian, Rule, Statistics};
use ip_prob::{Classifier, Labels};
use ndarray::{Array2, Axis, array, concatenate, s};
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

/// Three overlapping classes of unequal size and spread, with correlated columns.
fn sample(rows: usize, columns: usize, seed: u64) -> (Array2<f64>, Labels) {
    let mut rng = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(seed);
    let classes = Vec::from_iter((0..rows as u32).map(|row| row % 4 % 3));
    let shared: Vec<f64> = (0..rows).map(|_| rng.sample(StandardNormal)).collect();
    let values = Array2::from_shape_fn((rows, columns), |(row, column)| {
        let class = classes[row] as usize;
        let noise = rng.sample::<f64, _>(StandardNormal);
        2.0 * f64::from(column % 3 == class)
            + 0.7 * shared[row]
            + noise * (0.6 + 0.3 * class as f64)
    });
    (values, Labels::new(classes, 3).unwrap())
}

fn configs() -> [Config; 4] {
    let with = |covariance| Config {
        covariance,
        ..Config::default()
    };
    [
        with(Covariance::Diagonal),
        with(Covariance::Full),
        Config::paper(),
        Config {
            rule: Rule::Bayes,
            ..Config::paper()
        },
    ]
}

fn predict(
    config: &Config,
    train: &Array2<f64>,
    labels: &Labels,
    test: &Array2<f64>,
) -> Array2<f64> {
    config
        .fit(train, labels)
        .unwrap()
        .log_probabilities(test)
        .unwrap()
        .probabilities()
}

fn gap(a: &Array2<f64>, b: &Array2<f64>) -> f64 {
    assert!(a.iter().chain(b).all(|value| value.is_finite()));
    (a - b).fold(0.0, |most, difference| most.max(difference.abs()))
}

/// The generalised mean of the true class's probability.
fn profile(predicted: &Array2<f64>, truth: &Labels, risk: f64) -> f64 {
    let of_truth = Vec::from_iter(
        truth
            .indices()
            .iter()
            .enumerate()
            .map(|(row, &class)| predicted[[row, class as usize]]),
    );
    coupled::information::generalised_mean(&of_truth, risk)
}

#[test]
fn units_and_constant_columns_change_nothing() {
    for seed in 0..5 {
        let (train, labels) = sample(120, 5, seed);
        let test = sample(40, 5, 99).0;
        let changed = |values: &Array2<f64>, constant: f64| {
            let converted = values * &array![1e-9, -3.0, 1e12, 1.0, 0.37]
                + array![0.0, 1e5, -4e13, 273.15, 0.1];
            concatenate![
                Axis(1),
                converted,
                Array2::from_elem((values.nrows(), 1), constant)
            ]
        };
        for config in configs() {
            let after = predict(
                &config,
                &changed(&train, 0.1),
                &labels,
                &changed(&test, 7.0),
            );
            assert!(
                gap(&predict(&config, &train, &labels, &test), &after) < 1e-6,
                "{config:?}"
            );
        }
    }
}

#[test]
fn awkward_tables_still_give_good_probabilities() {
    let (train, labels) = sample(120, 6, 0);
    let (test, truth) = sample(400, 6, 1);
    let doubled = |values: &Array2<f64>| concatenate![Axis(1), *values, *values];
    let mut outlier = train.clone();
    let mut gappy = train.clone();
    let mut lone = labels.indices().to_vec();
    outlier[[5, 2]] = 1e9;
    gappy
        .iter_mut()
        .step_by(7)
        .for_each(|value| *value = f64::NAN);
    lone[0] = 3;
    let cases = [
        (
            "duplicated columns",
            doubled(&train),
            labels.clone(),
            doubled(&test),
        ),
        (
            "more columns than rows",
            sample(24, 60, 0).0,
            sample(24, 60, 0).1,
            sample(400, 60, 1).0,
        ),
        (
            "a class with one row",
            train.clone(),
            Labels::new(lone, 4).unwrap(),
            test.clone(),
        ),
        ("an outlier", outlier, labels.clone(), test.clone()),
        ("missing values", gappy, labels.clone(), test.clone()),
    ];
    for (name, train, labels, test) in cases {
        for config in &configs()[..2] {
            // The priors alone would score 0.35.
            let score = profile(&predict(config, &train, &labels, &test), &truth, 0.0);
            assert!(score > 0.75, "{name}: {score} with {config:?}");
        }
    }
}

#[test]
fn a_wild_row_or_an_empty_one_gets_no_confidence() {
    let (train, labels) = sample(120, 3, 0);
    for config in &configs()[..2] {
        let config = Config {
            kappa: Some(-0.2),
            ..config.clone()
        };
        let predicted = predict(
            &config,
            &train,
            &labels,
            &array![[1e9, 0.0, 0.0], [f64::MAX, f64::MIN, 0.0], [f64::NAN; 3]],
        );
        assert!(predicted.iter().all(|&p| p > 1e-4), "{predicted}");
        assert!(
            gap(
                &predicted.slice(s![2.., ..]).to_owned(),
                &array![[0.5, 0.25, 0.25]]
            ) < 1e-9
        );
    }
}

#[test]
fn tiny_and_perfectly_separated_tables_fit() {
    for config in configs()
        .into_iter()
        .chain([Config::default(), Config::multivariate_normal()])
    {
        for classes in [vec![0, 1], vec![0, 0, 0, 1, 1, 1]] {
            let train =
                Array2::from_shape_fn((classes.len(), 1), |(row, _)| f64::from(classes[row]));
            let predicted = predict(
                &config,
                &train,
                &Labels::new(classes, 2).unwrap(),
                &array![[0.0], [0.9]],
            );
            assert!(
                predicted[[0, 0]] > 0.5 && predicted[[1, 1]] > 0.5,
                "{predicted} with {config:?}"
            );
        }
    }
}

#[test]
fn a_missing_value_is_the_same_as_never_having_the_column() {
    let (train, labels) = sample(120, 5, 0);
    let mut test = sample(70, 5, 1).0;
    let without = |values: &Array2<f64>| values.select(Axis(1), &[0, 2, 4]);
    test.slice_mut(s![.., 1..;2]).fill(f64::NAN);
    for config in configs() {
        let config = Config {
            blend: Some(0.3),
            shrinkage: Some(0.1),
            kappa: Some(-0.2),
            ..config
        };
        let marginal = predict(&config, &without(&train), &labels, &without(&test));
        assert!(
            gap(&predict(&config, &train, &labels, &test), &marginal) < 1e-9,
            "{config:?}"
        );
    }
}

#[test]
fn without_coupling_the_full_model_is_a_blend_of_plain_gaussians() {
    let (train, labels) = sample(40, 3, 0);
    let test = sample(10, 3, 1).0;
    let groups = Vec::from_iter(
        labels
            .rows_by_class()
            .iter()
            .map(|rows| train.select(Axis(0), rows)),
    );
    let scatter = |rows: &Array2<f64>| {
        let centred = rows - &rows.mean_axis(Axis(0)).unwrap();
        centred.t().dot(&centred)
    };
    let pooled = groups
        .iter()
        .fold(Array2::<f64>::zeros((3, 3)), |sum, rows| {
            sum + scatter(rows)
        })
        / 37.0;
    let joint = Array2::from_shape_fn((10, 3), |(row, class)| {
        let rows = &groups[class];
        let count = groups[class].nrows() as f64;
        let blended = (scatter(rows) + &pooled) / count * 0.7 + &pooled * 0.3;
        let covariance = blended * 0.9 + Array2::from_diag(&pooled.diag()) * 0.1;
        count
            * MultivariateGaussian::new(rows.mean_axis(Axis(0)).unwrap(), covariance.view(), 0.0)
                .unwrap()
                .density(test.row(row))
    });
    let config = Config {
        blend: Some(0.3),
        shrinkage: Some(0.1),
        kappa: Some(0.0),
        ..configs()[1].clone()
    };
    assert!(
        gap(
            &predict(&config, &train, &labels, &test),
            &(&joint / &joint.sum_axis(Axis(1)).insert_axis(Axis(1)))
        ) < 1e-10
    );
}

#[test]
fn kappa_can_be_tuned_for_any_point_of_the_risk_profile() {
    let (train, labels) = sample(600, 4, 0);
    let (test, truth) = sample(2000, 4, 1);
    let [robust, decisive] = [-2.0 / 3.0, 1.0].map(|risk| {
        predict(
            &Config {
                risk,
                ..configs()[0].clone()
            },
            &train,
            &labels,
            &test,
        )
    });
    assert!(profile(&robust, &truth, -2.0 / 3.0) > profile(&decisive, &truth, -2.0 / 3.0) + 0.02);
    assert!(profile(&decisive, &truth, 1.0) > profile(&robust, &truth, 1.0) + 0.02);
}

#[test]
fn any_chunking_gives_the_statistics_of_one_pass() {
    let (mut values, labels) = sample(3000, 4, 0);
    values += &array![0.0, 1e6, 0.0, 0.0];
    values
        .column_mut(2)
        .iter_mut()
        .step_by(3)
        .for_each(|value| *value = f64::NAN);
    let whole = Statistics::of(&values, &labels).unwrap();
    let first_class = values.select(Axis(0), &labels.rows_by_class()[0]);
    assert!((whole.variances()[[0, 1]] - first_class.column(1).var(1.0)).abs() < 1e-9);
    for size in [1, 7, 1000, 2999] {
        let mut merged = Statistics::of(&values.select(Axis(0), &[]), &labels.select(&[])).unwrap();
        for rows in Vec::from_iter(0..3000).chunks(size).rev() {
            merged
                .merge(
                    &Statistics::of(&values.select(Axis(0), rows), &labels.select(rows)).unwrap(),
                )
                .unwrap();
        }
        assert_eq!(merged.class_rows(), [1500, 750, 750]);
        assert!(
            gap(&merged.means(), &whole.means()) < 1e-8
                && gap(&merged.variances(), &whole.variances()) < 1e-9
        );
        let model = Model::from_statistics(&merged, configs()[0].search(&values, &labels).unwrap())
            .unwrap();
        assert!(
            gap(
                &model.log_probabilities(&values).unwrap().probabilities(),
                &predict(&configs()[0], &values, &labels, &values)
            ) < 1e-7
        );
    }
}

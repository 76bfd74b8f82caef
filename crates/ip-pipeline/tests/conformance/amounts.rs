//! What every model of amounts must do.

use ip_data::{Dataset, Features, NamedLabels, Table};
use ip_nn::{Schedule, Stream, quietly};
use ip_pipeline::{Error, Pipeline, Recipe, Splitting};
use ip_prob::Labels;
use ndarray::{Array2, array};
use rand::RngExt;
use rand_distr::StandardNormal;

use crate::fixtures::edited;

const KINDS: [&str; 3] = ["auto", "cipnn", "trees"];

fn features(values: Array2<f64>) -> Features {
    Features::Table(Table::of_numbers(vec!["a".into(), "b".into()], values))
}

/// Two columns from 0 to 1. `amount` is given those, and a standard normal draw.
fn table(rows: usize, seed: u64, amount: impl Fn(f64, f64, f64) -> f64) -> Dataset {
    let schedule = Schedule {
        seed,
        ..Schedule::default()
    };
    let mut rng = schedule.rng(Stream::Noise);
    let values = Array2::from_shape_simple_fn((rows, 2), || rng.random::<f64>());
    let of_row = |row| {
        amount(
            values[[row, 0]],
            values[[row, 1]],
            rng.sample(StandardNormal),
        )
    };
    let labels = Labels::of_amounts((0..rows).map(of_row).collect());
    Dataset {
        features: features(values),
        labels: Some(NamedLabels::of_amounts("y", labels)),
    }
}

fn slope(rows: usize) -> Dataset {
    table(rows, 0, |a, _, noise| 10.0 * a + 0.3 * noise)
}

fn brief(kind: &str) -> Recipe {
    let mut recipe = Recipe::named(kind);
    recipe.options.epochs = (kind != "trees").then_some(10);
    recipe
}

fn trees(data: &Dataset) -> Pipeline {
    brief("trees").fit(data).unwrap()
}

fn quantiles<const N: usize>(model: &Pipeline, row: [f64; 2], levels: [f64; N]) -> [f64; N] {
    let forecast = model.forecast(&features(Array2::from(vec![row]))).unwrap();
    levels.map(|level| forecast.distribution(0).quantile(level))
}

#[test]
fn it_learns_and_is_the_same_after_saving_in_any_batch_and_on_any_threads() {
    let data = table(200, 0, |a, b, noise| (3.0 * a * b).exp() + 0.1 * noise);
    for kind in KINDS {
        let fit = |threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
            pool.unwrap().install(|| brief(kind).fit(&data).unwrap())
        };
        let model = fit(1);
        assert!(model.to_bytes() == fit(3).to_bytes(), "{kind}");
        assert!(model.evaluate_amounts(&data, 0.9).unwrap().r2.unwrap() > 0.8);
        let opened = Pipeline::from_bytes(&model.to_bytes()).unwrap();
        assert!(opened.to_bytes() == model.to_bytes(), "{kind}");

        let all = model.forecast(&data.features).unwrap();
        assert_eq!(all.means(), model.means(&data.features).unwrap());
        for rows in [&[77][..], &[149, 3, 64], &[]] {
            let part = opened.forecast(&data.features.select(rows)).unwrap();
            let expected = all.select(rows);
            assert_eq!(part.means(), expected.means());
            assert_eq!(part.novelty, expected.novelty);
            assert_eq!(part.intervals(0.8), expected.intervals(0.8));
        }
    }
}

#[test]
fn gaps_and_far_rows_are_taken_and_infinity_is_refused() {
    let data = slope(100);
    let odd = features(array![[f64::NAN, f64::NAN], [1e300, 0.5], [-1e300, 1e30]]);
    let infinite = edited(&data, |it| it.values.doubles_mut()[[9, 1]] = f64::INFINITY);
    for kind in KINDS {
        let model = brief(kind).fit(&data).unwrap();
        let forecast = model.forecast(&odd).unwrap();
        let ends = forecast.intervals(0.9).unwrap().concat();
        assert!(
            ends.iter()
                .chain(&forecast.means())
                .all(|it| it.is_finite())
        );
        let threshold = model.description().novelty_threshold.unwrap();
        assert!(forecast.novelty.iter().all(|&it| it > threshold), "{kind}");
        let error = model.means(&infinite).unwrap_err().to_string();
        assert!(error.contains("row 10, column 2"), "{error}");
    }
}

#[test]
fn few_rows_equal_amounts_and_any_unit_are_taken() {
    for rows in [1, 2, 5, 19, 21] {
        let data = slope(rows);
        let means = brief("auto").fit(&data).unwrap().means(&data.features);
        assert!(means.unwrap().iter().all(|it| (-3.0..13.0).contains(it)));
    }
    let constant = table(50, 0, |_, _, _| 7.5);
    let model = brief("auto").fit(&constant).unwrap();
    let model = Pipeline::from_bytes(&model.to_bytes()).unwrap();
    assert_eq!(quantiles(&model, [0.3, 0.3], [0.01, 0.99]), [7.5; 2]);
    for (unit, offset) in [(1e-30, 0.0), (1e30, 0.0), (1.0, 1e12)] {
        let data = table(100, 0, |a, _, noise| {
            offset + unit * (10.0 * a + 0.3 * noise)
        });
        assert!(
            trees(&data)
                .evaluate_amounts(&data, 0.9)
                .unwrap()
                .r2
                .unwrap()
                > 0.97
        );
    }
    let gap = table(50, 0, |a, _, _| if a < 0.5 { f64::NAN } else { a });
    assert!(matches!(
        brief("trees").fit(&gap),
        Err(Error::Amount { .. })
    ));
    let refusal = Recipe::named("softmax").fit(&constant);
    assert!(matches!(refusal, Err(Error::WrongTask { .. })));
}

#[test]
fn intervals_and_the_estimate_hold_on_new_rows_and_follow_the_noise() {
    let amount = |a: f64, b: f64, noise: f64| 5.0 * a + if b < 0.5 { 0.2 } else { 2.0 } * noise;
    let model = trees(&table(3000, 0, amount));
    let unseen = table(4000, 1, amount);
    for coverage in [0.5, 0.9] {
        let scores = model.evaluate_amounts(&unseen, coverage).unwrap();
        assert!(
            (scores.intervals.unwrap().coverage - coverage).abs() < 0.03,
            "{scores:?}"
        );
        let estimates = &model.description().amounts.as_ref().unwrap().estimates;
        let [low, high] = estimates.last().unwrap().rmse_interval;
        assert!((low..high).contains(&scores.rmse) && high < 1.3 * low);
    }
    // The central 90% of a Gaussian is 3.29 deviations wide.
    for (b, deviation) in [(0.2, 0.2), (0.8, 2.0)] {
        let [low, high] = quantiles(&model, [0.5, b], [0.05, 0.95]);
        let ratio = (high - low) / (3.29 * deviation);
        assert!((0.8..1.3).contains(&ratio), "{b}: {ratio}");
    }
}

#[test]
fn skew_zeros_and_two_peaks_keep_their_shape() {
    let skewed = trees(&table(2000, 0, |a, _, noise| (2.0 * a + noise).exp()));
    let found = quantiles(&skewed, [0.5, 0.5], [0.1, 0.5, 0.9]);
    for (found, deviations) in found.into_iter().zip([-1.2816f64, 0.0, 1.2816]) {
        assert!((found.ln() - 1.0 - deviations).abs() < 0.3, "{found}");
    }
    assert!(quantiles(&skewed, [-5.0, 0.5], [1e-6])[0] >= 0.0);

    // At a = 0.5, 69% of the rows have a count of 0.
    let counts = trees(&table(2000, 0, |a, _, noise| {
        (5.0 * (noise - a)).ceil().max(0.0)
    }));
    let [least, zero, some] = quantiles(&counts, [0.5, 0.5], [0.01, 0.6, 0.9]);
    assert_eq!([least, zero, some.fract()], [0.0; 3]);
    assert!((3.0..=6.0).contains(&some));

    let peaks = trees(&table(2000, 0, |a, b, noise| {
        let is_high = (1e4 * b).fract() < a;
        f64::from(is_high) * 10.0 + 0.3 * noise
    }));
    let forecast = peaks.forecast(&features(array![[0.5, 0.5]])).unwrap();
    let [below, through] = [2.0, 8.0].map(|it| forecast.distribution(0).at_most(it));
    assert!(
        (0.35..0.65).contains(&below) && through - below < 0.05,
        "{below} {through}"
    );
}

#[test]
fn small_amounts_among_large_ones_are_as_right_in_proportion() {
    let model = trees(&table(1000, 0, |a, b, noise| {
        (4.0 * a + 3.0 * b + 0.2 * noise).exp()
    }));
    let means = model
        .means(&features(array![[0.1, 0.1], [0.9, 0.9]]))
        .unwrap();
    for (mean, log) in means.into_iter().zip([0.72, 6.32]) {
        assert!((mean.ln() - log).abs() < 0.3, "{mean}");
    }
}

#[test]
fn a_trend_goes_on_past_the_training_rows_which_makes_a_row_novel() {
    let model = trees(&slope(500));
    let forecast = model
        .forecast(&features(array![[0.5, 0.5], [1.3, 0.5]]))
        .unwrap();
    let [low, high] = forecast.intervals(0.9).unwrap()[1];
    assert!(low > 11.0 && high < 14.5, "{low} {high}");
    let threshold = model.description().novelty_threshold.unwrap();
    assert!(forecast.novelty[0] < threshold && forecast.novelty[1] > threshold);
}

#[test]
fn weights_move_the_mean_and_the_quantiles() {
    let mut data = table(1000, 0, |_, _, noise| f64::from(noise > 0.0) + 0.01 * noise);
    let named = data.labels.as_mut().unwrap();
    let amounts = named.labels.amounts().unwrap().iter();
    let weights = amounts
        .map(|&it| if it > 0.5 { 4.0 } else { 1.0 })
        .collect();
    named.labels = named.labels.clone().with_weights(weights).unwrap();
    let model = brief("auto").fit(&data).unwrap();
    let means = model.means(&data.features).unwrap();
    assert!((means.iter().sum::<f64>() / 1000.0 - 0.8).abs() < 0.04);
    assert!(quantiles(&model, [0.5, 0.5], [0.35])[0] > 0.5);
}

#[test]
fn groups_times_and_validation_rows_decide_what_is_judged() {
    let rmse = |data: &Dataset, splitting| {
        let model = brief("trees")
            .fit_with(data, splitting, &mut quietly)
            .unwrap();
        let estimates = &model.description().amounts.as_ref().unwrap().estimates;
        estimates.last().unwrap().summary.rmse
    };
    // The amount is a level of each of 40 stretches of `a`, so a new stretch cannot be predicted.
    let stretch = |a: f64| (40.0 * a).floor();
    let data = table(1200, 0, |a, _, noise| {
        stretch(a).powi(2).sin() + 0.05 * noise
    });
    let Features::Table(columns) = &data.features else {
        panic!("a table")
    };
    let times = columns.values.column(0).to_vec();
    let groups = Vec::from_iter(times.iter().map(|&a| stretch(a) as u32));
    let independent = Splitting {
        independent_rows: true,
        ..Splitting::default()
    };
    let shifted = table(100, 1, |a, _, _| stretch(a).powi(2).sin() + 3.0);
    let [mut by_group, mut by_time, mut validated] = [independent; 3];
    by_group.groups = Some(&groups);
    by_time.times = Some(&times);
    validated.validation = Some(&shifted);
    assert!(rmse(&data, independent) < 0.3);
    assert!(rmse(&data, by_group) > 0.45 && rmse(&data, by_time) > 0.45);
    assert!((rmse(&data, validated) - 3.0).abs() < 0.1);
}

#[test]
fn contributions_sum_to_the_mean_and_are_those_of_an_additive_truth() {
    let data = table(1000, 0, |a, b, noise| 10.0 * a - 4.0 * b + 0.1 * noise);
    let model = trees(&data);
    let rows = features(array![[0.9, 0.5], [0.3, 0.1]]);
    let found = model
        .explainer()
        .unwrap()
        .contributions_to_means(&rows)
        .unwrap();
    let misses = &found.values - array![[4.0, 0.0], [-2.0, 1.6]];
    assert!(misses.iter().all(|miss| miss.abs() < 0.3), "{found:?}");
    for (row, mean) in model.means(&rows).unwrap().into_iter().enumerate() {
        assert!((found.base[row] + found.values.row(row).sum() - mean).abs() < 1e-9);
    }
}

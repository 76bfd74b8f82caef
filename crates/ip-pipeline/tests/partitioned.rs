//! Fitting the diagonal field from the merged statistics of partitions.

use coupled::{Config, Covariance};
use ip_data::{CellRules, Dataset, NamedColumn, Roles, Wanted};
use ip_pipeline::{FieldStatistics, Pipeline, Recipe, Splitting, sampling_rates};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

const ROWS: usize = 3000;

/// The rows at these places, read on their own. The table is sorted by class, its first class is
/// rare, and its towns follow the rows, so partitions differ in their classes and categories.
fn rows(places: &[usize], is_weighted: bool) -> Dataset {
    let class = |row: usize| usize::from(row >= 12) + usize::from(row >= 1200);
    let noise = |row: usize, column: usize| {
        StdRng::seed_from_u64((row * 10 + column) as u64).random::<f64>()
    };
    let numbers = |value: &dyn Fn(usize) -> f64| Vec::from_iter(places.iter().map(|&it| value(it)));
    let offset = numbers(&|row| 1e6 + 0.3 * class(row) as f64 + noise(row, 0));
    let gappy = numbers(&|row| match row % 7 {
        0 => f64::NAN,
        _ => noise(row, 1) * (1 + class(row)) as f64,
    });
    let weights = numbers(&|row| 1.0 + (4.0 * noise(row, 2)).floor() + (row / 1000) as f64);
    let town = |&row: &usize| {
        ["Ayr", "Bath", "Cork", "Deal", "Ely"][row / 1000 + (3.0 * noise(row, 3)) as usize]
    };
    let label = |&row: &usize| ["rare", "no", "yes"][class(row)];
    let mut columns = vec![
        NamedColumn::numbers("offset", &offset),
        NamedColumn::numbers("gappy", &gappy),
        NamedColumn::text("town", Vec::from_iter(places.iter().map(town))),
        NamedColumn::text("label", Vec::from_iter(places.iter().map(label))),
    ];
    columns.extend(is_weighted.then(|| NamedColumn::numbers("weight", &weights)));
    let roles = Roles {
        weight: is_weighted.then(|| "weight".into()),
        categorical: vec!["town".into()],
        ..Roles::default()
    };
    let rules = CellRules::default();
    ip_data::from_columns(&columns, Wanted::All(&roles), &rules, &mut drop).unwrap()
}

fn every(step: usize) -> Vec<usize> {
    (0..ROWS).step_by(step).collect()
}

fn searching() -> Config {
    Config {
        covariance: Covariance::Diagonal,
        ..Config::default()
    }
}

fn independent() -> Splitting<'static> {
    Splitting {
        independent_rows: true,
        ..Splitting::default()
    }
}

fn fit(recipe: &Recipe, data: &Dataset) -> Pipeline {
    let fitted = recipe.fit_with(data, independent(), &mut ip_nn::quietly);
    fitted.unwrap()
}

/// Each partition's statistics travel as JSON, and the result as a model file.
fn fit_merged(recipe: &Recipe, sample: &Dataset, size: usize, is_weighted: bool) -> Pipeline {
    let draft = fit(recipe, sample);
    let mut total = draft.summarise(&sample.select(&[])).unwrap();
    for partition in every(1).chunks(size).rev() {
        let part = draft.summarise(&rows(partition, is_weighted)).unwrap();
        let json = serde_json::to_string(&part).unwrap();
        let part: FieldStatistics = serde_json::from_str(&json).unwrap();
        total.merge(&part).unwrap();
    }
    let merged = recipe.fit_merged(sample, independent(), &total).unwrap();
    Pipeline::from_bytes(&merged.to_bytes()).unwrap()
}

fn assert_same_predictions(found: &Pipeline, expected: &Pipeline, data: &Dataset) {
    let predict = |model: &Pipeline| model.log_probabilities(&data.features).unwrap();
    let gaps = predict(found).probabilities() - predict(expected).probabilities();
    let widest = gaps.fold(0.0, |widest: f64, gap| widest.max(gap.abs()));
    assert!(widest < 1e-6, "{widest}");
}

#[test]
fn any_partitioning_gives_the_fit_on_all_rows() {
    let recipe = Recipe {
        trains_on_every_row: true,
        ..Recipe::of(Config {
            kappa: Some(-0.2),
            blend: Some(0.3),
            shrinkage: Some(0.1),
            ..searching()
        })
    };
    for is_weighted in [false, true] {
        let all = rows(&every(1), is_weighted);
        let expected = fit(&recipe, &all);
        let sample = rows(&every(10), is_weighted);
        for size in [ROWS, 700, 60] {
            let merged = fit_merged(&recipe, &sample, size, is_weighted);
            assert_same_predictions(&merged, &expected, &all);
            assert_eq!(merged.description().training_rows, ROWS);
            assert_eq!(merged.description().sample_rows, Some(ROWS / 10));
        }
    }
}

#[test]
fn a_sample_of_every_row_gives_the_usual_estimate_and_threshold() {
    let recipe = Recipe::of(searching());
    for is_weighted in [false, true] {
        let all = rows(&every(1), is_weighted);
        let expected = fit(&recipe, &all);
        let merged = fit_merged(&recipe, &all, 700, is_weighted);
        assert_same_predictions(&merged, &expected, &all);
        let figures = |model: &Pipeline| {
            let description = model.description();
            let estimate = description.estimates[0].summary.probability_accuracy;
            [estimate, description.novelty_threshold.unwrap()]
        };
        for (found, expected) in figures(&merged).into_iter().zip(figures(&expected)) {
            assert!((found - expected).abs() < 1e-6, "{found} and {expected}");
        }
    }
}

#[test]
fn an_uneven_sample_describes_the_whole_table() {
    let all = rows(&every(1), false);
    let places = Vec::from_iter((0..ROWS).filter(|row| *row < 1200 || row % 6 == 0));
    let merged = fit_merged(&Recipe::of(searching()), &rows(&places, false), 700, false);
    let description = merged.description();
    let yes = description.classes.iter().position(|name| name == "yes");
    let share = description.class_frequencies.as_ref().unwrap()[yes.unwrap()];
    assert!((share - 0.6).abs() < 1e-6, "{share}");
    let estimate = description.estimates[0].summary.probability_accuracy;
    let actual = merged.evaluate(&all).unwrap().probability_accuracy;
    assert!((estimate - actual).abs() < 0.03, "{estimate} and {actual}");
}

#[test]
fn rare_classes_are_sampled_whole() {
    let rates = sampling_rates(&[997_950, 2000, 50], 10_000);
    assert_eq!(rates, [0.01, 0.1, 1.0]);
}

#[test]
fn mismatched_pieces_are_refused() {
    let recipe = Recipe::of(searching());
    let all = rows(&every(1), false);
    let sample = rows(&every(10), false);
    let draft = fit(&recipe, &sample);
    let other = fit(&recipe, &rows(&every(10)[2..], false));
    let message = other.summarise(&all).unwrap_err().to_string();
    assert!(message.contains("rare"), "{message}");

    let mut total = draft.summarise(&all).unwrap();
    let nothing = other.summarise(&all.select(&[])).unwrap();
    assert!(total.merge(&nothing).is_err());
    let too_few = draft.summarise(&rows(&every(20), false)).unwrap();
    let refused = recipe.fit_merged(&sample, independent(), &too_few);
    assert!(refused.unwrap_err().to_string().contains("drawn from"));
    assert!(Recipe::default().check_mergeable().is_err());
}

//! Contributions against Shapley values from enumeration, and what they make of planted columns.

use std::sync::LazyLock;

use ip_data::{Dataset, Features, ImageShape, NamedLabels, Table};
use ip_nn::Rng;
use ip_pipeline::{Cell, Explainer, Pipeline, Recipe};
use ip_prob::{Labels, Pixels};
use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, s};
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

const COLUMNS: [&str; 5] = ["linear", "first", "second", "colour", "noise"];
const COLOUR: usize = 3;

fn table(values: Array2<f64>) -> Features {
    let name = |column: usize| {
        COLUMNS
            .get(column)
            .map_or(format!("x{column}"), |&name| name.into())
    };
    let mut table = Table::of_numbers((0..values.ncols()).map(name).collect(), values);
    let colours = ["red", "green", "blue"].map(String::from);
    table.categories.insert(COLOUR, colours.into());
    Features::Table(table)
}

fn labelled(features: Features, classes: Vec<u32>) -> Dataset {
    Dataset {
        features,
        labels: Some(NamedLabels {
            column: "label".into(),
            classes: vec!["no".into(), "yes".into()],
            labels: Labels::new(classes, 2).unwrap(),
        }),
    }
}

/// A fifth of the rows are of class 1. Its log-odds have a line, a product and a category.
fn draw(rows: usize, columns: usize, seed: u64) -> (Array2<f64>, Vec<u32>) {
    let mut rng = Rng::seed_from_u64(seed);
    let mut values = Array2::from_shape_simple_fn((rows, columns), || rng.sample(StandardNormal));
    values
        .column_mut(COLOUR)
        .mapv_inplace(|_| f64::from(rng.random_range(0..3)));
    let class = |row: ArrayView1<f64>| {
        let log_odds = 2.0 * row[0] + 1.5 * row[1] * row[2] + row[COLOUR] - 3.5;
        u32::from(rng.random_bool((1.0 + (-log_odds).exp()).recip()))
    };
    let classes = values.outer_iter().map(class).collect();
    (values, classes)
}

fn fit(recipe: &Recipe, (values, classes): (Array2<f64>, Vec<u32>)) -> Pipeline {
    recipe.fit(&labelled(table(values), classes)).unwrap()
}

static MODEL: LazyLock<Pipeline> = LazyLock::new(|| fit(&Recipe::default(), draw(3000, 5, 0)));

static EXPLAINER: LazyLock<Explainer> = LazyLock::new(|| MODEL.explainer().unwrap());

fn log_odds(model: &Pipeline, features: &Features) -> Array1<f64> {
    let logs = model.log_probabilities(features).unwrap();
    &logs.view().column(1) - &logs.view().column(0)
}

/// The definition: the weighted mean gain over every subset of the other columns.
fn shapley_values(row: ArrayView1<f64>, background: ArrayView2<f64>) -> Vec<f64> {
    let worth = |subset: usize| {
        let mut mixed = background.to_owned();
        for column in (0..5).filter(|column| subset >> column & 1 == 1) {
            mixed.column_mut(column).fill(row[column]);
        }
        log_odds(&MODEL, &table(mixed)).mean().unwrap()
    };
    let worths = Vec::from_iter((0..32).map(worth));
    let of_column = |column: usize| {
        let gain = |subset: usize| {
            let subsets_of_its_size = [1.0, 4.0, 6.0, 4.0, 1.0][subset.count_ones() as usize];
            (worths[subset | 1 << column] - worths[subset]) / (5.0 * subsets_of_its_size)
        };
        (0..32)
            .filter(|subset| subset >> column & 1 == 0)
            .map(gain)
            .sum()
    };
    (0..5).map(of_column).collect()
}

#[test]
fn contributions_sum_to_the_log_odds_and_match_enumeration() {
    let (mut rows, _) = draw(10, 5, 1);
    rows[[0, 0]] = f64::NAN;
    let features = table(rows.clone());
    let explainer = &*EXPLAINER;
    let found = explainer.contributions(&features, &[1; 10]).unwrap();
    let totals = found.values.sum_axis(Axis(1)) + Array1::from(found.base.clone());
    assert!((totals - log_odds(&MODEL, &features)).abs().sum() < 1e-9);

    let alone = explainer
        .contributions(&features.select(&[7]), &[1])
        .unwrap();
    assert_eq!(alone.values.row(0), found.values.row(7));

    // Fresh rows, so that the model's own background is tested too.
    let (background, _) = draw(250, 5, 2);
    let of_row = |row| shapley_values(row, background.view());
    let expected = Array1::from_iter(rows.outer_iter().flat_map(of_row));
    let found = found.values.flatten();
    let correlation = found.dot(&expected) / (found.dot(&found) * expected.dot(&expected)).sqrt();
    assert!(
        correlation > 0.99,
        "{correlation}: {found:.2} {expected:.2}"
    );
}

#[test]
fn drivers_recover_the_true_effects_and_ignore_noise() {
    let drivers = EXPLAINER.drivers(&table(draw(100, 5, 3).0)).unwrap();
    let (first, last) = (&drivers.features[0], &drivers.features[4]);
    assert_eq!(
        [&drivers.classes[0], &first.feature, &last.feature],
        ["yes", "linear", "noise"]
    );
    assert!(last.share < 0.02, "{}", last.share);
    for effect in &first.effects[1..9] {
        let Cell::Number(value) = effect.value else {
            panic!("a number");
        };
        assert!(
            (effect.contributions[0] - 2.0 * value).abs() < 0.6,
            "{effect:?}"
        );
    }
}

#[test]
fn a_leak_that_is_only_a_pattern_of_gaps_ranks_first() {
    let (mut values, classes) = draw(600, 6, 4);
    for row in (0..600).filter(|&row| classes[row] == 1) {
        values[[row, 5]] = f64::NAN;
    }
    let sample = table(values.slice(s![..60, ..]).to_owned());
    let model = fit(&Recipe::named("trees"), (values, classes));
    let drivers = model.explainer().unwrap().drivers(&sample).unwrap();
    let gaps = drivers.features[0].effects.last().unwrap();
    assert_eq!(drivers.features[0].feature, "x5");
    assert!(gaps.value == Cell::Missing && gaps.contributions[0] > 2.0);
}

#[test]
fn similar_rows_are_near_and_mostly_of_a_likely_class() {
    let (training, _) = draw(3000, 5, 0);
    let (rows, _) = draw(40, 5, 5);
    let features = table(rows.clone());
    let explainer = &*EXPLAINER;
    let mut distance = 0.0;
    for row in 0..40 {
        let explanation = explainer.explain(&features, row, 10).unwrap();
        let similar = &explanation.training_rows;
        assert!(similar.is_sorted_by(|first, second| first.likeness >= second.likeness));
        let agreeing = similar
            .iter()
            .filter(|one| one.label == explanation.prediction);
        assert!(
            explanation.log_odds < 0.7 || agreeing.count() > 5,
            "{explanation:?}"
        );
        for one in similar {
            distance += (training[[one.row - 1, 0]] - rows[[row, 0]]).abs() / 400.0;
        }
    }
    // Two rows drawn at random differ by 1.13 in that column.
    assert!(distance < 0.5, "{distance}");
}

#[test]
fn a_very_wide_tables_weakest_columns_count_as_one() {
    let model = fit(&Recipe::named("coupled"), draw(300, 270, 6));
    let explanation = model.explain(&table(draw(1, 270, 7).0), 0, 1000).unwrap();
    let names = Vec::from_iter(explanation.features.iter().map(|part| &*part.feature));
    assert!(names.len() == 256 && names.contains(&"linear") && names.contains(&"(other columns)"));
    let total: f64 = explanation.features.iter().map(|part| part.evidence).sum();
    assert!((explanation.base + total - explanation.log_odds).abs() < 1e-9);
}

#[test]
fn the_region_that_holds_the_mark_explains_an_image() {
    let shape = ImageShape {
        channels: 1,
        height: 8,
        width: 12,
    };
    let mut rng = Rng::seed_from_u64(8);
    let level = |(row, place): (usize, usize)| {
        let is_marked = row % 2 == 1 && place == 2 * 12 + 10;
        rng.random_range(0..60) + 150 * u8::from(is_marked)
    };
    let images = Features::Images(shape, Pixels(Array2::from_shape_fn((200, 96), level)));
    let data = labelled(images, (0..200).map(|row| row % 2).collect());
    let model = Recipe::named("coupled").fit(&data).unwrap();
    let explanation = model.explain(&data.features, 1, 1).unwrap();
    assert_eq!(explanation.features[0].feature, "upper middle, right");
    assert_eq!(
        explanation.features[0].evidence,
        explanation.regions.unwrap()[1][3]
    );
}

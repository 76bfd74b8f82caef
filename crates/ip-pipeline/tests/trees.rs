//! The posterior over the trees' scores, under each way of holding rows out.

use ip_data::{Dataset, Features, NamedLabels, Table};
use ip_nn::{Rng, quietly};
use ip_pipeline::{Pipeline, Recipe, Settings, Splitting};
use ip_prob::Labels;
use ndarray::Array2;
use rand::{RngExt, SeedableRng};

/// The chance of class 1 is this where the first column is over a half, and its complement elsewhere.
const CHANCE: f64 = 0.9;

fn draw(rows: usize, seed: u64) -> Dataset {
    let mut rng = Rng::seed_from_u64(seed);
    let values = Array2::from_shape_simple_fn((rows, 3), || rng.random::<f64>());
    let class = |&value: &f64| u32::from((value > 0.5) == rng.random_bool(CHANCE));
    let classes = values.column(0).iter().map(class).collect();
    let names = ["a", "b", "c"].map(String::from).into();
    Dataset {
        features: Features::Table(Table::of_numbers(names, values)),
        labels: Some(NamedLabels {
            column: "label".into(),
            classes: vec!["no".into(), "yes".into()],
            labels: Labels::new(classes, 2).unwrap(),
        }),
    }
}

fn trees() -> Settings {
    Settings::from(ip_trees::Config::default())
}

fn fit(settings: Settings, data: &Dataset, splitting: Splitting) -> Pipeline {
    let recipe = Recipe::of(settings);
    recipe.fit_with(data, splitting, &mut quietly).unwrap()
}

fn score(model: &Pipeline) -> f64 {
    model
        .evaluate(&draw(5000, 99))
        .unwrap()
        .probability_accuracy
}

#[test]
fn every_kind_of_fold_comes_near_the_best_possible_score() {
    let best = CHANCE.powf(CHANCE) * (1.0 - CHANCE).powf(1.0 - CHANCE);
    let data = draw(2000, 0);
    let validation = draw(500, 1);
    let times = Vec::from_iter((0..2000).map(f64::from));
    let by_validation = Splitting {
        validation: Some(&validation),
        ..Splitting::default()
    };
    let by_time = Splitting {
        times: Some(&times),
        ..Splitting::default()
    };
    for splitting in [Splitting::default(), by_validation, by_time] {
        for settings in [trees(), trees().with(coupled::Config::default())] {
            let found = score(&fit(settings, &data, splitting));
            assert!((found - best).abs() < 0.025, "{found} is not {best}");
        }
    }
}

#[test]
fn too_few_rows_for_a_fold_make_a_cautious_model() {
    for seed in 0..10 {
        let found = score(&fit(trees(), &draw(12, seed), Splitting::default()));
        assert!(found > 0.4, "seed {seed}: {found}");
    }
}

#[test]
fn an_explanation_adds_up_to_the_probability() {
    let data = draw(600, 2);
    let model = fit(trees(), &data, Splitting::default());
    let probabilities = model
        .log_probabilities(&data.features)
        .unwrap()
        .probabilities();
    for row in 0..5 {
        let voters = model
            .explain(&data.features, row, 600)
            .unwrap()
            .training_rows;
        let for_yes = voters.iter().filter(|voter| voter.label == "yes");
        let share: f64 = for_yes.map(|voter| voter.weight).sum();
        assert!((share - probabilities[[row, 1]]).abs() < 1e-4);
    }
}

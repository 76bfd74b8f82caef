//! Seeded properties: repeating, oversampling or reordering rows neither fools a fit nor harms it.

use ip_data::{Dataset, Features, NamedLabels, Table};
use ip_nn::{Rng, quietly};
use ip_pipeline::{JudgedOn, Pipeline, Recipe, RelationKind, Settings, Splitting};
use ip_prob::Labels;
use ndarray::Array2;
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

const COLUMNS: usize = 6;
const SEEDS: u64 = 3;

/// Normal columns, of which the first is `signal` higher in class 1. That class has `share` of the rows.
fn draw(rng: &mut Rng, rows: usize, signal: f64, share: f64) -> Dataset {
    let classes = Vec::from_iter((0..rows).map(|_| u32::from(rng.random_bool(share))));
    let values = Array2::from_shape_fn((rows, COLUMNS), |(row, column)| {
        let shift = if column == 0 {
            signal * f64::from(classes[row])
        } else {
            0.0
        };
        shift + rng.sample::<f64, _>(StandardNormal)
    });
    let names = (0..COLUMNS).map(|column| format!("x{column}")).collect();
    Dataset {
        features: Features::Table(Table::of_numbers(names, values)),
        labels: Some(NamedLabels {
            column: "label".into(),
            classes: vec!["no".into(), "yes".into()],
            labels: Labels::new(classes, 2).unwrap(),
        }),
    }
}

fn values(data: &mut Dataset) -> &mut Array2<f64> {
    let Features::Table(table) = &mut data.features else {
        panic!("a table")
    };
    table.values.doubles_mut()
}

fn classes(data: &Dataset) -> &Labels {
    &data.labels.as_ref().unwrap().labels
}

fn auto() -> Settings {
    let cipnn = cipnn::Config {
        hidden: vec![32],
        ..cipnn::Config::for_tables()
    };
    field().with(cipnn)
}

fn field() -> Settings {
    Settings::from(coupled::Config::default())
}

fn fit(settings: &Settings, data: &Dataset, splitting: Splitting) -> Pipeline {
    Recipe::of(settings.clone())
        .fit_with(data, splitting, &mut quietly)
        .unwrap()
}

fn estimate(model: &Pipeline) -> f64 {
    model
        .description()
        .estimates
        .last()
        .unwrap()
        .summary
        .probability_accuracy
}

fn score(model: &Pipeline, fresh: &Dataset) -> f64 {
    model.evaluate(fresh).unwrap().probability_accuracy
}

fn relations(model: &Pipeline) -> Vec<RelationKind> {
    model
        .description()
        .findings
        .relations
        .iter()
        .map(|relation| relation.kind.clone())
        .collect()
}

/// Each row from two to six times, in random order.
fn repeated_rows(rng: &mut Rng, rows: usize) -> Vec<usize> {
    let mut repeated = Vec::from_iter((0..rows).flat_map(|row| vec![row; rng.random_range(2..=6)]));
    repeated.shuffle(rng);
    repeated
}

#[test]
fn repeated_noise_is_still_noise_even_with_jitter() {
    for seed in 0..SEEDS {
        for (jitter, kind) in [
            (0.0, RelationKind::Copies),
            (1e-3, RelationKind::NearCopies),
        ] {
            let rng = &mut Rng::seed_from_u64(seed);
            let mut data = draw(rng, 80, 0.0, 0.5).select(&repeated_rows(rng, 80));
            values(&mut data).mapv_inplace(|value| value + jitter * rng.random::<f64>());
            let model = fit(&auto(), &data, Splitting::default());
            let fresh = score(&model, &draw(rng, 1000, 0.0, 0.5));
            assert_eq!(relations(&model), [kind]);
            assert!(
                fresh > 0.46 && estimate(&model) < 0.56,
                "seed {seed}: {fresh}, {}",
                estimate(&model)
            );
        }
    }
}

#[test]
fn the_same_noise_fools_a_fit_that_is_told_its_rows_are_independent() {
    let rng = &mut Rng::seed_from_u64(0);
    let data = draw(rng, 80, 0.0, 0.5).select(&repeated_rows(rng, 80));
    let model = fit(
        &auto(),
        &data,
        Splitting {
            independent_rows: true,
            ..Splitting::default()
        },
    );
    assert!(estimate(&model) > score(&model, &draw(rng, 1000, 0.0, 0.5)) + 0.2);
}

#[test]
fn an_oversampled_class_is_not_learnt_by_heart() {
    for seed in 0..SEEDS {
        let rng = &mut Rng::seed_from_u64(seed);
        let data = draw(rng, 300, 0.0, 0.15);
        let [mut rows, rare] = classes(&data).rows_by_class().try_into().unwrap();
        rows.extend((0..250).map(|_| *rare.choose(rng).unwrap()));
        let model = fit(&auto(), &data.select(&rows), Splitting::default());
        let fresh = score(&model, &draw(rng, 1000, 0.0, 0.5));
        assert!(
            fresh > 0.45 && estimate(&model) < 0.58,
            "seed {seed}: {fresh}, {}",
            estimate(&model)
        );
    }
}

#[test]
fn repeating_or_sorting_rows_loses_no_signal() {
    for seed in 0..SEEDS {
        let rng = &mut Rng::seed_from_u64(seed);
        let mut data = draw(rng, 400, 2.0, 0.5);
        let fresh = draw(rng, 2000, 2.0, 0.5);
        let plain = score(&fit(&field(), &data, Splitting::default()), &fresh);
        let by_class = classes(&data).rows_by_class().concat();
        let first_column = values(&mut data).column(0).to_vec();
        let mut by_feature = Vec::from_iter(0..400);
        by_feature.sort_by(|&first, &second| first_column[first].total_cmp(&first_column[second]));
        let doubled = Vec::from_iter((0..400).chain(0..400));
        for (rows, found) in [
            (by_class, vec![]),
            (by_feature, vec![]),
            (doubled, vec![RelationKind::Copies]),
        ] {
            let model = fit(&field(), &data.select(&rows), Splitting::default());
            assert_eq!(relations(&model), found);
            assert!((score(&model, &fresh) - plain).abs() < 0.01, "seed {seed}");
        }
    }
}

#[test]
fn ten_rows_of_noise_never_make_a_confident_model() {
    let others = [
        Settings::from(cipnn::Config::default()),
        Settings::from(ip_nn::softmax::Config::default()),
    ];
    for seed in 0..20 {
        let rng = &mut Rng::seed_from_u64(seed);
        let data = draw(rng, 10, 0.0, 0.5);
        let fresh = draw(rng, 300, 0.0, 0.5);
        for settings in [&auto(), &others[seed as usize % 2]] {
            let found = score(&fit(settings, &data, Splitting::default()), &fresh);
            assert!(found >= 0.3, "seed {seed}, {}: {found}", settings.name());
        }
    }
}

#[test]
fn the_interval_covers_the_score_on_fresh_rows() {
    let is_covered = |&seed: &u64| {
        let rng = &mut Rng::seed_from_u64(seed);
        let data = draw(rng, 150, 1.5, 0.5).select(&repeated_rows(rng, 150));
        let model = fit(&field(), &data, Splitting::default());
        let [low, high] = model.description().estimates[0]
            .intervals
            .unwrap()
            .probability_accuracy;
        assert!(high - low < 0.2);
        (low..=high).contains(&score(&model, &draw(rng, 2000, 1.5, 0.5)))
    };
    let covered = (0..40).filter(is_covered).count();
    assert!(covered >= 34, "{covered} of 40");
}

#[test]
fn given_groups_are_honoured() {
    let rng = &mut Rng::seed_from_u64(0);
    let rows = repeated_rows(rng, 80);
    let data = draw(rng, 80, 0.0, 0.5).select(&rows);
    let groups = Vec::from_iter(rows.iter().map(|&row| row as u32));
    let splitting = Splitting {
        groups: Some(&groups),
        independent_rows: true,
        ..Splitting::default()
    };
    let model = fit(&auto(), &data, splitting);
    assert!(
        estimate(&model) < 0.56
            && !model
                .description()
                .findings
                .verdict
                .as_ref()
                .unwrap()
                .beats_baseline
    );
}

#[test]
fn every_model_is_judged_on_given_times_or_validation_rows() {
    let rng = &mut Rng::seed_from_u64(0);
    let data = draw(rng, 200, 3.0, 0.5);
    let validation = draw(rng, 90, 3.0, 0.5);
    let times = Vec::from_iter((0..200).map(f64::from));
    let networks = [
        Settings::from(cipnn::Config::default()),
        Settings::from(cipae::Config::default()),
        Settings::from(ipnn::Config::default()),
    ];
    for settings in networks.iter().chain(&[auto(), field()]) {
        let model = fit(
            settings,
            &data,
            Splitting {
                times: Some(&times),
                ..Splitting::default()
            },
        );
        assert_eq!(
            model
                .description()
                .findings
                .verdict
                .as_ref()
                .unwrap()
                .judged_on,
            JudgedOn::LaterRows
        );

        let model = fit(
            settings,
            &data,
            Splitting {
                validation: Some(&validation),
                ..Splitting::default()
            },
        );
        assert_eq!(
            estimate(&model),
            score(&model, &validation),
            "{}",
            settings.name()
        );
        let mut remembered = model.model().memories().flat_map(|memory| memory.ids());
        assert!(remembered.all(|&row| row < 200));
    }
}

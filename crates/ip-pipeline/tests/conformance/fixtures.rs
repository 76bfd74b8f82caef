//! The kinds of model, and the tables that they are tried on.

use std::sync::LazyLock;

use ip_data::{Dataset, Features, NamedLabels, Table};
use ip_nn::{Schedule, softmax};
use ip_pipeline::{Pipeline, Recipe, Settings};
use ip_prob::Labels;
use ndarray::Array2;

pub fn every_kind() -> Vec<Settings> {
    let hidden = vec![20];
    let brief = |schedule| Schedule {
        epochs: Some(20),
        learning_rate: 0.01,
        ..schedule
    };
    let cipnn = |config: cipnn::Config| cipnn::Config {
        hidden: hidden.clone(),
        schedule: brief(config.schedule.clone()),
        ..config
    };
    vec![
        Settings::from(coupled::Config::default()).with(cipnn(cipnn::Config::for_tables())),
        Settings::from(softmax::Config {
            hidden: hidden.clone(),
            schedule: brief(Schedule::default()),
        })
        .with(ipnn::Config {
            hidden: hidden.clone(),
            schedule: brief(Schedule::default()),
            ..Default::default()
        })
        .with(cipae::Config {
            hidden: hidden.clone(),
            schedule: brief(Schedule::default()),
            ..Default::default()
        })
        .with(coupled::Config::default()),
        Settings::from(cipnn::Config {
            hidden: hidden.clone(),
            ..Default::default()
        }),
        Settings::from(cipnn(cipnn::Config::default())),
        Settings::from(cipnn(cipnn::Config::paper())),
        Settings::from(coupled::Config {
            covariance: coupled::Covariance::Diagonal,
            ..Default::default()
        }),
        Settings::from(coupled::Config {
            covariance: coupled::Covariance::Full,
            ..Default::default()
        }),
        Settings::from(coupled::Config::paper()),
        Settings::from(cipae::Config {
            hidden: hidden.clone(),
            schedule: brief(Schedule::default()),
            ..Default::default()
        }),
        Settings::from(ipnn::Config {
            hidden: hidden.clone(),
            schedule: brief(Schedule::default()),
            ..Default::default()
        }),
        Settings::from(ipnn::Config {
            hidden: hidden.clone(),
            split: vec![2; 9],
            schedule: brief(Schedule::paper()),
            ..ipnn::Config::paper()
        }),
        Settings::from(softmax::Config {
            hidden: hidden.clone(),
            schedule: brief(Schedule::default()),
        }),
        Settings::from(ip_trees::Config::default()),
        Settings::from(cipnn(cipnn::Config::for_mixed_tables())),
        Settings::from(coupled::Config::default())
            .with(cipnn(cipnn::Config::for_mixed_tables()))
            .with(ip_trees::Config::default()),
    ]
}

/// Rows around one point a class, in columns of very different units.
pub fn table(classes: &[u32]) -> Dataset {
    let count = classes.iter().max().map_or(0, |&last| last as usize + 1);
    let values = Array2::from_shape_fn((classes.len(), 3), |(row, column)| {
        // Without the square, rows would recur at regular steps, as near copies.
        let jitter = ((row * 7 + column * 3) as f64).powi(2).sin() * 0.2;
        (f64::from(classes[row] as usize == column) + jitter) * 1e3f64.powi(column as i32) + 5.0
    });
    let labels = Labels::new(classes.to_vec(), count).unwrap();
    Dataset {
        features: Features::Table(Table::of_numbers(
            ["a", "b", "c"].map(String::from).into(),
            values,
        )),
        labels: Some(NamedLabels {
            column: "y".into(),
            classes: (0..count).map(|class| format!("c{class}")).collect(),
            labels,
        }),
    }
}

pub fn three_classes() -> Dataset {
    table(&Vec::from_iter((0..150).map(|row| row % 3)))
}

pub fn edited(data: &Dataset, edit: impl FnOnce(&mut Table)) -> Features {
    let Features::Table(mut table) = data.features.clone() else {
        panic!("a table")
    };
    edit(&mut table);
    Features::Table(table)
}

/// Every kind, fitted on [`three_classes`] once for all the tests.
pub fn usual_models() -> impl Iterator<Item = &'static Pipeline> {
    static MODELS: LazyLock<Vec<Pipeline>> = LazyLock::new(|| {
        let fit = |settings| Recipe::of(settings).fit(&three_classes()).unwrap();
        every_kind().into_iter().map(fit).collect()
    });
    MODELS
        .iter()
        .inspect(|model| println!("{:?}", model.settings()))
}

pub fn for_each_model(data: &Dataset, check: impl Fn(Pipeline)) {
    for settings in every_kind() {
        println!("{settings:?}");
        check(Recipe::of(settings.clone()).fit(data).unwrap());
    }
}

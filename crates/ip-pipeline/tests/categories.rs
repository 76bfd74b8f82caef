//! Columns with thousands of categories.

use ip_data::{CellRules, Dataset, NamedColumn, Roles, Wanted};
use ip_pipeline::{MismatchCounter, Pipeline, Recipe, RelationKind, Settings};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

const ROWS: usize = 8000;
const PERSONS: usize = 2000;

/// Rows whose column `column` names someone. `chance` is how likely that one's row is a yes.
fn rows(column: &str, seed: u64, name: impl Fn(&mut StdRng) -> (String, f64)) -> Dataset {
    let mut rng = StdRng::seed_from_u64(seed);
    let (names, chances): (Vec<String>, Vec<f64>) = (0..ROWS).map(|_| name(&mut rng)).unzip();
    let noise = Vec::from_iter((0..ROWS).map(|_| rng.random::<f64>()));
    let label = |&chance: &f64| if rng.random_bool(chance) { "yes" } else { "no" };
    let labels = Vec::from_iter(chances.iter().map(label));
    let columns = [
        NamedColumn::text(column, names.iter().map(String::as_str)),
        NamedColumn::numbers("noise", &noise),
        NamedColumn::text("label", labels),
    ];
    let roles = Roles::default();
    ip_data::from_columns(
        &columns,
        Wanted::All(&roles),
        &CellRules::default(),
        &mut drop,
    )
    .unwrap()
}

/// One of `PERSONS`, who says yes 85 times in 100 if even, and else 15.
fn person(prefix: &str) -> impl Fn(&mut StdRng) -> (String, f64) {
    move |rng| {
        let person = rng.random_range(0..PERSONS);
        (format!("{prefix}{person}"), [0.85, 0.15][person % 2])
    }
}

fn field(data: &Dataset) -> Pipeline {
    let settings = Settings::from(coupled::Config::default());
    Recipe::of(settings).fit(data).unwrap()
}

fn log_loss(model: &Pipeline, data: &Dataset) -> f64 {
    -model.evaluate(data).unwrap().probability_accuracy.ln()
}

fn holds(model: &Pipeline, text: &str) -> bool {
    let bytes = model.to_bytes().to_ascii_lowercase();
    bytes
        .windows(text.len())
        .any(|part| part == text.as_bytes())
}

#[test]
fn rare_categories_are_learnt_and_matched_but_cannot_be_read() {
    let training = rows("driver", 0, person("Lovelace"));
    let model = field(&training);
    assert!(!holds(&model, "lovelace"));
    assert_eq!(model.to_bytes(), field(&training).to_bytes());
    assert_eq!(model.description().schema.network_width(), 1000 + 1);

    let opened = Pipeline::from_bytes(&model.to_bytes()).unwrap();
    let loss = log_loss(&opened, &rows("driver", 1, person("LOVELACE")));
    assert!(loss < 0.56, "{loss}");
    assert_eq!(
        loss,
        log_loss(&model, &rows("driver", 1, person("Lovelace")))
    );
}

#[test]
fn rare_categories_of_noise_do_not_fool_the_field() {
    let noise = |rng: &mut StdRng| (format!("N{}", rng.random_range(0..PERSONS)), 0.2);
    let model = field(&rows("plane", 0, noise));
    let predicted = model.log_probabilities(&rows("plane", 1, noise).features);
    let probabilities = predicted.unwrap().probabilities();
    let is_near_the_prior = |yes: &f64| (yes - 0.2).abs() < 0.05;
    assert!(probabilities.column(1).iter().all(is_near_the_prior));
}

#[test]
fn a_long_tail_is_forgotten_and_raises_no_alarm() {
    let title = |rng: &mut StdRng| match rng.random_range(0..60) {
        common @ 0..20 => (format!("common{common}"), 0.8),
        _ => (format!("unique{}", rng.random::<u64>()), 0.3),
    };
    let model = field(&rows("title", 0, title));
    let schema = &model.description().schema;
    assert_eq!(schema.columns()[0].category_count(), Some(20));
    assert!(holds(&model, "common7") && !holds(&model, "unique"));

    let mut counter = MismatchCounter::new(schema);
    counter.add(&rows("title", 1, title).features);
    assert_eq!(counter.mismatches(), []);
    let mut counter = MismatchCounter::new(schema);
    counter.add(&rows("title", 1, person("other")).features);
    assert_eq!(counter.mismatches().len(), 1);
}

#[test]
fn a_named_identifier_groups_its_rows_however_many_values_it_has() {
    let model = field(&rows("patient_id", 0, person("P")));
    let identifier = RelationKind::Identifier {
        column: "patient_id".into(),
        is_feature: false,
    };
    assert_eq!(model.description().findings.relations[0].kind, identifier);
    assert_eq!(model.description().schema.width(), 1);
}

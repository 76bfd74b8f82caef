//! A description that is longer than the 100 MB that safetensors allows a header.

use ip_data::{Dataset, Features, NamedLabels, Table};
use ip_pipeline::{Pipeline, Recipe, Settings};
use ip_prob::Labels;
use ndarray::array;

#[test]
fn a_huge_schema_is_saved_and_opened() {
    // Each of these takes seven bytes in the header.
    let name = "\u{1}".repeat(15_000_000);
    let table = Table::of_numbers(vec![name], array![[1.0], [2.0], [7.0], [8.0]]);
    let labels = NamedLabels {
        column: "label".into(),
        classes: vec!["a".into(), "b".into()],
        labels: Labels::new(vec![0, 0, 1, 1], 2).unwrap(),
    };
    let data = Dataset {
        features: Features::Table(table),
        labels: Some(labels),
    };
    let model = Recipe::of(Settings::from(coupled::Config::default()))
        .fit(&data)
        .unwrap();
    let opened = Pipeline::from_bytes(&model.to_bytes()).unwrap();
    assert!(opened.description().schema == model.description().schema);
    assert_eq!(
        opened.evaluate(&data).unwrap(),
        model.evaluate(&data).unwrap()
    );
}

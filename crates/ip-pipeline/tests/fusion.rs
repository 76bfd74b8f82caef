//! Fusing tables of predictions that are held in memory.

use ip_data::{NamedLabels, Scored};
use ip_pipeline::{Fusion, FusionError, Misalignment};
use ip_prob::{Labels, LogProbabilities};
use ndarray::Array2;

/// Predictions of two classes, from each row's probability of the first.
fn table(classes: [&str; 2], first_class: &[f64]) -> Scored {
    let rows = Vec::from_iter(first_class.iter().map(|&first| [first, 1.0 - first]));
    Scored {
        classes: classes.map(String::from).into(),
        log_probabilities: LogProbabilities::from_scores(Array2::from(rows).ln()).unwrap(),
        labels: None,
        row_numbers: None,
        sets: None,
        skipped_rows: Vec::new(),
    }
}

fn with_labels(mut table: Scored, labels: &[&str]) -> Scored {
    let classes = ["", "x", "y", "z"];
    let index = |label| classes.iter().position(|class| class == label).unwrap() as u32;
    table.labels = Some(NamedLabels {
        column: "truth".into(),
        classes: classes.map(String::from).into(),
        labels: Labels::new(labels.iter().map(index).collect(), classes.len()).unwrap(),
    });
    table
}

#[test]
fn classes_and_shares_are_matched_by_name() {
    let tables = [table(["x", "y"], &[0.9]), table(["Y", "x"], &[0.4])];
    let fusion = Fusion::new(&tables).unwrap();
    let prior = [("y".into(), 0.25), ("x".into(), 0.75)];
    let rule = fusion.fit(Some(0.0), Some(&prior)).unwrap();
    // The odds are 9 * 1.5 / 3.
    let fused = fusion.apply(&rule).unwrap().probabilities();
    assert!((fused[[0, 0]] - 4.5 / 5.5).abs() < 1e-12);

    let no_rows = fusion.fit(None, Some(&prior));
    assert_eq!(no_rows, Err(FusionError::NoLabelledRows));
    let half_a_prior = fusion.fit(Some(0.0), Some(&prior[..1]));
    assert_eq!(half_a_prior, Err(FusionError::InvalidPrior));
}

#[test]
fn a_model_fused_with_itself_is_coupled_and_the_prior_is_counted() {
    let model = table(["x", "y"], &[0.8, 0.8, 0.8, 0.8, 0.8, 0.2, 0.2, 0.2, 0.2]);
    let labels = ["x", "x", "x", "y", "", "y", "y", "x", "x"];
    let tables = [model.clone(), with_labels(model, &labels)];
    let rule = Fusion::new(&tables).unwrap().fit(None, None).unwrap();
    assert_eq!(rule.prior, [5.0, 3.0]);
    assert!(rule.kappa < -0.5, "{rule:?}");
}

#[test]
fn tables_that_do_not_belong_together_are_refused() {
    let numbered = |numbers: [f64; 2]| Scored {
        row_numbers: Some(numbers.into()),
        ..table(["x", "y"], &[0.9, 0.1])
    };
    let first = with_labels(numbered([1.0, 2.0]), &["x", "y"]);
    let beside_first = |second| Fusion::new(&[first.clone(), second]).err();
    let misaligned = |difference| {
        Some(FusionError::Misaligned {
            table: 1,
            difference,
        })
    };
    assert_eq!(beside_first(numbered([0.0, 1.0])), None);
    assert_eq!(
        beside_first(numbered([2.0, 1.0])),
        misaligned(Misalignment::RowOrder { row: 1 })
    );
    assert_eq!(
        beside_first(table(["x", "y"], &[0.9])),
        misaligned(Misalignment::RowCount {
            expected: 2,
            found: 1
        })
    );
    assert_eq!(
        beside_first(table(["x", "z"], &[0.9, 0.1])),
        misaligned(Misalignment::Classes)
    );
    let relabelled = with_labels(first.clone(), &["", "x"]);
    assert_eq!(
        beside_first(relabelled).unwrap().to_string(),
        r#"row 2 is labelled "y" in table 1 but "x" in table 2"#
    );
    let unknown = FusionError::UnknownLabel {
        row: 1,
        label: "z".into(),
    };
    let tables = [with_labels(first, &["x", "z"])];
    assert_eq!(Fusion::new(&tables).err(), Some(unknown));
}

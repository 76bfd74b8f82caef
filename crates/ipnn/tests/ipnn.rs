//! IPNN on the corners of a square, whose two sides are further labels.

use ip_prob::{Classifier, Labels};
use ipnn::{Config, Degree, Schedule, Supervision, quietly};
use ndarray::{Array2, Axis};

const ROWS: usize = 256;

fn corners() -> Array2<f32> {
    Array2::from_shape_fn((ROWS, 2), |(row, side)| {
        (row >> side & 1) as f32 * 2.0 - 1.0 + 0.2 * ((row + 7 * side) as f32).sin()
    })
}

fn labels(classes: usize, of: impl Fn(usize) -> usize) -> Labels {
    Labels::new((0..ROWS).map(|row| of(row) as u32).collect(), classes).unwrap()
}

fn small(split: &[usize]) -> Config {
    let schedule = Schedule {
        epochs: Some(60),
        learning_rate: 0.01,
        ..Schedule::default()
    };
    Config {
        hidden: vec![16],
        split: split.into(),
        window: 4,
        schedule,
        ..Config::default()
    }
}

#[test]
fn a_label_on_each_variable_decides_what_it_means() {
    let degree = |side| Degree {
        labels: labels(2, |row| row >> side & 1).into(),
        dimensions: vec![side],
        // At 1, about one seed in five leaves two corners in one cell.
        weight: 5.0,
    };
    let supervision = Supervision {
        labels: labels(4, |row| row % 4).into(),
        degrees: vec![degree(0), degree(1)],
    };
    let inputs = corners();
    let model = small(&[2, 2])
        .fit(&corners(), supervision, &mut quietly)
        .unwrap();
    let main = model.log_probabilities(&inputs).unwrap();
    assert!((0..ROWS).all(|row| main.top_class(row) == row % 4));
    for side in 0..2 {
        let found = model.degree_log_probabilities(side, &inputs).unwrap();
        let clusters = model.clusters(side, &inputs).unwrap();
        let flipped = usize::from(clusters[[0, 0]] < 0.5);
        let by_class = model.class_clusters(side).unwrap();
        assert!((0..ROWS).all(|row| found.top_class(row) == row >> side & 1
            && clusters[[row, row >> side & 1 ^ flipped]] > 0.9));
        assert!((0..4).all(|class| by_class[[class, class >> side & 1 ^ flipped]] > 0.9));
    }
    assert!(
        model.clusters(2, &inputs).is_err() && model.degree_log_probabilities(2, &inputs).is_err()
    );
}

#[test]
fn the_independence_loss_stops_two_variables_from_saying_the_same() {
    let covariance = |independence| {
        let config = Config {
            independence,
            ..small(&[2, 2])
        };
        let model = config
            .fit(&corners(), labels(2, |row| row & 1), &mut quietly)
            .unwrap();
        let joint = model.table().counts().sum_axis(Axis(0)) / ROWS as f32;
        (joint[0] * joint[3] - joint[1] * joint[2]).abs()
    };
    assert!(
        covariance(0.0) > 0.2 && covariance(5.0) < 0.02,
        "{} {}",
        covariance(0.0),
        covariance(5.0)
    );
}

#[test]
fn the_table_counts_the_window_or_every_row() {
    for (recount, rows) in [(false, 128.0), (true, 256.0)] {
        let config = Config {
            recount,
            window: 2,
            ..small(&[3, 40])
        };
        let model = config
            .fit(&corners(), labels(4, |row| row % 4), &mut quietly)
            .unwrap();
        assert!(
            (model.table().counts().sum() - rows).abs() < 1e-2
                && model.table().class_rows().sum() == f64::from(rows)
        );
    }
}

#[test]
fn the_automatic_split_never_leaves_two_classes_in_one_cell() {
    let inputs = Array2::from_shape_fn((ROWS, 16), |(row, column)| f32::from(row % 16 == column));
    let labels = labels(16, |row| row % 16);
    for seed in 0..5 {
        let config = Config {
            schedule: Schedule {
                seed,
                ..Schedule::default()
            },
            ..Config::default()
        };
        let found = config
            .fit(&inputs, labels.clone(), &mut quietly)
            .unwrap()
            .log_probabilities(&inputs)
            .unwrap();
        assert!(
            (0..16).all(|row| found.view()[[row, row]].exp() > 0.9),
            "seed {seed}"
        );
    }
}

//! Boosting against values worked out on paper, and on shapes that it must learn.

use std::ops::ControlFlow;

use ip_prob::{Fold, Grouped, Inputs, Labels, Selection, Splitter};
use ip_trees::{Config, Error, MOST_CLASSES, Model};
use ndarray::{Array2, Axis, array};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

fn fit_on(config: &Config, inputs: &dyn Inputs, labels: &Labels, folds: &[Fold]) -> Model {
    let quietly = |_: &_| ControlFlow::Continue(());
    config.fit(inputs, labels, folds, quietly).unwrap()
}

fn fit(inputs: &dyn Inputs, labels: &Labels) -> Model {
    let folds = Splitter::default().folds(labels, 5, 5, 0);
    fit_on(&Config::default(), inputs, labels, &folds)
}

fn every_row(rows: usize) -> [Fold; 1] {
    [Fold {
        training: (0..rows).collect(),
        held_out: Vec::new(),
    }]
}

/// One split, which takes its whole Newton step.
fn stump() -> Config {
    Config {
        rounds: Some(1),
        depth: Some(1),
        learning_rate: 1.0,
        l2: 1.0,
        subsample: 1.0,
        seed: 0,
    }
}

fn uniform(rows: usize, columns: usize, seed: u64) -> Array2<f32> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    Array2::from_shape_simple_fn((rows, columns), || rng.random())
}

fn labelled(values: &Array2<f32>, classes: usize, class: impl Fn(&[f32]) -> u32) -> Labels {
    let rows = values.rows().into_iter();
    Labels::new(
        rows.map(|row| class(row.as_slice().unwrap())).collect(),
        classes,
    )
    .unwrap()
}

fn accuracy(model: &Model, inputs: &dyn Inputs, labels: &Labels) -> f64 {
    let scores = model.scores(inputs).unwrap();
    let pairs = scores.iter().zip(labels.indices());
    let right = pairs.filter(|&(&score, &class)| u32::from(score > 0.0) == class);
    right.count() as f64 / labels.rows() as f64
}

fn assert_close(found: &Array2<f32>, wanted: &Array2<f32>) {
    let is_close = (found - wanted).iter().all(|gap| gap.abs() < 1e-4);
    assert!(is_close, "{found} is not {wanted}");
}

/// Columns that all hold indices of `count` categories.
struct Categories {
    values: Array2<f32>,
    count: usize,
}

impl Categories {
    fn random(rows: usize, columns: usize, count: usize, seed: u64) -> Self {
        let values = uniform(rows, columns, seed).mapv(|value| (value * count as f32).floor());
        Self { values, count }
    }
}

impl Inputs for Categories {
    fn row_count(&self) -> usize {
        self.values.nrows()
    }

    fn width(&self) -> usize {
        self.values.ncols()
    }

    fn read_row(&self, row: usize, out: &mut [f32]) {
        self.values.read_row(row, out);
    }

    fn categories(&self, _column: usize) -> Option<usize> {
        Some(self.count)
    }
}

#[test]
fn a_step_on_two_classes_is_newtons() {
    let inputs = array![[1.0f32], [2.0], [3.0], [4.0], [5.0], [6.0]];
    let labels = Labels::new(vec![0, 0, 1, 0, 1, 1], 2).unwrap();
    let labels = labels
        .with_weights(vec![1.5, 1.0, 1.0, 0.5, 1.0, 1.0])
        .unwrap();
    let model = fit_on(&stump(), &inputs, &labels, &every_row(6));
    // Both classes weigh 3, so a row has a gradient of half its weight, and a curvature of a quarter.
    // The best split follows the second row.
    let left = -1.25 / (0.625 + 1.0);
    let right = 1.25 / (0.875 + 1.0);
    let found = model
        .scores(&array![[-9.0f32], [2.4], [2.6], [99.0]])
        .unwrap();
    assert_close(&found, &array![[left], [left], [right], [right]]);
}

#[test]
fn a_step_on_three_classes_moves_every_score() {
    let inputs = array![[0.0f32], [0.0], [1.0], [1.0], [1.0], [1.0]];
    let labels = Labels::new(vec![0, 0, 1, 1, 2, 2], 3).unwrap();
    let model = fit_on(&stump(), &inputs, &labels, &every_row(6));
    // Every probability is 1/3, so every curvature is 2/9.
    let left = array![4.0f32, -2.0, -2.0] / 3.0 / (4.0 / 9.0 + 1.0);
    let right = array![-4.0f32, 2.0, 2.0] / 3.0 / (8.0 / 9.0 + 1.0);
    let wanted = ndarray::stack![Axis(0), left, right] - 3f32.ln();
    assert_close(&model.scores(&array![[0.0f32], [1.0]]).unwrap(), &wanted);
}

#[test]
fn a_weight_counts_as_repeated_rows() {
    const ROWS: usize = 60;
    let inputs = Array2::from_shape_fn((ROWS, 1), |(row, _)| (row % 4) as f32);
    let labels = labelled(&uniform(ROWS, 1, 1), 3, |row| (row[0] * 3.0) as u32);
    let copies = |row: usize| 1 + row % 3;
    let repeats = Vec::from_iter((0..ROWS).flat_map(|row| vec![row; copies(row)]));
    let weights = Vec::from_iter((0..ROWS).map(|row| copies(row) as f32));
    let config = |l2| Config {
        rounds: Some(3),
        l2,
        ..stump()
    };

    // Weights are scaled to a mean of 1, which halves these, so the penalty is halved too.
    let weighted = labels.clone().with_weights(weights).unwrap();
    let by_weight = fit_on(&config(1.0), &inputs, &weighted, &every_row(ROWS));
    let repeated = inputs.select(Axis(0), &repeats);
    let by_copies = fit_on(
        &config(2.0),
        &repeated,
        &labels.select(&repeats),
        &every_row(2 * ROWS),
    );
    assert_close(
        &by_weight.scores(&inputs).unwrap(),
        &by_copies.scores(&inputs).unwrap(),
    );
}

#[test]
fn neither_the_threads_nor_the_batch_change_a_bit() {
    let inputs = Categories::random(700, 3, 12, 2);
    let labels = labelled(&inputs.values, 6, |row| (row[0] + row[1]) as u32 % 6);
    let with_threads = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        pool.unwrap().install(|| fit(&inputs, &labels))
    };
    let model = with_threads(1);
    assert!(model == with_threads(3));

    let rows = [699, 3, 256];
    let part = Selection {
        inputs: &inputs,
        rows: &rows,
    };
    let all = model.scores(&inputs).unwrap();
    assert_eq!(model.scores(&part).unwrap(), all.select(Axis(0), &rows));
}

#[test]
fn a_checkerboard_is_found_beside_noise() {
    let colour = |row: &[f32]| ((row[0] * 4.0) as u32 + (row[1] * 4.0) as u32) % 2;
    let training = uniform(5000, 10, 3);
    let model = fit(&training, &labelled(&training, 2, colour));
    let new = uniform(2000, 10, 4);
    assert!(accuracy(&model, &new, &labelled(&new, 2, colour)) > 0.97);
}

#[test]
fn a_pair_of_categories_is_found_where_neither_says_anything() {
    let cells = uniform(30, 30, 5);
    let class = |row: &[f32]| u32::from(cells[[row[0] as usize, row[2] as usize]] > 0.5);
    let training = Categories::random(8000, 4, 30, 6);
    let model = fit(&training, &labelled(&training.values, 2, class));
    let new = Categories::random(2000, 4, 30, 7);
    assert!(accuracy(&model, &new, &labelled(&new.values, 2, class)) > 0.97);

    let strange = Categories {
        values: array![[30.0, f32::NAN, 1e9, -1.0]],
        count: 30,
    };
    assert!(model.scores(&strange).unwrap()[[0, 0]].abs() < 1.0);
}

#[test]
fn a_gap_can_say_as_much_as_a_value() {
    let mut values = uniform(600, 2, 8);
    let labels = labelled(&values, 2, |row| u32::from(row[0] < 0.3));
    values
        .column_mut(0)
        .mapv_inplace(|value| if value < 0.3 { f32::NAN } else { value });
    assert_eq!(accuracy(&fit(&values, &labels), &values, &labels), 1.0);
}

#[test]
fn a_statistic_does_not_see_the_labels_of_its_own_group() {
    // Each group has a category and a random class of its own, and so teaches nothing of the others.
    const GROUPS: usize = 400;
    const SIZE: usize = 5;
    let groups = Vec::from_iter((0..GROUPS * SIZE).map(|row| (row / SIZE) as u32));
    let inputs = Categories {
        values: Array2::from_shape_fn((groups.len(), 1), |(row, _)| groups[row] as f32),
        count: GROUPS,
    };
    let luck = uniform(GROUPS, 1, 9);
    let labels = labelled(&inputs.values, 2, |row| {
        u32::from(luck[[row[0] as usize, 0]] > 0.5)
    });
    let grouped = Grouped {
        inputs: &inputs,
        groups: &groups,
    };
    let splits_on_a_statistic = |inputs: &dyn Inputs| {
        let model = fit_on(&stump(), inputs, &labels, &every_row(groups.len()));
        model.forests()[0].splits[0].feature as usize >= model.binning().features.len()
    };
    assert!(splits_on_a_statistic(&inputs));
    assert!(!splits_on_a_statistic(&grouped));
}

#[test]
fn what_cannot_be_fitted_is_refused() {
    let inputs = uniform(50, 1, 10);
    let refusal = |classes, folds: &[Fold], flow| {
        let labels = Labels::new(vec![0; 50], classes).unwrap();
        Config::default()
            .fit(&inputs, &labels, folds, |_| flow)
            .unwrap_err()
    };
    let go_on = ControlFlow::Continue(());
    assert_eq!(refusal(2, &[], go_on), Error::Empty);
    let too_many = refusal(MOST_CLASSES + 1, &every_row(50), go_on);
    assert!(matches!(too_many, Error::TooManyClasses { .. }));
    let cancelled = refusal(2, &every_row(50), ControlFlow::Break(()));
    assert!(matches!(cancelled, Error::Cancelled { .. }));
}

#[test]
fn parts_that_do_not_fit_are_refused() {
    let inputs = array![[0.0f32], [1.0]];
    let labels = Labels::new(vec![0, 1], 2).unwrap();
    let model = fit_on(&stump(), &inputs, &labels, &every_row(2));
    let rebuilt = |classes, forests| Model::new(classes, model.binning().clone(), forests);
    let mut forests = model.forests().to_vec();
    assert_eq!(rebuilt(2, forests.clone()).as_ref(), Ok(&model));
    assert!(rebuilt(3, forests.clone()).is_err());
    forests[0].splits[0].feature = 9;
    assert!(rebuilt(2, forests).is_err());
}

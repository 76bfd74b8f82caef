//! The joint space against its formulas, written out cell by cell in double precision.

use ip_core::joint::{JointTable, JointWindow, SplitShape};
use ip_prob::Labels;
use ndarray::{Array1, Array2, Axis, s};
use rand::{RngExt, SeedableRng};

const CLASSES: usize = 4;
const SPLITS: [&[usize]; 6] = [
    &[2],
    &[2, 2, 5],
    &[70],
    &[3, 5, 17],
    &[2; 10],
    &[11, 3, 8, 8],
];

fn problem(sizes: &[usize], rows: usize, reach: f64) -> (Array2<f64>, Labels) {
    let mut rng = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(sizes.len() as u64);
    let scores = Array2::from_shape_simple_fn((rows, sizes.iter().sum()), || {
        f64::from(rng.random_range(-reach..reach) as f32)
    });
    (
        scores,
        Labels::new(
            (0..rows)
                .map(|_| rng.random_range(0..CLASSES as u32))
                .collect(),
            CLASSES,
        )
        .unwrap(),
    )
}

/// Each variable's probabilities, one row a row.
fn variables(sizes: &[usize], scores: &Array2<f64>) -> Vec<Array2<f64>> {
    let softmax = |(variable, size): (usize, &usize)| {
        let first: usize = sizes[..variable].iter().sum();
        let weights = scores.slice(s![.., first..first + size]).exp();
        &weights / &weights.sum_axis(Axis(1)).insert_axis(Axis(1))
    };
    sizes.iter().enumerate().map(softmax).collect()
}

fn outer(variables: &[Array2<f64>]) -> Array2<f64> {
    variables
        .iter()
        .fold(Array2::ones((variables[0].nrows(), 1)), |joint, next| {
            let size = next.ncols();
            Array2::from_shape_fn((joint.nrows(), joint.ncols() * size), |(row, cell)| {
                joint[[row, cell / size]] * next[[row, cell % size]]
            })
        })
}

fn counts(joint: &Array2<f64>, labels: &Labels) -> Array2<f64> {
    let mut counts = Array2::zeros((CLASSES, joint.ncols()));
    for (row, &class) in labels.indices().iter().enumerate() {
        let weight = labels.weight(row).into();
        counts
            .row_mut(class as usize)
            .scaled_add(weight, &joint.row(row));
    }
    counts
}

/// The loss of the last `batch` rows.
fn loss(
    sizes: &[usize],
    scores: &Array2<f64>,
    labels: &Labels,
    batch: usize,
    epsilon: f64,
    independence: f64,
) -> f64 {
    let variables = variables(sizes, scores);
    let joint = outer(&variables);
    let rows = scores.nrows();
    let counts = counts(&joint, labels);
    let ratios = counts.mapv(|count| count.max(epsilon))
        / counts.sum_axis(Axis(0)).mapv(|total| total.max(epsilon));
    let own = |row: usize| {
        (&joint.row(row) * &ratios.row(labels.indices()[row] as usize))
            .sum()
            .ln()
            * f64::from(labels.weight(row))
    };
    let share = |(row, _)| f64::from(labels.weight(row)) / labels.total_weight();
    let shares = Array2::from_shape_fn((rows, 1), share);
    let mean = |rows: &Array2<f64>| (rows * &shares).sum_axis(Axis(0)).insert_axis(Axis(0));
    let window = mean(&joint);
    let apart = outer(&Vec::from_iter(variables.iter().map(mean)));
    independence * (&window * (&window / &apart).ln()).sum()
        - (rows - batch..rows).map(own).sum::<f64>() / batch as f64
}

#[test]
fn the_loss_and_its_gradient_match_the_formulas() {
    for sizes in SPLITS {
        // The widest scores leave most branches empty.
        for (reach, epsilon, independence, is_weighted) in [
            (1.0, 1e-6, 0.0, false),
            (2.0, 0.05, 0.7, false),
            (2.0, 0.05, 0.7, true),
            (16.0, 1e-6, 0.0, false),
            (16.0, 1e-6, 0.3, false),
        ] {
            let (all, mut all_labels) = problem(sizes, 20, reach);
            if is_weighted {
                all_labels = all_labels
                    .with_weights([0.25, 2.5, 1.0, 0.5].repeat(5))
                    .unwrap();
            }
            let mut window = JointWindow::new(
                SplitShape::new(sizes).unwrap(),
                CLASSES,
                3,
                epsilon as f32,
                independence as f32,
            )
            .unwrap();
            let step = |first: usize| {
                let rows = Vec::from_iter(first..first + 5);
                window.step(
                    all.select(Axis(0), &rows).mapv(|score| score as f32).view(),
                    all_labels.select(&rows),
                )
            };
            let found = Vec::from_iter((0..20).step_by(5).map(step))
                .remove(3)
                .unwrap();
            // The first batch is forgotten.
            let scores = all.slice(s![5.., ..]).to_owned();
            let labels = all_labels.select(&Vec::from_iter(5..20));
            let exact =
                |scores: &Array2<f64>| loss(sizes, scores, &labels, 5, epsilon, independence);
            assert!(
                (f64::from(found.value) - exact(&scores)).abs() < 1e-4,
                "{sizes:?} {reach}"
            );
            for ((row, column), &slope) in found.gradient.indexed_iter().step_by(7) {
                let moved = |by: f64| {
                    let mut scores = scores.clone();
                    scores[[10 + row, column]] += by;
                    exact(&scores)
                };
                let expected = (moved(1e-6) - moved(-1e-6)) / 2e-6;
                assert!(
                    (f64::from(slope) - expected).abs() < 2e-5,
                    "{sizes:?} {reach}: {slope} is not {expected}"
                );
            }
        }
    }
}

#[test]
fn counts_and_predictions_match_the_formulas() {
    for sizes in SPLITS {
        for (reach, smoothing) in [(1.0, 0.5), (16.0, 1e-4)] {
            let (scores, labels) = problem(sizes, 530, reach);
            let single = scores.mapv(|score| score as f32);
            let joint = outer(&variables(sizes, &scores));
            let mut table = JointTable::new(SplitShape::new(sizes).unwrap(), CLASSES).unwrap();
            table.add(single.view(), &labels).unwrap();
            let counts = counts(&joint, &labels);
            assert!(
                (table.counts().mapv(f64::from) - &counts)
                    .iter()
                    .all(|error| error.abs() < 1e-4)
            );
            let opened = JointTable::from_counts(
                table.split().clone(),
                table.counts().view(),
                table.class_rows().clone(),
            );
            assert!(opened.unwrap() == table);

            let totals = counts.sum_axis(Axis(0));
            let prior = counts.sum_axis(Axis(1)).insert_axis(Axis(1)) / 530.0;
            let cells = (&counts + &prior * smoothing) / (&totals + smoothing);
            let found = table
                .predict(single.slice(s![..9, ..]), smoothing as f32)
                .unwrap();
            for ((row, class), probability) in
                found.log_probabilities.probabilities().indexed_iter()
            {
                assert!(
                    (probability - (&joint.row(row) * &cells.row(class)).sum()).abs() < 1e-5,
                    "{sizes:?}"
                );
                assert!(
                    (found.novelty[row] + ((&joint.row(row) * &totals).sum() / 530.0).ln()).abs()
                        < 1e-4
                );
            }
        }
    }
}

#[test]
fn an_empty_cell_gives_the_prior() {
    let mut table = JointTable::new(SplitShape::new(&[2]).unwrap(), 2).unwrap();
    let scores = Array2::from_shape_fn((4, 2), |(_, value)| -1e30 * value as f32);
    table
        .add(scores.view(), &Labels::new(vec![0, 1, 1, 1], 2).unwrap())
        .unwrap();
    let found = table.predict((-scores).view(), 1e-6).unwrap();
    assert!(
        (&found.log_probabilities.probabilities() - Array1::from(vec![0.25, 0.75]))
            .iter()
            .all(|error| error.abs() < 1e-9)
    );
    assert!(found.novelty[0].is_finite() && found.novelty[0] > 40.0);
}

#[test]
fn a_space_past_the_limit_is_refused_with_its_size() {
    assert!(
        SplitShape::new(&[2; 25])
            .unwrap_err()
            .to_string()
            .ends_with("16777216 cells, but is one of 33554432")
    );
    assert!(
        SplitShape::new(&[usize::MAX; 3])
            .unwrap_err()
            .to_string()
            .ends_with("one of 6.3e57")
    );
    let error = JointTable::new(SplitShape::new(&[2; 24]).unwrap(), 10).unwrap_err();
    assert!(
        error
            .to_string()
            .ends_with("for 10 classes, but is one of 16777216")
    );
    assert!(SplitShape::new(&[]).is_err() && SplitShape::new(&[2, 1]).is_err());
}

use ip_prob::simd::LaneMatrix;
use ip_prob::{Inputs, Labels};
use ndarray::{Array2, ArrayView2, array};
use rand::{RngExt, SeedableRng};

use super::blocks::{multiply, multiply_transposed};
use super::embedding::Embedding;
use super::screening::choose_columns;
use super::{ColumnCoder, Lookups, TableCoder, TableDraft, TableSettings};
use crate::encoder::{Encoder, gather};
use crate::schedule::{Rng, Schedule};

fn random(rows: usize, columns: usize, seed: u64) -> Array2<f32> {
    let mut rng = Rng::seed_from_u64(seed);
    Array2::from_shape_simple_fn((rows, columns), || rng.random_range(-1.0..1.0))
}

fn assert_close(found: ArrayView2<f32>, expected: ArrayView2<f32>, tolerance: f32) {
    assert_eq!(found.dim(), expected.dim());
    for (found, expected) in found.iter().zip(expected) {
        assert!(
            (found - expected).abs() <= tolerance,
            "{found} is not {expected}"
        );
    }
}

fn codes_of(coder: &TableCoder, rows: &Array2<f32>) -> Array2<f32> {
    gather(&coder.codes(rows), &Vec::from_iter(0..rows.nrows())).unwrap()
}

#[test]
fn products_of_blocks_agree_with_plain_products() {
    for (rows, depth, columns) in [(4, 1, 1), (8, 5, 17), (12, 33, 40)] {
        let left = random(rows, depth, 1);
        let right = random(depth, columns, 2);
        let mut out = LaneMatrix::zeros(rows, columns);
        multiply(
            &LaneMatrix::new(left.view()),
            &LaneMatrix::new(right.view()),
            &mut out,
        );
        assert_close(out.view(), left.dot(&right).view(), 1e-5);

        let right = random(rows, columns, 3);
        let mut out = LaneMatrix::zeros(depth, columns);
        multiply_transposed(
            &LaneMatrix::new(left.view()),
            &LaneMatrix::new(right.view()),
            &mut out,
        );
        assert_close(out.view(), left.t().dot(&right).view(), 1e-5);
    }
}

#[test]
fn a_code_is_a_place_between_knots_or_a_slot() {
    let coder = TableCoder::new(vec![
        ColumnCoder::Knots(vec![-1.0, 0.0, 4.0]),
        ColumnCoder::Slots(vec![1, 0, 2]),
    ]);
    let cells = array![
        [-9.0, 0.0],
        [-0.5, 1.0],
        [3.0, 2.0],
        [f32::MAX, 7.0],
        [f32::NAN, f32::NAN]
    ];
    let expected = array![[0.0, 1.0], [0.5, 0.0], [1.75, 2.0], [2.0, 0.0], [3.0, 3.0]];
    assert_eq!(codes_of(&coder, &cells), expected);
}

#[test]
fn a_value_in_most_rows_leaves_knots_for_the_others() {
    let cells = Array2::from_shape_fn((2000, 1), |(row, _)| row.saturating_sub(1900) as f32);
    let coder = TableCoder::fit(&cells, 32);
    let ColumnCoder::Knots(knots) = &coder.columns()[0] else {
        panic!("numbers have knots");
    };
    assert!((16..=33).contains(&knots.len()), "{knots:?}");
    assert_eq!((knots[0], knots[knots.len() - 1]), (0.0, 99.0));
}

#[test]
fn a_look_up_is_the_product_of_the_table_and_one_hot_rows() {
    let codes = array![[0.0, 2.0], [1.25, 0.0], [3.0, 1.0]];
    let of_first = array![
        [1.0, 0.0, 0.0, 0.0],
        [0.0, 0.75, 0.25, 0.0],
        [0.0, 0.0, 0.0, 1.0]
    ];
    let of_second = array![[0.0, 0.0, 1.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]];
    for width in [1, 2, 4] {
        let table = random(7, width, 4);
        let lookups = Lookups::from_parts(array![[0, 4], [1, 3]].view(), table.clone()).unwrap();
        let mut out = LaneMatrix::zeros(3, 2 * width);
        lookups.embed(codes.view(), &mut out);
        let (first, second) = table.view().split_at(ndarray::Axis(0), 4);
        let expected = ndarray::concatenate![
            ndarray::Axis(1),
            of_first.dot(&first),
            of_second.dot(&second)
        ];
        assert_close(out.view(), expected.view(), 1e-6);
    }
}

#[test]
fn the_gradient_of_the_embeddings_matches_finite_differences() {
    let coder = TableCoder::new(vec![
        ColumnCoder::Knots(vec![-2.0, -0.5, 0.1, 1.0, 5.0]),
        ColumnCoder::Slots(vec![1, 0, 2]),
    ]);
    let codes = array![[0.0, 1.0], [0.6, 0.0], [2.3, 2.0], [3.9, 3.0], [5.0, 1.0]];
    let rng = &mut Rng::seed_from_u64(5);
    let mut embedding = Embedding::new(&coder, &[0, 1], TableSettings::default(), rng);
    embedding.change(|learnt| {
        for value in learnt.rows.iter_mut().chain(&mut learnt.gates) {
            *value = rng.random_range(-1.0..1.0);
        }
    });
    let weights = random(codes.nrows(), embedding.lookups.output_width(), 6);
    let loss = |embedding: &Embedding| {
        let mut out = LaneMatrix::zeros(weights.nrows(), weights.ncols());
        embedding.lookups.embed(codes.view(), &mut out);
        (&out.view() * &weights).sum()
    };

    embedding.find_gradient(codes.view(), &LaneMatrix::new(weights.view()));
    let gradient = embedding.gradient.clone();
    let rows = gradient.rows.len() - 4;
    for (place, found) in gradient.rows[..rows]
        .iter()
        .chain(&gradient.gates)
        .enumerate()
    {
        // The loss is linear in each value, so a whole step is exact.
        let mut moved = embedding.clone();
        moved.change(|learnt| {
            *learnt
                .rows
                .iter_mut()
                .chain(&mut learnt.gates)
                .nth(place)
                .unwrap() += 1.0
        });
        let expected = loss(&moved) - loss(&embedding);
        assert!(
            (found - expected).abs() < 1e-4,
            "at {place}, {found} is not {expected}"
        );
    }
}

/// With a squared loss, any wrong gradient of a layer would keep it from getting near the targets.
#[test]
fn training_fits_a_step_in_one_column_times_the_sign_of_another() {
    let cells = random(256, 3, 7);
    let is_high = |row: usize| (cells[[row, 0]] > 0.3) == (cells[[row, 1]] > 0.0);
    let targets = Vec::from_iter((0..256).map(|row| u32::from(is_high(row))));
    let labels = Labels::new(targets.clone(), 2).unwrap();
    let coder = TableCoder::fit(&cells, 32);
    let codes = codes_of(&coder, &cells);
    let settings = TableSettings {
        dropout: 0.0,
        ..TableSettings::default()
    };
    let mut draft = TableDraft::new(
        &coder,
        &codes,
        &labels,
        &[24, 24],
        1,
        settings,
        &Schedule::default(),
    )
    .unwrap();

    let errors = |encoded: Array2<f32>| {
        Array2::from_shape_fn(encoded.dim(), |(row, column)| match column {
            0 => encoded[[row, 0]] - targets[row] as f32,
            _ => 0.0,
        })
    };
    let mut learner = draft.learner();
    for _ in 0..300 {
        let encoded = learner.forward(&codes, &Vec::from_iter(0..256)).unwrap();
        learner.update(errors(encoded) / 256.0, 0.01).unwrap();
    }
    drop(learner);
    let mean_square = errors(draft.encode(codes.view()).unwrap()).pow2().sum() / 256.0;
    assert!(mean_square < 0.01, "{mean_square}");
}

#[test]
fn of_too_many_columns_those_that_tell_the_classes_apart_are_kept() {
    let mut cells = random(100, 2000, 8);
    let labels = Labels::new((0..100).map(|row| row % 2).collect(), 2).unwrap();
    let telling = [3, 777, 1999];
    for column in telling {
        for row in (0..100).step_by(2) {
            cells[[row, column]] += 1.0;
        }
    }
    let coder = TableCoder::fit(&cells, 16);
    let chosen = choose_columns(&coder, &coder.codes(&cells), &labels);
    assert!(chosen.len() < cells.width() / 10);
    assert!(telling.iter().all(|column| chosen.contains(column)));
}

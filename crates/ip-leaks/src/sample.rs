//! A few rows in memory, which stand for all.

use ip_prob::Inputs;
use ndarray::Array2;
use rand::SeedableRng;
use rand::seq::{IndexedRandom, SliceRandom};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::hashing::HashSet;

/// Enough rows to describe a column.
pub(crate) const USUAL_ROWS: usize = 2000;

/// A sample of wide rows has fewer of them, down to [`LEAST_ROWS`], to stay within this many values.
const MOST_VALUES: usize = 1_000_000;
const LEAST_ROWS: usize = 100;

pub(crate) struct Sample {
    /// In random order.
    pub rows: Vec<usize>,
    pub values: Array2<f64>,
    pub is_categorical: Vec<bool>,
}

/// The search has no seed of its own, so the same rows always give the same groups.
pub(crate) fn generator() -> Xoshiro256PlusPlus {
    Xoshiro256PlusPlus::seed_from_u64(0)
}

/// The same bits for equal values, and for every NaN.
#[inline]
pub(crate) fn bits(value: f64) -> u64 {
    // Adding 0 turns -0 into 0.
    if value.is_nan() {
        f64::NAN.to_bits()
    } else {
        (value + 0.0).to_bits()
    }
}

/// How many of `wanted` rows of this width a sample has room for.
pub(crate) fn room_for(wanted: usize, width: usize) -> usize {
    wanted.min(LEAST_ROWS.max(MOST_VALUES / width.max(1)))
}

pub(crate) fn read_rows(inputs: &dyn Inputs, rows: &[usize]) -> Array2<f64> {
    let mut values = Array2::zeros((rows.len(), inputs.width()));
    for (mut line, &row) in values.outer_iter_mut().zip(rows) {
        inputs.read_row_f64(row, line.as_slice_mut().expect("standard layout"));
    }
    values
}

pub(crate) fn categorical_columns(inputs: &dyn Inputs) -> Vec<bool> {
    (0..inputs.width())
        .map(|column| inputs.categories(column).is_some())
        .collect()
}

pub(crate) fn count_distinct<'a>(values: impl IntoIterator<Item = &'a f64>) -> usize {
    HashSet::from_iter(
        values
            .into_iter()
            .filter(|value| !value.is_nan())
            .map(|&value| bits(value)),
    )
    .len()
}

impl Sample {
    /// Up to `wanted` of the given rows.
    pub fn of(inputs: &dyn Inputs, rows: &[usize], wanted: usize) -> Self {
        let count = room_for(wanted, inputs.width());
        let rows = Vec::from_iter(rows.sample(&mut generator(), count).copied());
        Self {
            values: read_rows(inputs, &rows),
            rows,
            is_categorical: categorical_columns(inputs),
        }
    }

    /// Rows as they would be if the columns had nothing to do with each other.
    pub fn with_shuffled_columns(&self) -> Array2<f64> {
        let mut rng = generator();
        let mut shuffled = self.values.clone();
        for mut column in shuffled.columns_mut() {
            let mut values = column.to_vec();
            values.shuffle(&mut rng);
            column.assign(&ndarray::aview1(&values));
        }
        shuffled
    }
}

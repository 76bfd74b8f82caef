//! The made-up rows that a table's reasons are measured from.
//!
//! They resemble the training rows, but none is a copy of one. Each takes its cells from several
//! similar rows, and each column's values are then replaced, rank by rank, with evenly spaced
//! quantiles. So a few rows have every column's distribution, and most of their correlations.

use ip_nn::{Schedule, Stream};
use ip_prob::{Inputs, Labels};
use ndarray::{Array2, ArrayView1, ArrayView2, Axis, Zip};
use rand::RngExt;
use rand::seq::SliceRandom;

use crate::tensors::{RestoreError, Tensors};

const TENSOR: &str = "background";

/// A background has this many rows. A wide table's has fewer, within this many values.
const ROWS: usize = 128;
const LEAST_ROWS: usize = 16;
const MOST_VALUES: usize = 40_000;

/// It is made from this many training rows for each of its own.
const SAMPLED_A_ROW: usize = 16;

/// A row takes its cells from this many similar rows.
const DONORS: usize = 8;

/// Two different categories are as far apart as numbers that differ by this share of all ranks.
const CATEGORY_DISTANCE: f64 = 0.5;

/// Rows in the form of [`Batch::columns`](crate::Batch::columns).
#[derive(Debug, Clone)]
pub(crate) struct Background(pub Array2<f64>);

impl Background {
    /// `labels` give the class and the weight of each row, and there must be some.
    pub fn of(inputs: &dyn Inputs, labels: &Labels) -> Self {
        let count = (MOST_VALUES / inputs.width().max(1)).clamp(LEAST_ROWS, ROWS);
        let sampled = weighted_sample(labels, count * SAMPLED_A_ROW);
        let sample = read_rows(inputs, &sampled);
        let ranks = ranks(sample.view());
        let is_category =
            Vec::from_iter((0..inputs.width()).map(|column| inputs.categories(column).is_some()));

        // A small table's rows are sampled several times, but each is one donor.
        let mut candidates = Vec::from_iter(0..sampled.len());
        candidates.dedup_by_key(|place| sampled[*place]);

        let mut rng = Schedule::default().rng(Stream::Keep);
        let mut rows = Array2::zeros((count, inputs.width()));
        for (index, mut row) in rows.outer_iter_mut().enumerate() {
            let centre = ranks.row(index * SAMPLED_A_ROW + SAMPLED_A_ROW / 2);
            let distance_of = |&place: &usize| distance(centre, ranks.row(place), &is_category);
            let mut donors = candidates.clone();
            donors.sort_by_cached_key(|place| distance_of(place).to_bits());
            donors.truncate(DONORS);
            for (column, cell) in row.iter_mut().enumerate() {
                *cell = sample[[donors[rng.random_range(0..donors.len())], column]];
            }
        }
        Self(with_quantiles_of(rows, sample.view()))
    }

    /// One row with no values, for a model that stores no background.
    pub fn empty_row(width: usize) -> Self {
        Self(Array2::from_elem((1, width), f64::NAN))
    }

    /// So many of its rows, evenly spaced.
    pub fn sample(&self, count: usize) -> Array2<f64> {
        let places = (0..count).map(|index| middle_of_part(index, count, self.0.nrows()));
        self.0.select(Axis(0), &Vec::from_iter(places))
    }

    /// So many rows that between them have each column's distribution.
    pub fn representatives(&self, count: usize) -> Array2<f64> {
        with_quantiles_of(self.sample(count), self.0.view())
    }

    pub fn store(&self, tensors: &mut Tensors) {
        tensors.put(TENSOR, self.0.view());
    }

    /// Models before format 6 have none.
    pub fn restore(tensors: &Tensors, width: usize) -> Result<Option<Self>, RestoreError> {
        if !tensors.has(TENSOR) {
            return Ok(None);
        }
        let rows: Array2<f64> = tensors.get(TENSOR)?;
        if rows.nrows() == 0 || rows.ncols() != width {
            return Err("`background` is misshapen".into());
        }
        Ok(Some(Self(rows)))
    }
}

/// The middle place in one of `parts` equal parts of `length` places.
fn middle_of_part(part: usize, parts: usize, length: usize) -> usize {
    (2 * part + 1) * length / (2 * parts)
}

/// Rows at even steps of weight, class by class. A heavy row may come several times running.
fn weighted_sample(labels: &Labels, count: usize) -> Vec<usize> {
    let step = labels.total_weight() / count as f64;
    let mut sample = Vec::with_capacity(count);
    let mut passed = 0.0;
    for row in labels.rows_by_class().into_iter().flatten() {
        passed += f64::from(labels.weight(row));
        while (sample.len() as f64 + 0.5) * step < passed {
            sample.push(row);
        }
    }
    sample
}

pub(crate) fn read_rows(inputs: &dyn Inputs, rows: &[usize]) -> Array2<f64> {
    let mut values = Array2::zeros((rows.len(), inputs.width()));
    for (mut out, &row) in values.outer_iter_mut().zip(rows) {
        inputs.read_row_f64(row, out.as_slice_mut().expect("standard layout"));
    }
    // One NaN, so that gaps compare equal as bits and sort last.
    values.mapv_into(|value| if value.is_nan() { f64::NAN } else { value })
}

fn sorted(values: ArrayView1<f64>) -> Vec<f64> {
    let mut values = values.to_vec();
    values.sort_unstable_by(f64::total_cmp);
    values
}

/// For each cell, the share of its column that is smaller.
fn ranks(values: ArrayView2<f64>) -> Array2<f64> {
    let mut ranks = values.to_owned();
    for mut column in ranks.columns_mut() {
        let sorted = sorted(column.view());
        column.mapv_inplace(|value| {
            let smaller = sorted.partition_point(|other| other.total_cmp(&value).is_lt());
            smaller as f64 / sorted.len() as f64
        });
    }
    ranks
}

fn distance(first: ArrayView1<f64>, second: ArrayView1<f64>, is_category: &[bool]) -> f64 {
    let pairs = Zip::from(first).and(second).and(is_category);
    pairs.fold(0.0, |total, first, second, &is_category| {
        if is_category && first != second {
            total + CATEGORY_DISTANCE
        } else {
            total + (first - second).abs()
        }
    })
}

/// Replaces each column's values with evenly spaced quantiles of that column in `source`, keeping
/// their order.
fn with_quantiles_of(mut rows: Array2<f64>, source: ArrayView2<f64>) -> Array2<f64> {
    let mut rng = Schedule::default().rng(Stream::Order);
    let mut order = Vec::from_iter(0..rows.nrows());
    for (mut column, source) in rows.columns_mut().into_iter().zip(source.columns()) {
        let source = sorted(source);
        // Ties are broken at random, or the same rows would be lowest in every column.
        order.shuffle(&mut rng);
        order.sort_by(|&first, &second| column[first].total_cmp(&column[second]));
        for (rank, &row) in order.iter().enumerate() {
            column[row] = source[middle_of_part(rank, order.len(), source.len())];
        }
    }
    rows
}

//! The features that need no labels, and so serve every fold. Each takes one byte a row.

use std::cmp::Reverse;

use ip_prob::Inputs;
use ndarray::{Array2, ArrayView1, aview1};
use rayon::prelude::*;

use crate::cuts::{Cuts, MOST_EDGES};
use crate::differences::Difference;
use crate::error::Error;

/// Bins are placed on at most this many rows, and this many values.
const SAMPLE_ROWS: usize = 50_000;
const SAMPLE_VALUES: usize = 10_000_000;

/// This many of a column's categories can be split off by name, if each has this many rows.
pub(crate) const NAMED_CATEGORIES: usize = 31;
const LEAST_CATEGORY_ROWS: usize = 3;

/// Rows are read and binned this many at a time.
pub(crate) const BLOCK_ROWS: usize = 256;

/// How one byte is made from a row.
#[derive(Debug, Clone, PartialEq)]
pub enum Feature {
    /// The number in the column at the feature's own place.
    Number(Cuts),
    /// The category in that column. It lists the bin of each category, then of an unseen one, then
    /// of a gap. Frequent ones have a bin to themselves, and the others share bin 0.
    Category(Vec<u8>),
    /// A difference of two numeric columns.
    Difference(Difference, Cuts),
}

/// One feature for each column, and then any differences.
#[derive(Debug, Clone, PartialEq)]
pub struct Binning {
    /// The features.
    pub features: Vec<Feature>,
}

/// Some rows after binning.
pub(crate) struct Binned {
    /// For each feature, the bin of each row.
    pub bins: Vec<Vec<u8>>,
    /// For each feature of categories, each row's place in its list. The others are empty.
    pub categories: Vec<Vec<u32>>,
}

impl Feature {
    fn of_categories(values: ArrayView1<f32>, count: usize) -> Self {
        let mut rows = vec![0; count + 2];
        for &value in values {
            rows[category(value, count + 2) as usize] += 1;
        }
        let frequent = (0..rows.len()).filter(|&code| rows[code] >= LEAST_CATEGORY_ROWS);
        let mut frequent = Vec::from_iter(frequent);
        frequent.sort_by_key(|&code| Reverse(rows[code]));
        let mut bins = vec![0; rows.len()];
        for (code, bin) in frequent.into_iter().zip(1..=NAMED_CATEGORIES as u8) {
            bins[code] = bin;
        }
        Self::Category(bins)
    }

    /// The number of values that [`Binned::code`] can give.
    pub(crate) fn codes(&self) -> usize {
        match self {
            Self::Category(bins) => bins.len(),
            Self::Number(cuts) | Self::Difference(_, cuts) => cuts.bins(),
        }
    }
}

/// A category's place among `codes`, of which the last two are for unseen ones and for gaps.
fn category(value: f32, codes: usize) -> u32 {
    let unseen = codes as u32 - 2;
    if value.is_nan() {
        unseen + 1
    } else if value < 0.0 {
        unseen
    } else {
        unseen.min(value as u32)
    }
}

/// The values of some rows, with one row of the result for each column.
fn read_columns(inputs: &dyn Inputs, rows: &[usize]) -> Array2<f32> {
    let mut columns = Array2::zeros((inputs.width(), rows.len()));
    let mut values = vec![0.0; inputs.width()];
    for (place, &row) in rows.iter().enumerate() {
        inputs.read_row(row, &mut values);
        columns.column_mut(place).assign(&aview1(&values));
    }
    columns
}

fn differences<'a>(
    difference: &'a Difference,
    columns: &'a Array2<f32>,
) -> impl Iterator<Item = f32> + 'a {
    let first = columns.row(difference.column).into_iter();
    let pairs = first.zip(columns.row(difference.other));
    pairs.map(|(&first, &other)| difference.of(first, other))
}

impl Binning {
    pub(crate) fn fit(inputs: &dyn Inputs, rows: &[usize]) -> Self {
        let width = inputs.width();
        let wanted = (SAMPLE_VALUES / width).clamp(1, SAMPLE_ROWS);
        let step = rows.len().div_ceil(wanted);
        let sample = read_columns(inputs, &Vec::from_iter(rows.iter().copied().step_by(step)));
        let of_column = |column| match inputs.categories(column) {
            Some(count) => Feature::of_categories(sample.row(column), count),
            None => Feature::Number(Cuts::of(sample.row(column).to_vec())),
        };
        let mut features: Vec<_> = (0..width).into_par_iter().map(of_column).collect();

        let is_measured = |column: &usize| matches!(&features[*column], Feature::Number(cuts) if cuts.edges.len() > 1);
        let numeric = Vec::from_iter((0..width).filter(is_measured));
        for difference in Difference::find(sample.view(), &numeric) {
            let cuts = Cuts::of(differences(&difference, &sample).collect());
            features.push(Feature::Difference(difference, cuts));
        }
        Self { features }
    }

    /// The number of columns that it reads.
    pub fn width(&self) -> usize {
        let is_column = |feature: &&Feature| !matches!(feature, Feature::Difference(..));
        self.features.iter().take_while(is_column).count()
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        let width = self.width();
        let is_sound = |(place, feature): (usize, &Feature)| match feature {
            Feature::Category(bins) => place < width && bins.len() >= 2,
            Feature::Number(cuts) => place < width && cuts.edges.len() <= MOST_EDGES,
            Feature::Difference(difference, cuts) => {
                difference.column.max(difference.other) < width && cuts.edges.len() <= MOST_EDGES
            }
        };
        Error::check_shape(self.features.iter().enumerate().all(is_sound), "features")
    }

    /// Bins a few rows on this thread.
    pub(crate) fn bin_block(&self, inputs: &dyn Inputs, rows: &[usize]) -> Binned {
        let columns = read_columns(inputs, rows);
        let mut binned = Binned::empty(self.features.len());
        for (place, feature) in self.features.iter().enumerate() {
            let bins = &mut binned.bins[place];
            match feature {
                Feature::Number(cuts) => {
                    bins.extend(columns.row(place).iter().map(|&value| cuts.bin(value)));
                }
                Feature::Difference(difference, cuts) => {
                    bins.extend(differences(difference, &columns).map(|value| cuts.bin(value)));
                }
                Feature::Category(named) => {
                    let values = columns.row(place).into_iter();
                    let codes = &mut binned.categories[place];
                    codes.extend(values.map(|&value| category(value, named.len())));
                    bins.extend(codes.iter().map(|&code| named[code as usize]));
                }
            }
        }
        binned
    }

    /// Bins any number of rows, without holding all their values at once.
    pub(crate) fn bin(&self, inputs: &dyn Inputs, rows: &[usize]) -> Binned {
        const BLOCKS_AT_ONCE: usize = 64;
        let mut all = Binned::empty(self.features.len());
        for part in rows.chunks(BLOCK_ROWS * BLOCKS_AT_ONCE) {
            let blocks = part.par_chunks(BLOCK_ROWS);
            let blocks: Vec<_> = blocks.map(|rows| self.bin_block(inputs, rows)).collect();
            for block in blocks {
                for place in 0..self.features.len() {
                    all.bins[place].extend(&block.bins[place]);
                    all.categories[place].extend(&block.categories[place]);
                }
            }
        }
        all
    }
}

impl Binned {
    fn empty(features: usize) -> Self {
        Self {
            bins: vec![Vec::new(); features],
            categories: vec![Vec::new(); features],
        }
    }

    pub fn rows(&self) -> usize {
        self.bins[0].len()
    }

    /// A row's category, or the bin of its number.
    #[inline]
    pub fn code(&self, feature: usize, row: usize) -> u32 {
        match self.categories[feature].get(row) {
            Some(&category) => category,
            None => self.bins[feature][row].into(),
        }
    }

    /// A copy of the rows at these places.
    pub fn select(&self, places: &[usize]) -> Self {
        fn pick<T: Copy>(values: &[T], places: &[usize]) -> Vec<T> {
            if values.is_empty() {
                return Vec::new();
            }
            places.iter().map(|&place| values[place]).collect()
        }
        Self {
            bins: Vec::from_iter(self.bins.iter().map(|bins| pick(bins, places))),
            categories: Vec::from_iter(self.categories.iter().map(|codes| pick(codes, places))),
        }
    }
}

//! Target statistics: features that say how often a category, or a pair, had each class.
//!
//! A training row sees only the groups before its own, so its label never reaches its features.
//! Any other row sees all the training rows.

use std::cmp::Reverse;

use ndarray::Array2;

use crate::binning::Binned;
use crate::fold_rows::FoldRows;

/// Only this many of the most frequent classes have a feature.
pub(crate) const MOST_SHARES: usize = 8;

/// Each cell counts as having this much more weight, shared between the classes as the prior is.
const PRIOR_WEIGHT: f32 = 2.5;

/// A count's bin rises by this much when the count doubles.
const BINS_A_DOUBLING: f32 = 16.0;

/// What rows must share to be counted together: the codes of one column, or of two. A code is a
/// category, or the bin of a number.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Key {
    /// The first column.
    pub column: usize,
    /// The second column, or the first again.
    pub other: usize,
    /// A row's cell is its first code plus this many times its second. It is 0 for one column.
    pub stride: u32,
}

impl Key {
    pub(crate) fn single(column: usize) -> Self {
        Self {
            column,
            other: column,
            stride: 0,
        }
    }

    /// The cell of each of the first `rows` rows.
    pub(crate) fn cells(self, binned: &Binned, rows: usize) -> Vec<u32> {
        let cell = |row| {
            let second = binned.code(self.other, row).wrapping_mul(self.stride);
            second.wrapping_add(binned.code(self.column, row))
        };
        (0..rows).map(cell).collect()
    }
}

/// The features of one key: its count, and its share of each of some classes.
#[derive(Debug, Clone, PartialEq)]
pub struct Statistic {
    /// What is counted.
    pub key: Key,
    /// The cells that training rows had, in rising order.
    pub cells: Vec<u32>,
    /// One row a feature, with the bin of each cell and lastly that of any other.
    pub bins: Array2<u8>,
}

/// The weight of a cell's rows: in all, and for each class that has a feature.
#[derive(Clone, Copy, Default)]
struct Tally {
    total: f32,
    by_class: [f32; MOST_SHARES],
}

impl Tally {
    /// The class's smoothed share, as it would be if its prior were a half.
    fn share_bin(&self, place: usize, prior: f32) -> u8 {
        let inside = self.by_class[place] / prior + PRIOR_WEIGHT;
        let outside = (self.total - self.by_class[place]) / (1.0 - prior) + PRIOR_WEIGHT;
        (f32::from(u8::MAX) * inside / (inside + outside)) as u8
    }
}

fn count_bin(rows: u32) -> u8 {
    (BINS_A_DOUBLING * (1.0 + rows as f32).log2()) as u8
}

/// The classes that have a feature. Of two, one says it all.
fn chosen_classes(rows: &FoldRows) -> Vec<usize> {
    let mut classes = Vec::from_iter(0..rows.classes);
    classes.sort_by_key(|&class| Reverse(rows.prior[class].to_bits()));
    classes.truncate(if rows.classes == 2 { 1 } else { MOST_SHARES });
    classes
}

impl Statistic {
    /// Also returns each of its features for all of the fold's rows.
    pub(crate) fn fit(key: Key, binned: &Binned, rows: &FoldRows) -> (Self, Vec<Vec<u8>>) {
        let row_cells = key.cells(binned, rows.all());
        let mut cells = row_cells[..rows.training].to_vec();
        cells.sort_unstable();
        cells.dedup();
        let places = places_among(&cells, &row_cells);
        let classes = chosen_classes(rows);

        let mut counts = vec![0; cells.len() + 1];
        for &place in &places[..rows.training] {
            counts[place] += 1;
        }
        let mut tallies = vec![Tally::default(); cells.len() + 1];
        let mut features = vec![Vec::with_capacity(rows.all()); 1 + classes.len()];
        for group in rows.groups() {
            for &place in &places[group.clone()] {
                counts[place] -= 1;
            }
            for &place in &places[group.clone()] {
                features[0].push(count_bin(counts[place]));
                for (index, &class) in classes.iter().enumerate() {
                    features[1 + index].push(tallies[place].share_bin(index, rows.prior[class]));
                }
            }
            for row in group {
                counts[places[row]] += 1;
                let tally = &mut tallies[places[row]];
                tally.total += rows.weights[row];
                let label = rows.labels[row] as usize;
                if let Some(index) = classes.iter().position(|&class| class == label) {
                    tally.by_class[index] += rows.weights[row] * rows.membership(row);
                }
            }
        }

        let bin = |(feature, place): (usize, usize)| match feature.checked_sub(1) {
            None => count_bin(counts[place]),
            Some(index) => tallies[place].share_bin(index, rows.prior[classes[index]]),
        };
        let bins = Array2::from_shape_fn((features.len(), tallies.len()), bin);
        for (feature, bins) in features.iter_mut().zip(bins.rows()) {
            feature.extend(places[rows.training..].iter().map(|&place| bins[place]));
        }
        (Self { key, cells, bins }, features)
    }

    /// Each of its features, for rows that it did not learn from.
    pub(crate) fn features(&self, binned: &Binned) -> Vec<Vec<u8>> {
        let places = places_among(&self.cells, &self.key.cells(binned, binned.rows()));
        let features = self.bins.rows().into_iter();
        Vec::from_iter(features.map(|bins| places.iter().map(|&place| bins[place]).collect()))
    }
}

/// The place of each of `wanted` among `cells`, or the place after the last.
fn places_among(cells: &[u32], wanted: &[u32]) -> Vec<usize> {
    let place = |cell| cells.binary_search(cell).unwrap_or(cells.len());
    wanted.iter().map(place).collect()
}

//! The trees of one fold.

use ndarray::ArrayViewMut2;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::binning::{Binned, Binning};
use crate::error::Error;
use crate::levels::Levels;
use crate::outputs::{BAND, padded_outputs};
use crate::statistics::Statistic;
use crate::tree::{MOST_DEPTH, Split, add_leaves};

/// The number of values in a row's [sketch](crate::Model::sketches).
pub const SKETCH_WIDTH: usize = 32;

/// Up to this many rows are scored one by one, as a vector of rows would cost more to set up.
const FEW_ROWS: usize = 8;

/// Trees of one depth, with the target statistics that they read.
#[derive(Debug, Clone, PartialEq)]
pub struct Forest {
    /// Their features follow those of the binning.
    pub statistics: Vec<Statistic>,
    /// The number of splits in each tree.
    pub depth: usize,
    /// Those of each tree in turn, from the root down.
    pub splits: Vec<Split>,
    /// The scores before any tree: one for two classes, and otherwise padded to a multiple of four.
    pub start: Vec<f32>,
    /// What a leaf adds: by tree, by band of four classes, by leaf and by class.
    pub leaves: Vec<f32>,
}

impl Forest {
    /// The number of trees.
    pub fn trees(&self) -> usize {
        self.splits.len() / self.depth
    }

    pub(crate) fn check(&self, binning: &Binning, classes: usize) -> Result<(), Error> {
        let mut features = binning.features.len();
        for Statistic { key, cells, bins } in &self.statistics {
            let has_columns = key.column.max(key.other) < binning.width();
            Error::check_shape(has_columns && bins.ncols() == cells.len() + 1, "statistics")?;
            features += bins.nrows();
        }
        let is_whole =
            (1..=MOST_DEPTH).contains(&self.depth) && self.splits.len().is_multiple_of(self.depth);
        let has_feature = |split: &Split| (split.feature as usize) < features;
        Error::check_shape(is_whole && self.splits.iter().all(has_feature), "splits")?;
        let width = padded_outputs(classes);
        let is_full =
            self.start.len() == width && self.leaves.len() == (self.trees() * width) << self.depth;
        let is_finite = self
            .start
            .iter()
            .chain(&self.leaves)
            .all(|value| value.is_finite());
        Error::check_shape(is_full && is_finite, "leaves")
    }

    /// Adds its scores of some rows to `totals`. `levels` must be those of its splits.
    pub(crate) fn add_scores(&self, levels: &Levels, binned: &Binned, totals: ArrayViewMut2<f32>) {
        if self.start.len() == 1 {
            self.add_bands::<1>(levels, binned, totals);
        } else {
            self.add_bands::<BAND>(levels, binned, totals);
        }
    }

    fn add_bands<const N: usize>(
        &self,
        levels: &Levels,
        binned: &Binned,
        mut totals: ArrayViewMut2<f32>,
    ) {
        let start = self.start.as_chunks::<N>().0;
        let mut bands = Vec::from_iter(start.iter().map(|&band| vec![band; binned.rows()]));
        if binned.rows() <= FEW_ROWS {
            self.add_row_by_row(levels, binned, &mut bands);
        } else {
            let mut leaves = self.leaves.as_chunks::<N>().0.chunks(1 << self.depth);
            self.for_each_tree(binned, |nodes| {
                for (scores, values) in bands.iter_mut().zip(&mut leaves) {
                    add_leaves(values, nodes, scores);
                }
            });
        }
        for ((row, output), total) in totals.indexed_iter_mut() {
            *total += bands[output / N][row][output % N];
        }
    }

    /// Finds all of a row's leaves before it reads any. Few are in the nearer caches, and in a short
    /// loop the processor waits for many at once.
    fn add_row_by_row<const N: usize>(
        &self,
        levels: &Levels,
        binned: &Binned,
        bands: &mut [Vec<[f32; N]>],
    ) {
        let own = self.own_features(binned);
        let values = self.leaves.as_chunks::<N>().0;
        let trees = values.chunks_exact(bands.len() << self.depth);
        for row in 0..binned.rows() {
            let features = binned.bins.iter().chain(&own);
            let leaves = levels.leaves(features.map(|bins| bins[row]).collect());
            for (band, scores) in bands.iter_mut().enumerate() {
                let first = band << self.depth;
                let mut sums = scores[row];
                for (tree, &leaf) in trees.clone().zip(&leaves) {
                    let values = tree[first + usize::from(leaf)];
                    sums = std::array::from_fn(|lane| sums[lane] + values[lane]);
                }
                scores[row] = sums;
            }
        }
    }

    /// Adds each tree's values, with a random sign, to a random one of each row's sums.
    pub(crate) fn add_sketches(&self, binned: &Binned, mut sketches: ArrayViewMut2<f32>) {
        let band = self.start.len().min(BAND);
        let mut bands = self.leaves.chunks(band << self.depth);
        // Saved sketches depend on this stream.
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
        self.for_each_tree(binned, |nodes| {
            for values in bands.by_ref().take(self.start.len() / band) {
                for lane in 0..band {
                    let bits = rng.next_u64();
                    let sign = if bits >> 63 == 0 { 1.0 } else { -1.0 };
                    let sums = sketches.column_mut(bits as usize % SKETCH_WIDTH);
                    for (sum, &node) in sums.into_iter().zip(nodes) {
                        *sum += sign * values[usize::from(node) * band + lane];
                    }
                }
            }
        });
    }

    /// The bins of each feature of its statistics.
    fn own_features(&self, binned: &Binned) -> Vec<Vec<u8>> {
        let features = |statistic: &Statistic| statistic.features(binned);
        self.statistics.iter().flat_map(features).collect()
    }

    /// Gives `visit` the leaf of every row, tree by tree.
    #[inline(always)]
    fn for_each_tree(&self, binned: &Binned, mut visit: impl FnMut(&[u8])) {
        let own = self.own_features(binned);
        let features = Vec::from_iter(binned.bins.iter().chain(&own));
        let mut nodes = vec![0; binned.rows()];
        for splits in self.splits.chunks(self.depth) {
            nodes.fill(0);
            for split in splits {
                split.descend(features[split.feature as usize], &mut nodes);
            }
            visit(&nodes);
        }
    }
}

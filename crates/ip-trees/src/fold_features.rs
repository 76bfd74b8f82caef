//! The features of one fold: the shared ones, and its own target statistics.

use rand_xoshiro::Xoshiro256PlusPlus;

use crate::binning::{Binned, Binning, Feature};
use crate::booster::{Booster, Step};
use crate::candidates::Scale;
use crate::fold_rows::FoldRows;
use crate::pairs::useful_keys;
use crate::sample::fold_bands;
use crate::statistics::{Key, Statistic};

/// A column has a statistic from five categories on. Two more codes are for unseen ones and gaps.
const LEAST_CODES: usize = 7;

/// The rough trees that come before the search for keys.
const SCOUT_TREES: usize = 20;
const SCOUT_DEPTH: usize = 4;
const SCOUT_RATE: f32 = 0.3;

pub(crate) struct FoldFeatures {
    /// The bins of the statistics follow the shared ones.
    pub binned: Binned,
    pub scales: Vec<Scale>,
    pub statistics: Vec<Statistic>,
    /// The first column that each feature reads.
    columns: Vec<usize>,
}

impl FoldFeatures {
    /// The shared features, with a statistic for each column of many categories.
    pub fn new(binning: &Binning, binned: Binned, rows: &FoldRows) -> Self {
        let column_of = |(place, feature): (usize, &Feature)| match feature {
            Feature::Difference(difference, _) => difference.column,
            _ => place,
        };
        let mut features = Self {
            binned,
            scales: binning.features.iter().map(Scale::of).collect(),
            statistics: Vec::new(),
            columns: binning.features.iter().enumerate().map(column_of).collect(),
        };
        for (column, feature) in binning.features.iter().enumerate() {
            if matches!(feature, Feature::Category(_)) && feature.codes() >= LEAST_CODES {
                features.add(Key::single(column), rows);
            }
        }
        features
    }

    fn add(&mut self, key: Key, rows: &FoldRows) {
        let (statistic, bins) = Statistic::fit(key, &self.binned, rows);
        self.statistics.push(statistic);
        self.binned.bins.extend(bins);
        self.scales
            .resize(self.binned.bins.len(), Scale::OF_STATISTIC);
        self.columns.resize(self.binned.bins.len(), key.column);
    }

    /// Grows a few rough trees, and adds statistics for the keys that explain what those miss.
    pub fn add_useful_keys<const N: usize>(
        &mut self,
        binning: &Binning,
        rows: &FoldRows,
        step: Step,
        rng: &mut Xoshiro256PlusPlus,
    ) {
        let rough = Step {
            rate: SCOUT_RATE,
            depth: SCOUT_DEPTH,
            ..step
        };
        let mut scout = Booster::<N>::new(rows, &self.binned.bins, self.scales.clone(), rng);
        for _ in 0..SCOUT_TREES {
            scout.grow(rows, &self.binned.bins, rough);
        }
        let mut uses = vec![0; binning.width()];
        for split in &scout.splits {
            uses[self.columns[split.feature as usize]] += 1;
        }
        let mut folded = Vec::new();
        let derivatives = fold_bands(&scout.scores.derivatives, &mut folded, rng);
        for key in useful_keys(binning, &self.binned, rows, &uses, derivatives) {
            self.add(key, rows);
        }
    }
}

//! A forest's splits for a lone row. A vector then holds one level of many trees, where it would
//! otherwise hold one split of many rows.

use crate::tree::{Split, child};

/// The first split of every tree, then the second of every tree, and so on.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Levels {
    trees: usize,
    features: Vec<u32>,
    lows: Vec<u8>,
    highs: Vec<u8>,
}

impl Levels {
    /// From the splits of each tree in turn.
    pub fn new(splits: &[Split], depth: usize) -> Self {
        let level = |level| splits.iter().skip(level).step_by(depth);
        let by_level = (0..depth).flat_map(level);
        Self {
            trees: splits.len() / depth,
            features: by_level.clone().map(|split| split.feature).collect(),
            lows: by_level.clone().map(|split| split.low).collect(),
            highs: by_level.map(|split| split.high).collect(),
        }
    }

    /// The leaf that a row with these bins reaches in each tree.
    pub fn leaves(&self, mut bins: Vec<u8>) -> Vec<u8> {
        bins.resize(bins.len().next_power_of_two(), 0);
        let mut asked = vec![0; self.features.len()];
        gather(&bins, &self.features, &mut asked);

        let mut nodes = vec![0; self.trees];
        for first in (0..asked.len()).step_by(self.trees.max(1)) {
            let ranges = self.lows[first..].iter().zip(&self.highs[first..]);
            let questions = asked[first..].iter().zip(ranges);
            for (node, (&bin, (&low, &high))) in nodes.iter_mut().zip(questions) {
                *node = child(*node, bin, low, high);
            }
        }
        nodes
    }
}

/// The bin of each feature. `bins` has a power of two of them, so a mask replaces the bounds check.
fn gather(bins: &[u8], features: &[u32], out: &mut [u8]) {
    let mask = bins.len() - 1;
    let bins = &bins[..=mask];
    for (out, &feature) in out.iter_mut().zip(features) {
        *out = bins[feature as usize & mask];
    }
}

//! Oblivious trees. Every node of a level asks the same question, so the answers are the bits of a
//! leaf's number, and a whole vector of rows is answered at once.

use ip_prob::dispatch;

/// A leaf's number is one byte.
pub(crate) const MOST_DEPTH: usize = 8;

/// The question of one level: whether a feature's bin lies in a range.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Split {
    /// A place among the binning's features, followed by those of the forest's statistics.
    pub feature: u32,
    /// The first bin of the range.
    pub low: u8,
    /// The last bin of the range.
    pub high: u8,
}

impl Split {
    /// Appends each row's answer to the number of its node.
    pub(crate) fn descend(self, bins: &[u8], nodes: &mut [u8]) {
        dispatch!(|_simd| {
            // A copy, which the compiler knows that no node overlaps.
            let split = self;
            for (node, &bin) in nodes.iter_mut().zip(bins) {
                *node = child(*node, bin, split.low, split.high);
            }
        });
    }
}

/// A node's number, with the answer appended to whether a bin lies in a range.
#[inline(always)]
pub(crate) fn child(node: u8, bin: u8, low: u8, high: u8) -> u8 {
    let is_inside = bin.wrapping_sub(low) <= high.wrapping_sub(low);
    (node << 1) | u8::from(is_inside)
}

/// Adds the values of each row's leaf to its scores.
pub(crate) fn add_leaves<const N: usize>(
    values: &[[f32; N]],
    leaves: &[u8],
    scores: &mut [[f32; N]],
) {
    for (scores, &leaf) in scores.iter_mut().zip(leaves) {
        let values = values[usize::from(leaf)];
        *scores = std::array::from_fn(|lane| scores[lane] + values[lane]);
    }
}

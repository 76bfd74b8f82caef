//! The boosting of one fold.

use std::array::from_fn;

use ip_prob::dispatch;
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::candidates::{Chooser, Scale};
use crate::fold_rows::FoldRows;
use crate::histogram::{Histograms, Level};
use crate::loss::{Derivatives, Scores, add};
use crate::sample::Sample;
use crate::tree::{Split, add_leaves};

/// A Newton step overshoots where the loss is nearly flat, so none is longer than this.
const MOST_STEP: f32 = 8.0;

/// The settings of one tree.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Step {
    pub depth: usize,
    pub rate: f32,
    pub l2: f32,
    pub subsample: f32,
}

pub(crate) struct Booster<const N: usize> {
    pub scores: Scores<N>,
    /// Those of each tree in turn.
    pub splits: Vec<Split>,
    /// By tree, band and leaf.
    pub leaves: Vec<[f32; N]>,
    chooser: Chooser,
    sample: Sample<N>,
    histograms: Histograms<N>,
    /// The node of each row in the growing tree.
    nodes: Vec<u8>,
    rng: Xoshiro256PlusPlus,
}

impl<const N: usize> Booster<N> {
    pub fn new(
        rows: &FoldRows,
        features: &[Vec<u8>],
        scales: Vec<Scale>,
        seeds: &mut Xoshiro256PlusPlus,
    ) -> Self {
        Self {
            scores: Scores::new(rows),
            splits: Vec::new(),
            leaves: Vec::new(),
            chooser: Chooser::new(scales, features),
            sample: Sample::default(),
            histograms: Histograms::new(),
            nodes: vec![0; rows.all()],
            rng: Xoshiro256PlusPlus::from_rng(seeds),
        }
    }

    /// Grows one more tree.
    pub fn grow(&mut self, rows: &FoldRows, features: &[Vec<u8>], step: Step) {
        self.sample
            .draw(&self.scores.derivatives, step.subsample, &mut self.rng);
        self.nodes.fill(0);
        for depth in 0..step.depth {
            let split = self.best_split(features, depth, step.l2);
            split.descend(&features[split.feature as usize], &mut self.nodes);
            self.chooser.record(split.feature as usize);
            self.splits.push(split);
        }
        for (derivatives, scores) in self.scores.derivatives.iter().zip(&mut self.scores.values) {
            let sums = dispatch!(|_simd| sum_by_leaf(derivatives, &self.nodes));
            let values = leaf_values(&sums[..1 << step.depth], step);
            add_leaves(&values, &self.nodes, scores);
            self.leaves.extend(values);
        }
        self.scores.refresh(rows);
    }

    fn best_split(&mut self, features: &[Vec<u8>], depth: usize, l2: f32) -> Split {
        let level = Level {
            features,
            sample: &self.sample,
            nodes: &self.nodes,
            depth,
            l2,
        };
        let candidates = self.chooser.choose(&mut self.rng);
        let mut best = (f32::NEG_INFINITY, candidates[0].split(0));
        for candidates in candidates.as_chunks().0 {
            for (gain, split) in self.histograms.search(&level, candidates) {
                if gain > best.0 {
                    best = (gain, split);
                }
            }
        }
        best.1
    }
}

#[inline(always)]
fn sum_by_leaf<const N: usize>(
    derivatives: &[Derivatives<N>],
    leaves: &[u8],
) -> [Derivatives<N>; 256] {
    let mut sums = [[[0.0; 2]; N]; 256];
    for (&derivatives, &leaf) in derivatives.iter().zip(leaves) {
        add(&mut sums[usize::from(leaf)], derivatives);
    }
    sums
}

/// Each node takes a Newton step from its parent's value, so a leaf of few rows stays near that.
fn leaf_values<const N: usize>(sums: &[Derivatives<N>], step: Step) -> Vec<[f32; N]> {
    // A binary heap: the root is node 1, and the leaves are the second half.
    let leaves = sums.len();
    let mut nodes = [sums, sums].concat();
    for node in (1..leaves).rev() {
        let [mut left, right] = [nodes[2 * node], nodes[2 * node + 1]];
        add(&mut left, right);
        nodes[node] = left;
    }
    let mut values = vec![[0.0; N]; 2 * leaves];
    for node in 1..2 * leaves {
        values[node] = from_fn(|lane| {
            let [gradient, curvature] = nodes[node][lane];
            let pull = step.l2 * values[node / 2][lane];
            ((gradient + pull) / (curvature + step.l2)).clamp(-MOST_STEP, MOST_STEP)
        });
    }
    let shortened = |values: &[f32; N]| values.map(|value| step.rate * value);
    values[leaves..].iter().map(shortened).collect()
}

//! How much work a fit may do: which rows it reads, and how deep and how many its trees are.

use ip_prob::Fold;
use rand::{Rng, SeedableRng};
use rand_xoshiro::SplitMix64;

use crate::binning::{Binning, Feature};
use crate::booster::Step;
use crate::config::Config;
use crate::outputs::{BAND, padded_outputs};
use crate::statistics::MOST_SHARES;

/// All folds together may hold about this many bytes. Rows past that are left out.
const MOST_BYTES: usize = 280_000_000;

/// What a fold holds for each row besides its features, and for each of the row's scores.
const BYTES_A_ROW: usize = 60;
const BYTES_A_SCORE: usize = 16;

/// A fold is judged on at most this many of its held-out rows.
const MOST_JUDGED_ROWS: usize = 100_000;

/// A forest has at most this many trees, and is allowed at least this many.
const MOST_TREES: usize = 1500;
const LEAST_ALLOWED_TREES: usize = 100;

/// A fit may pass this many rows through a tree, counting each band of classes.
const MOST_ROW_VISITS: usize = 2_000_000_000;

/// All forests together may have this many values in their leaves.
const MOST_LEAF_VALUES: usize = 8_000_000;

/// The number of trees when no rows are held out to decide it.
const UNJUDGED_TREES: usize = 100;

/// The rate rises in a straight line that doubles it after this many trees, up to this factor.
const TREES_TO_DOUBLE: f32 = 120.0;
const MOST_GROWTH: f32 = 6.0;

/// No tree takes more than this share of its Newton step, unless the first is told to.
const MOST_RATE: f32 = 0.6;

/// The folds, with as many of their rows as memory allows.
pub(crate) fn affordable_folds(folds: &[Fold], binning: &Binning, classes: usize) -> Vec<Fold> {
    let bytes_of = |feature: &Feature| match feature {
        Feature::Category(_) => 2 * (1 + size_of::<u32>()) + classes.min(1 + MOST_SHARES),
        _ => 2,
    };
    let of_features: usize = binning.features.iter().map(bytes_of).sum();
    let bytes_a_row = BYTES_A_ROW + BYTES_A_SCORE * padded_outputs(classes) + of_features;
    let rows: usize = folds.iter().map(|fold| fold.training.len()).sum();
    let share = (MOST_BYTES / bytes_a_row) as f64 / rows as f64;
    let thinned = |fold: &Fold| Fold {
        training: thin(&fold.training, share),
        held_out: thin(
            &fold.held_out,
            MOST_JUDGED_ROWS as f64 / fold.held_out.len() as f64,
        ),
    };
    folds.iter().map(thinned).collect()
}

/// The first of the rows, and about `share` of the others. A row has the same luck in every fold.
fn thin(rows: &[usize], share: f64) -> Vec<usize> {
    let limit = (share * u64::MAX as f64) as u64;
    let is_kept =
        |&row: &usize| row == rows[0] || SplitMix64::seed_from_u64(row as u64).next_u64() <= limit;
    rows.iter().copied().filter(is_kept).collect()
}

/// The number of trees, and the settings of each.
pub(crate) struct Plan {
    pub most_trees: usize,
    pub stops_early: bool,
    pub first: Step,
}

impl Plan {
    pub fn new(config: &Config, folds: &[Fold], classes: usize) -> Self {
        let rows: usize = folds.iter().map(|fold| fold.training.len()).sum();
        let depth = config
            .depth
            .unwrap_or_else(|| depth_for(rows / folds.len()));
        let mut first = Step {
            depth,
            rate: config.learning_rate,
            l2: config.l2,
            subsample: config.subsample,
        };
        let is_judged = folds.iter().any(|fold| !fold.held_out.is_empty());
        if config.rounds.is_some() || !is_judged {
            return Self {
                most_trees: config.rounds.unwrap_or(UNJUDGED_TREES),
                stops_early: false,
                first,
            };
        }

        let outputs = padded_outputs(classes);
        let by_time = MOST_ROW_VISITS / (rows * outputs.div_ceil(BAND));
        let by_size = MOST_LEAF_VALUES / ((folds.len() * outputs) << depth);
        let most_trees = by_time.min(by_size).clamp(LEAST_ALLOWED_TREES, MOST_TREES);
        // Fewer trees must take longer steps.
        let haste = (MOST_TREES as f32 / most_trees as f32).sqrt();
        first.rate = (first.rate * haste).min(MOST_RATE).max(first.rate);
        Self {
            most_trees,
            stops_early: true,
            first,
        }
    }

    /// The settings of the tree that follows so many. The rate rises, so a noisy table stops while
    /// steps are short, and one with much to learn does not take long.
    pub fn step(&self, trees: usize) -> Step {
        let growth = (1.0 + trees as f32 / TREES_TO_DOUBLE).min(MOST_GROWTH);
        let rate = (self.first.rate * growth).min(MOST_RATE);
        Step {
            rate: rate.max(self.first.rate),
            ..self.first
        }
    }
}

/// The depth that suits a fold of so many training rows.
fn depth_for(rows: usize) -> usize {
    match rows {
        ..5_000 => 5,
        5_000..50_000 => 6,
        50_000..500_000 => 7,
        _ => 8,
    }
}

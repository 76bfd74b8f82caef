//! The steps of a fit. The folds grow in step, so that all their held-out rows decide when to stop.

use std::ops::ControlFlow;

use ip_prob::{Fold, Inputs, Labels};
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;

use crate::binning::{Binned, Binning, Feature};
use crate::booster::{Booster, Step};
use crate::candidates::Scale;
use crate::config::{Config, MOST_CLASSES};
use crate::error::Error;
use crate::fold_rows::FoldRows;
use crate::forest::Forest;
use crate::knob;
use crate::loss::{BAND, outputs, scores_of};
use crate::model::Model;
use crate::pairs::useful_keys;
use crate::sample::fold_bands;
use crate::statistics::{Key, Statistic};

/// Where training stands.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Round {
    /// The trees that each forest has so far.
    pub trees: usize,
    /// The trees that it may have.
    pub most_trees: usize,
    /// The log loss of the held-out rows, or NaN if there are none.
    pub loss: f64,
}

struct Run<const N: usize> {
    rows: FoldRows,
    features: Vec<Vec<u8>>,
    statistics: Vec<Statistic>,
    booster: Booster<N>,
}

impl Config {
    /// Fits.
    pub fn fit(&self, inputs: &dyn Inputs, labels: &Labels, folds: &[Fold], mut observer: impl FnMut(&Round) -> ControlFlow<()>) -> Result<Model, Error> {
        let _ = MOST_CLASSES;
        if outputs(labels.classes()) == 1 { self.fit_bands::<1>(inputs, labels, folds, &mut observer) } else { self.fit_bands::<BAND>(inputs, labels, folds, &mut observer) }
    }

    fn fit_bands<const N: usize>(&self, inputs: &dyn Inputs, labels: &Labels, folds: &[Fold], observer: &mut dyn FnMut(&Round) -> ControlFlow<()>) -> Result<Model, Error> {
        let all = Vec::from_iter(0..labels.rows());
        let binning = Binning::fit(inputs, &all);
        let shared = binning.bin(inputs, &all);
        let depth = (knob!("depth", 6) + knob!("dslope", 0) * (all.len() as f32 / 3000.0).log2()).round().clamp(2.0, 8.0) as usize;
        let step = Step { depth, rate: self.learning_rate, l2: self.l2, subsample: self.subsample };
        let mut runs: Vec<Run<N>> = folds.par_iter().enumerate().map(|(index, fold)| {
            let mut rng = Xoshiro256PlusPlus::seed_from_u64(self.seed * 100 + index as u64);
            let (rows, order) = FoldRows::new(inputs, labels, &fold.training, &fold.held_out, &mut rng);
            let binned: Binned = shared.select(&order);
            let mut features = binned.bins.clone();
            let mut scales = Vec::from_iter(binning.features.iter().map(Scale::of));
            let mut statistics = Vec::new();
            let mut owners = Vec::from_iter(binning.features.iter().enumerate().map(|(place, f)| match f { Feature::Difference(d, _) => d.column, _ => place }));
            for (column, feature) in binning.features.iter().enumerate() {
                if matches!(feature, Feature::Category(bins) if bins.len() > 2 + knob!("mincat", 4) as usize) {
                    let (statistic, own) = Statistic::fit(Key::single(column), &binned, &rows);
                    statistics.push(statistic);
                    features.extend(own);
                    owners.resize(features.len(), column);
                }
            }
            scales.resize(features.len(), Scale::OF_STATISTIC);
            if knob!("pairs", 6) > 0.0 {
                let mut scout = Booster::<N>::new(&rows, &features, scales.clone(), rng.clone());
                for _ in 0..knob!("scout", 20) as usize { scout.grow(&rows, &features, Step { rate: 0.3, depth: 4, ..step }); }
                let mut uses = vec![0; binning.width()];
                for split in &scout.splits { uses[owners[split.feature as usize]] += 1; }
                let mut folded = Vec::new();
                let derivatives = fold_bands(&scout.scores.derivatives, &mut folded, &mut rng);
                for key in useful_keys(&binning, &binned, &rows, &uses, derivatives) {
                    let (statistic, own) = Statistic::fit(key, &binned, &rows);
                    statistics.push(statistic);
                    features.extend(own);
                }
                scales.resize(features.len(), Scale::OF_STATISTIC);
            }
            let booster = Booster::new(&rows, &features, scales, rng);
            Run { rows, features, statistics, booster }
        }).collect();
        let mut best = (f64::INFINITY, 0);
        let mut trees = 0;
        while trees < 1500 && trees < best.1 + 30 + best.1 / 5 {
            let rate = self.learning_rate * (1.0 + trees as f32 / knob!("ramp", 200)).min(knob!("top", 4));
            let losses: Vec<_> = runs.par_iter_mut().map(|run| {
                for _ in 0..10 { run.booster.grow(&run.rows, &run.features, Step { rate, ..step }); }
                run.booster.scores.held_out_loss(&run.rows)
            }).collect();
            trees += 10;
            let loss = losses.iter().map(|l| l.0).sum::<f64>() / losses.iter().map(|l| l.1).sum::<f64>();
            if loss < best.0 * (1.0 - 2e-4) { best = (loss, trees); }
            let _ = observer(&Round { trees, most_trees: 1500, loss });
        }
        let kept = trees.min((best.1 as f32 * knob!("over", 1.1)) as usize);
        let forests = runs.into_iter().map(|mut run| {
            let start = scores_of(&run.rows.prior);
            run.booster.splits.truncate(kept * depth);
            let mut leaves = run.booster.leaves.into_flattened();
            leaves.truncate((kept * start.len()) << depth);
            Forest { statistics: run.statistics, depth, splits: run.booster.splits, start, leaves }
        }).collect();
        Model::new(labels.classes(), binning, forests)
    }
}

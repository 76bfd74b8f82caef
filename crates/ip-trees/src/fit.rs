//! The steps of a fit. The folds grow in step, so that all their held-out rows decide when to stop.

use std::ops::{ControlFlow, Range};

use ip_prob::{Fold, Inputs, Labels};
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;

use crate::binning::{Binned, Binning};
use crate::booster::Booster;
use crate::config::{Config, MOST_CLASSES};
use crate::error::Error;
use crate::fold_features::FoldFeatures;
use crate::fold_rows::FoldRows;
use crate::forest::Forest;
use crate::model::Model;
use crate::outputs::{BAND, outputs};
use crate::plan::{Plan, affordable_folds};

/// The held-out rows are judged after every so many trees.
const TREES_A_CHECK: usize = 10;

/// A loss is a new best if it is lower by this share.
const LEAST_GAIN: f64 = 2e-4;

/// A mean of forests overfits later than each does, so they keep one more tree for this many.
const EXTRA_ONE_IN: usize = 4;

/// Training stops after this many more trees than that without a new best.
const PATIENCE: usize = 30;

/// Where training stands.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Round {
    /// The trees that each forest has so far.
    pub trees: usize,
    /// The trees that it may have.
    pub most_trees: usize,
    /// The log loss or the squared error of the held-out rows, or 0 if there are none.
    pub loss: f64,
}

type Observer<'a> = dyn FnMut(&Round) -> ControlFlow<()> + 'a;

impl Config {
    /// Grows one forest on the training rows of each fold. The held-out rows only decide the number
    /// of trees, and there may be none. `observer` hears of every few rounds, and may cancel the fit.
    ///
    /// For [amounts](Labels::of_amounts), a row's one score is its mean. They should be standardised.
    ///
    /// # Errors
    /// If a setting is impossible, there is nothing to learn from, there are more than
    /// [`MOST_CLASSES`], or the fit is cancelled.
    ///
    /// # Panics
    /// If a fold names a row that there is not.
    pub fn fit(
        &self,
        inputs: &dyn Inputs,
        labels: &Labels,
        folds: &[Fold],
        mut observer: impl FnMut(&Round) -> ControlFlow<()>,
    ) -> Result<Model, Error> {
        self.fit_observed(inputs, labels, folds, &mut observer)
    }

    // A generic function would be compiled in the caller's crate, perhaps without optimisation.
    fn fit_observed(
        &self,
        inputs: &dyn Inputs,
        labels: &Labels,
        folds: &[Fold],
        observer: &mut Observer,
    ) -> Result<Model, Error> {
        self.check()?;
        check_data(inputs, labels, folds)?;
        let binning = Binning::fit(
            inputs,
            &union(labels.rows(), folds.iter().map(|fold| &fold.training)),
        );
        let folds = affordable_folds(folds, &binning, labels.classes());
        let fit = Fit {
            inputs,
            labels,
            binning: &binning,
            plan: Plan::new(self, &folds, labels.classes()),
            seed: self.seed,
        };
        let forests = if outputs(labels.classes()) == 1 {
            fit.forests::<1>(folds, observer)?
        } else {
            fit.forests::<BAND>(folds, observer)?
        };
        Model::new(labels.classes(), binning, forests)
    }
}

fn check_data(inputs: &dyn Inputs, labels: &Labels, folds: &[Fold]) -> Result<(), Error> {
    ip_prob::Error::check_count("labels", inputs.row_count(), labels.rows())?;
    let lacks_rows = folds.is_empty() || folds.iter().any(|fold| fold.training.is_empty());
    if lacks_rows || inputs.width() == 0 {
        return Err(Error::Empty);
    }
    if labels.amounts().is_some() {
        ip_prob::Error::check_count("classes of amounts", 1, labels.classes())?;
    }
    if labels.classes() > MOST_CLASSES {
        return Err(Error::TooManyClasses {
            classes: labels.classes(),
            most: MOST_CLASSES,
        });
    }
    Ok(())
}

/// Those of so many rows that are in any of the lists, in rising order.
fn union<'a>(rows: usize, lists: impl Iterator<Item = &'a Vec<usize>>) -> Vec<usize> {
    let mut is_listed = vec![false; rows];
    for &row in lists.flatten() {
        is_listed[row] = true;
    }
    (0..rows).filter(|&row| is_listed[row]).collect()
}

struct Fit<'a> {
    inputs: &'a dyn Inputs,
    labels: &'a Labels,
    binning: &'a Binning,
    plan: Plan,
    seed: u64,
}

impl Fit<'_> {
    fn forests<const N: usize>(
        &self,
        folds: Vec<Fold>,
        observer: &mut Observer,
    ) -> Result<Vec<Forest>, Error> {
        let mut runs = self.start::<N>(folds);
        let most_trees = self.plan.most_trees;
        let mut best = Round {
            trees: 0,
            most_trees,
            loss: f64::INFINITY,
        };
        let mut trees = 0;
        while trees < most_trees && !(self.plan.stops_early && is_past_patience(trees, best.trees))
        {
            let next = trees..most_trees.min(trees + TREES_A_CHECK);
            trees = next.end;
            runs.par_iter_mut()
                .for_each(|run| run.grow(&self.plan, next.clone()));
            let round = Round {
                trees,
                most_trees,
                loss: held_out_loss(&runs),
            };
            if round.loss < best.loss * (1.0 - LEAST_GAIN) {
                best = round;
            }
            if observer(&round).is_break() {
                return Err(Error::Cancelled { rounds: trees });
            }
        }
        if self.plan.stops_early {
            trees = trees.min(best.trees + best.trees / EXTRA_ONE_IN);
        }
        let depth = self.plan.first.depth;
        Ok(Vec::from_iter(
            runs.into_iter().map(|run| run.into_forest(trees, depth)),
        ))
    }

    /// Bins the rows once, and gives each fold its copy of them.
    fn start<const N: usize>(&self, folds: Vec<Fold>) -> Vec<Run<N>> {
        let lists = folds
            .iter()
            .flat_map(|fold| [&fold.training, &fold.held_out]);
        let used = union(self.labels.rows(), lists);
        let shared = self.binning.bin(self.inputs, &used);
        let mut places = vec![0; self.labels.rows()];
        for (&row, place) in used.iter().zip(0u32..) {
            places[row] = place;
        }
        drop(used);

        let mut seeds = Xoshiro256PlusPlus::seed_from_u64(self.seed);
        let seeded = folds
            .into_iter()
            .map(|fold| (fold, Xoshiro256PlusPlus::from_rng(&mut seeds)));
        let copy = |(fold, mut rng): (Fold, _)| {
            let (rows, mut order) = FoldRows::new(self.inputs, self.labels, &fold, &mut rng);
            for row in &mut order {
                *row = places[*row] as usize;
            }
            (rows, shared.select(&order), rng)
        };
        let copies: Vec<_> = Vec::from_iter(seeded).into_par_iter().map(copy).collect();
        drop((shared, places));
        let start = |(rows, binned, rng)| self.start_fold(rows, binned, rng);
        copies.into_par_iter().map(start).collect()
    }

    fn start_fold<const N: usize>(
        &self,
        rows: FoldRows,
        binned: Binned,
        mut rng: Xoshiro256PlusPlus,
    ) -> Run<N> {
        let mut features = FoldFeatures::new(self.binning, binned, &rows);
        features.add_useful_keys::<N>(self.binning, &rows, self.plan.first, &mut rng);
        let booster = Booster::new(
            &rows,
            &features.binned.bins,
            features.scales.clone(),
            &mut rng,
        );
        Run {
            rows,
            features,
            booster,
        }
    }
}

fn is_past_patience(trees: usize, best_trees: usize) -> bool {
    trees >= best_trees + best_trees / EXTRA_ONE_IN + PATIENCE
}

fn held_out_loss<const N: usize>(runs: &[Run<N>]) -> f64 {
    let mut total_loss = 0.0;
    let mut total_weight = f64::MIN_POSITIVE;
    for run in runs {
        let (loss, weight) = run.booster.scores.held_out_loss(&run.rows);
        total_loss += loss;
        total_weight += weight;
    }
    total_loss / total_weight
}

/// A fold in training.
struct Run<const N: usize> {
    rows: FoldRows,
    features: FoldFeatures,
    booster: Booster<N>,
}

impl<const N: usize> Run<N> {
    fn grow(&mut self, plan: &Plan, trees: Range<usize>) {
        for tree in trees {
            self.booster
                .grow(&self.rows, &self.features.binned.bins, plan.step(tree));
        }
    }

    /// The forest of its first trees.
    fn into_forest(self, trees: usize, depth: usize) -> Forest {
        let start = self.rows.start();
        let leaves = self.booster.leaves.as_flattened();
        Forest {
            statistics: self.features.statistics,
            depth,
            splits: self.booster.splits[..trees * depth].to_vec(),
            leaves: leaves[..(trees * start.len()) << depth].to_vec(),
            start,
        }
    }
}

//! Fitting a regression to some rows, by cross-validation.

use ip_amounts::{Estimate, Posterior, Remembered, Scale};
use ip_nn::Observer;
use ip_prob::Labels;

use super::blend::Blend;
use super::config::RegressionConfig;
use super::learner::{Learner, Method};
use super::regression::{Mean, Regression, Spread};
use crate::error::Error;
use crate::task::Task;
use crate::training_set::held_out_rows;

/// Up to this many rows, and this many cells in them, there are several folds.
pub(super) const FOLDED_ROWS: usize = 50_000;
const FOLDED_CELLS: usize = 5_000_000;
const FOLDS: usize = 5;

/// A single fold holds out one row in this many, or about this many rows.
const HELD_OUT_ONE_IN: usize = 8;
const HELD_OUT_ROWS: usize = 10_000;

/// With fewer held-out rows, every row has the same spread.
const LEAST_SPREAD_ROWS: usize = 100;
const SPREAD_TREES: ip_trees::Config = ip_trees::Config {
    rounds: None,
    depth: Some(4),
    learning_rate: 0.05,
    l2: 20.0,
    subsample: 0.5,
    seed: 0,
};

fn amounts_of(labels: &Labels) -> &[f64] {
    labels.amounts().expect("the task was checked")
}

/// A regression, and what its folds said of their held-out rows.
pub(super) struct Fitted {
    pub regression: Regression,
    pub held_out: Vec<Remembered>,
    /// The number of models that each learner averages.
    pub folds: usize,
}

impl RegressionConfig {
    /// `rows` are in rising order, and none is a validation row.
    pub(super) fn fit_rows(
        &self,
        task: &Task,
        rows: &[usize],
        observer: &mut Observer,
    ) -> Result<Fitted, Error> {
        let set = task.set;
        let width = set.batch.columns().width().max(1);
        let [count, used] = if rows.len() > FOLDED_ROWS.min(FOLDED_CELLS / width) {
            [HELD_OUT_ONE_IN.max(rows.len() / HELD_OUT_ROWS), 1]
        } else {
            [FOLDS, FOLDS]
        };
        let at_random = set.folds_by(&set.by_groups(), rows, count, used, self.seed);
        let has_times = set.splitter.has_times() && !set.splitter.has_validation();
        let own = if set.splitter.has_validation() {
            Vec::new()
        } else {
            set.folds_by(set.splitter, rows, count, used, self.seed)
        };
        let on = |folds| Task {
            rows,
            folds,
            ..*task
        };
        if own.is_empty() {
            return self.fit_folds(&on(&at_random), observer);
        }
        let mut fitted = self.fit_folds(&on(&own), observer)?;
        if has_times && !at_random.is_empty() {
            // Later rows have set the weights and the errors, but learners must not miss them.
            let learners = self.train_learners(&on(&at_random), observer)?;
            fitted.regression.mean.learners = learners;
            fitted.regression.trend = trend(&fitted.regression.mean, &on(&at_random))?;
            fitted.folds = at_random.len();
        }
        Ok(fitted)
    }

    pub(super) fn fit_folds(&self, task: &Task, observer: &mut Observer) -> Result<Fitted, Error> {
        let learnt = task.set.labels.select(task.rows);
        let learners = self.train_learners(task, observer)?;
        // Without folds there are no learners, and every row has the same mean.
        let rows = match task.folds {
            [] => task.rows.to_vec(),
            folds => held_out_rows(folds),
        };
        let each = learners.iter().map(|it| it.predict_held_out(task));
        let by_learner = each.collect::<Result<Vec<_>, _>>()?;
        let truth = task.set.labels.select(&rows);
        let blend = Blend::fit(by_learner.clone(), &truth, amounts_of(&learnt))?;
        let means = blend.apply(by_learner, rows.len());
        let mean = Mean { learners, blend };

        let (spread, spreads) = self.fit_spread(task, &rows, &means, observer)?;
        let remembered = |place: usize| Remembered {
            row: rows[place] as u32,
            estimate: Estimate {
                mean: means[place],
                spread: spreads[place],
            },
            amount: amounts_of(&truth)[place],
            weight: truth.weight(place),
        };
        let held_out = Vec::from_iter((0..rows.len()).map(remembered));
        let regression = Regression {
            posterior: Posterior::fit_among(held_out.clone(), amounts_of(&learnt)),
            trend: trend(&mean, task)?,
            mean,
            spread,
        };
        Ok(Fitted {
            regression,
            held_out,
            folds: task.folds.len(),
        })
    }

    fn train_learners(&self, task: &Task, observer: &mut Observer) -> Result<Vec<Learner>, Error> {
        if task.folds.is_empty() {
            return Ok(Vec::new());
        }
        let learnt = task.set.labels.select(task.rows);
        let straight = Scale::straight(amounts_of(&learnt));
        let logarithmic = Scale::logarithmic(amounts_of(&learnt));
        let trees = self.trees.clone().map(|trees| ip_trees::Config {
            seed: self.seed,
            ..trees
        });
        let text = self.text.clone().map(|text| ip_text::Config {
            seed: self.seed,
            ..text
        });

        // The quick learners take both scales, and the slow ones that which suits the amounts.
        let both = Vec::from_iter([straight].into_iter().chain(logarithmic));
        let better = logarithmic.unwrap_or(straight);
        let mut plan = Vec::new();
        if task.set.batch.columns().width() > 0 {
            plan.extend(both.iter().map(|&scale| (Method::Linear, scale)));
            if let Some(trees) = &trees {
                plan.extend(both.iter().map(|&scale| (Method::Trees(trees), scale)));
            }
            plan.extend(
                self.networks
                    .iter()
                    .map(|it| (Method::Networks(it), better)),
            );
        }
        if task.set.batch.texts().columns() > 0 {
            plan.extend(text.iter().map(|it| (Method::Text(it), better)));
        }
        let amounts = amounts_of(task.set.labels);
        let train = |(method, scale)| Learner::train(method, scale, amounts, task, observer);
        plan.into_iter().map(train).collect()
    }

    /// Learns the sizes of the errors of `rows`, and also gives each of those its spread.
    fn fit_spread(
        &self,
        task: &Task,
        rows: &[usize],
        means: &[f64],
        observer: &mut Observer,
    ) -> Result<(Spread, Vec<f64>), Error> {
        let set = task.set;
        let mut errors = vec![0.0; set.labels.rows()];
        for (&row, mean) in rows.iter().zip(means) {
            errors[row] = (amounts_of(set.labels)[row] - mean).abs();
        }
        let own_errors = Vec::from_iter(rows.iter().map(|&row| errors[row]));
        let usual = own_errors.iter().sum::<f64>() / rows.len() as f64;
        let mut spread = Spread {
            learner: None,
            usual: usual.max(f64::MIN_POSITIVE.sqrt()),
        };
        let mut rising = rows.to_vec();
        rising.sort_unstable();
        rising.dedup();
        let folds = set.folds_by(&set.by_groups(), &rising, FOLDS, FOLDS, self.seed);
        let has_columns = set.batch.columns().width() > 0;
        if rows.len() < LEAST_SPREAD_ROWS || !has_columns || folds.is_empty() {
            let spreads = vec![spread.usual; rows.len()];
            return Ok((spread, spreads));
        }

        let task = Task {
            rows: &rising,
            folds: &folds,
            ..*task
        };
        let config = ip_trees::Config {
            seed: self.seed,
            ..SPREAD_TREES
        };
        let scale = Scale::straight(&own_errors);
        let learner = Learner::train(Method::Trees(&config), scale, &errors, &task, observer)?;
        let mut by_row = vec![spread.usual; set.labels.rows()];
        let held_out = spread.floored(learner.predict_held_out(&task)?);
        for (row, own) in held_out_rows(&folds).into_iter().zip(held_out) {
            by_row[row] = own;
        }
        spread.learner = Some(learner);
        Ok((spread, rows.iter().map(|&row| by_row[row]).collect()))
    }
}

/// The range of the linear learner's amounts on the task's rows, if they differ.
fn trend(mean: &Mean, task: &Task) -> Result<Option<[f64; 2]>, Error> {
    let Some(linear) = mean.learners.first() else {
        return Ok(None);
    };
    let amounts = linear.predict(&task.set.batch.select(task.rows), None)?;
    let low = amounts.iter().copied().fold(f64::INFINITY, f64::min);
    let high = amounts.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    Ok((low < high).then_some([low, high]))
}

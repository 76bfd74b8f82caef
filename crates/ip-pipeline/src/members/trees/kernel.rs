//! Where the remembered rows lie in the space of scores, and how wide they are.
//!
//! A wide kernel is not noisy, but it blurs the classes together. So each row is pushed along its own
//! class's score, by the kernel's variance. At a point z, a row of class c with scores s then weighs
//! `Normal(z; s, variance) * exp(z_c - s_c)`, up to a constant. If the scores are calibrated, the
//! expected mass of class c is in proportion to `exp(z_c)` at any width, which is their softmax.
//!
//! The narrower the kernel, the nearer to z are the rows that weigh most, and the more they explain.
//! So a wider one is chosen only if it predicts better.

use ip_core::{Gaussians, Memory, Query};
use ip_prob::{Labels, LogProbabilities};
use ndarray::{Array1, Array2};

use super::scored::{Representatives, Scored};
use crate::error::Error;
use crate::training_set::TrainingSet;

/// A kernel is judged on about this many held-out rows.
const JUDGED_ROWS: usize = 2000;

/// A wider kernel must lower the loss by this share.
const LEAST_GAIN: f64 = 0.002;

/// The log-probability of a class whose remembered rows are all hidden.
const LEAST_LOG: f32 = -30.0;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Kernel {
    /// The standard deviation of every row.
    width: f32,
    /// The share of its distance from the prior's scores that a row keeps.
    spread: f32,
}

/// The last draws each class nearly to one point, and is then close to the softmax of any scores.
const KERNELS: [Kernel; 5] = [
    Kernel::new(1.0, 1.0),
    Kernel::new(2.0, 1.0),
    Kernel::new(4.0, 1.0),
    Kernel::new(8.0, 1.0),
    Kernel::new(8.0, 0.05),
];

impl Kernel {
    const fn new(width: f32, spread: f32) -> Self {
        Self { width, spread }
    }

    /// The kernel that best predicts the held-out rows. Without any, the one that is least noisy.
    pub fn choose(
        remembered: &Representatives,
        held_out: &Scored,
        set: &TrainingSet,
    ) -> Result<Self, Error> {
        if held_out.rows.is_empty() {
            return Ok(KERNELS[KERNELS.len() - 1]);
        }
        let class_weights = set.labels.select(&held_out.rows).class_weights();
        let judged = held_out.representatives(set.labels, &class_weights, JUDGED_ROWS)?;
        let mut best = (f64::INFINITY, KERNELS[0]);
        for kernel in KERNELS {
            let logs = kernel.predict_held_out(remembered, &judged.scored, set)?;
            let loss = total_loss(&logs, &judged.labels);
            if loss < best.0 * (1.0 - LEAST_GAIN) {
                best = (loss, kernel);
            }
        }
        Ok(best.1)
    }

    /// The posterior of each held-out row, without the remembered rows of its own group.
    pub fn predict_held_out(
        self,
        remembered: &Representatives,
        held_out: &Scored,
        set: &TrainingSet,
    ) -> Result<LogProbabilities, Error> {
        let memory = self.memory(remembered, set.groups_of(&remembered.scored.rows))?;
        let groups = set.groups_of(&held_out.rows);
        let query = Query::at(held_out.points.view()).hiding(&groups);
        let logs = memory.posterior(&query).map_err(ip_nn::Error::from)?.values;
        Ok(LogProbabilities::from_scores(
            logs.mapv(|log| log.max(LEAST_LOG).into()),
        )?)
    }

    /// The remembered rows as Gaussians, with these identities.
    pub fn memory(
        self,
        remembered: &Representatives,
        ids: Vec<u32>,
    ) -> Result<Memory, ip_nn::Error> {
        let labels = &remembered.labels;
        let variance = self.width * self.width;
        let centre = prior_point(labels);
        let mut means = (&remembered.scored.points - &centre) * self.spread + &centre;
        for (mut mean, &class) in means.rows_mut().into_iter().zip(labels.indices()) {
            if mean.len() == 1 {
                mean[0] += variance * (class as f32 - 0.5);
            } else {
                mean -= variance / mean.len() as f32;
                mean[class as usize] += variance;
            }
        }
        let log_vars = Array2::from_elem(means.dim(), variance.ln());
        let gaussians = Gaussians::new(means.view(), log_vars.view())?;
        let classes = Labels::new(labels.indices().to_vec(), labels.classes())?;
        let log_weights = Vec::from_iter((0..labels.rows()).map(|row| labels.weight(row).ln()));
        let memory = Memory::new(gaussians, classes)?;
        Ok(memory.with_ids(ids)?.with_log_weights(log_weights)?)
    }
}

/// The centred scores that give the classes' frequencies.
fn prior_point(labels: &Labels) -> Array1<f32> {
    let weights = labels.class_weights();
    let least = weights
        .iter()
        .copied()
        .filter(|&weight| weight > 0.0)
        .fold(f64::MAX, f64::min);
    let logs = Array1::from_iter(weights.iter().map(|weight| weight.max(least).ln() as f32));
    match logs.len() {
        ..=2 => Array1::from_elem(1, logs[logs.len() - 1] - logs[0]),
        classes => &logs - logs.sum() / classes as f32,
    }
}

fn total_loss(logs: &LogProbabilities, truth: &Labels) -> f64 {
    let logs = logs.view();
    let loss =
        |(row, &class): (usize, &u32)| -logs[[row, class as usize]] * f64::from(truth.weight(row));
    truth.indices().iter().enumerate().map(loss).sum()
}

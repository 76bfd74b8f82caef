//! Choosing the rows that a finished model remembers.

use std::collections::BTreeMap;

use ip_core::{Gaussians, Memory, Targets};
use ip_prob::{Inputs, InvalidSetting, Selection};
use rand::RngExt;
use rand::seq::IndexedRandom;
use serde::{Deserialize, Serialize};

use crate::encoder::{Encoder, encode_all};
use crate::error::Error;
use crate::limits::check_values;
use crate::schedule::Rng;

/// Which rows the finished model remembers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Keep {
    /// The memory as training left it, each row encoded by the weights of its own step.
    Window,
    /// Up to this many training rows, encoded by the final weights. Every class keeps at least one
    /// row, and the rows are weighted to keep the classes' priors.
    Rows(usize),
}

impl Keep {
    /// Checks that what is kept of `rows` training rows, at so many values a row, can be held.
    ///
    /// # Errors
    /// If it cannot, or nothing would be kept.
    pub fn check(self, rows: usize, values_a_row: usize) -> Result<(), InvalidSetting> {
        let Self::Rows(kept) = self else {
            return Ok(());
        };
        InvalidSetting::check(kept > 0, "keep", "at least 1", kept)?;
        check_values("keep", kept.min(rows), values_a_row)
    }
}

/// A memory of about `budget` training rows as `encoder` sees them, under the first of `labels`.
/// The rows are chosen as [`Keep::Rows`] says, and their identities are their indices. If those
/// labels have weights, each class keeps its total weight.
///
/// # Errors
/// If the labels do not fit the inputs, or the encoder fails.
///
/// # Panics
/// If `labels` is empty.
pub fn remember_rows(
    encoder: &dyn Encoder,
    inputs: &dyn Inputs,
    labels: &[&Targets],
    budget: usize,
    rng: &mut Rng,
) -> Result<Memory, Error> {
    for labels in labels {
        ip_prob::Error::check_count("labels", inputs.row_count(), labels.rows())?;
    }
    let (rows, log_weights) = choose_rows(labels, budget, rng);
    let chosen = Selection {
        inputs,
        rows: &rows,
    };
    let encoded = encode_all(encoder, &chosen)?;
    let gaussians = Gaussians::from_halves(encoded.view())?;
    let memory = Memory::new(gaussians, labels[0].select(&rows))?;
    let ids = rows.iter().map(|&row| row as u32).collect();
    Ok(memory.with_ids(ids)?.with_log_weights(log_weights)?)
}

/// About `budget` rows, each with the logarithm of how many training rows it stands for.
///
/// Rows are grouped by their labels, and the budget is shared evenly, so a rare class is kept
/// whole. Every group keeps a row, even if that passes the budget.
fn choose_rows(all_labels: &[&Targets], budget: usize, rng: &mut Rng) -> (Vec<usize>, Vec<f32>) {
    let mut groups: BTreeMap<Vec<usize>, Vec<usize>> = BTreeMap::new();
    for row in 0..all_labels[0].rows() {
        let classes = all_labels.iter().map(|labels| top_class(labels, row));
        groups.entry(classes.collect()).or_default().push(row);
    }
    let mut groups: Vec<_> = groups.into_values().collect();
    groups.sort_by_key(Vec::len);

    let mut kept = Vec::new();
    for (index, group) in groups.iter().enumerate() {
        let even_share = budget.saturating_sub(kept.len()) / (groups.len() - index);
        let count = even_share.clamp(1, group.len());
        if let Some(weights) = all_labels[0].weights() {
            kept.extend(sample_by_weight(group, weights, count, rng));
            continue;
        }
        let log_weight = (group.len() as f32 / count as f32).ln();
        kept.extend(group.sample(rng, count).map(|&row| (row, log_weight)));
    }
    // The kernel goes class by class, and reads a large memory fastest in that order.
    kept.sort_by_key(|&(row, _)| (top_class(all_labels[0], row), row));
    kept.into_iter().unzip()
}

/// `count` of the rows of `group`, with log-weights that keep its total weight.
///
/// This is priority sampling: a row is kept with a chance in proportion to its weight, or surely
/// if it is heavy enough, and stands for its weight over that chance.
fn sample_by_weight(
    group: &[usize],
    weights: &[f32],
    count: usize,
    rng: &mut Rng,
) -> Vec<(usize, f32)> {
    let weight = |row: usize| f64::from(weights[row]);
    let with_priority = |&row: &usize| (weight(row) / (1.0 - rng.random::<f64>()), row);
    let mut ranked = Vec::from_iter(group.iter().map(with_priority));
    let mut threshold = 0.0;
    if count < ranked.len() {
        let (_, first_dropped, _) =
            ranked.select_nth_unstable_by(count, |a, b| b.0.total_cmp(&a.0));
        threshold = first_dropped.0;
        ranked.truncate(count);
    }
    let stands_for = |row: usize| weight(row).max(threshold);
    let total: f64 = group.iter().map(|&row| weight(row)).sum();
    let kept_total: f64 = ranked.iter().map(|&(_, row)| stands_for(row)).sum();
    let log_weight = |row: usize| (stands_for(row) * total / kept_total).ln() as f32;
    ranked
        .iter()
        .map(|&(_, row)| (row, log_weight(row)))
        .collect()
}

fn top_class(labels: &Targets, row: usize) -> usize {
    let shares = match labels {
        Targets::Hard(labels) => return labels.indices()[row] as usize,
        Targets::Soft(labels) => labels.view(),
        Targets::Wide(_) => return 0,
    };
    (0..shares.ncols())
        .max_by(|&a, &b| shares[[row, a]].total_cmp(&shares[[row, b]]))
        .unwrap_or(0)
}

//! Choosing the rows that a finished model remembers.

use std::collections::BTreeMap;

use ip_core::Targets;
use ip_nn::Rng;
use rand::seq::IndexedRandom;

use crate::Supervision;

/// About `budget` rows, each with the logarithm of how many training rows it stands for.
///
/// Rows are grouped by their labels, and the budget is shared evenly, so a rare class is kept
/// whole. Every group keeps a row, even if that passes the budget.
pub(crate) fn choose_rows(supervision: &Supervision, budget: usize, rng: &mut Rng) -> (Vec<usize>, Vec<f32>) {
    let all_labels = Vec::from_iter(
        [&supervision.labels].into_iter().chain(supervision.degrees.iter().map(|d| &d.labels)),
    );
    let mut groups: BTreeMap<Vec<usize>, Vec<usize>> = BTreeMap::new();
    for row in 0..supervision.labels.rows() {
        groups.entry(all_labels.iter().map(|labels| top_class(labels, row)).collect()).or_default().push(row);
    }
    let mut groups: Vec<_> = groups.into_values().collect();
    groups.sort_by_key(Vec::len);

    let mut kept = Vec::new();
    for (index, group) in groups.iter().enumerate() {
        let count = (budget.saturating_sub(kept.len()) / (groups.len() - index)).clamp(1, group.len());
        let log_weight = (group.len() as f32 / count as f32).ln();
        kept.extend(group.choose_multiple(rng, count).map(|&row| (row, log_weight)));
    }
    // The kernel goes class by class, and reads a large memory fastest in that order.
    kept.sort_by_key(|&(row, _)| (top_class(&supervision.labels, row), row));
    kept.into_iter().unzip()
}

fn top_class(labels: &Targets, row: usize) -> usize {
    let shares = match labels {
        Targets::Hard(labels) => return labels.indices()[row] as usize,
        Targets::Soft(labels) => labels.view(),
        Targets::Wide(vectors) => vectors.view(),
    };
    (0..shares.ncols()).max_by(|&a, &b| shares[[row, a]].total_cmp(&shares[[row, b]])).unwrap_or(0)
}

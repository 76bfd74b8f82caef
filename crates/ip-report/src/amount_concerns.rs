//! What a reviewer should know before trusting a model of amounts.

use ip_eval::ClusteredMean;

use crate::amount_facts::ScoredAmounts;
use crate::facts::Facts;
use crate::wording::{amount, percent};

/// Intervals are off if their coverage misses by this much, and by more than chance.
const NOTABLE_MISS: f64 = 0.03;

/// A bias matters from this share of the RMSE.
const NOTABLE_BIAS: f64 = 0.15;

pub(crate) fn concerns(facts: &Facts, scored: &ScoredAmounts) -> [Option<String>; 4] {
    [
        no_better_than_baseline(facts, scored),
        worse_than_estimated(facts, scored),
        bias(scored),
        miscoverage(scored),
    ]
}

fn mean(scored: &ScoredAmounts, of_row: impl Fn(usize) -> f64) -> ClusteredMean {
    let values = Vec::from_iter((0..scored.rows.len()).map(of_row));
    ClusteredMean::of_rows(&values, scored.truth.weights())
}

fn no_better_than_baseline(facts: &Facts, scored: &ScoredAmounts) -> Option<String> {
    let constant = facts.description.amounts.as_ref()?.mean;
    let gain = mean(scored, |row| {
        (constant - scored.amounts()[row]).powi(2) - scored.error(row).powi(2)
    });
    let is_better = gain.mean > gain.margin;
    (!is_better).then(|| "On these rows, the model is not clearly better than the baseline.".into())
}

fn worse_than_estimated(facts: &Facts, scored: &ScoredAmounts) -> Option<String> {
    let estimate = facts.description.amounts.as_ref()?.estimates.last()?;
    let [_, most_expected] = estimate.rmse_interval;
    let squares = mean(scored, |row| scored.error(row).powi(2));
    (squares.mean - squares.margin > most_expected.powi(2)).then(|| {
        format!(
            "The model does worse here than when it was fitted: its RMSE is {}, against {} then.",
            amount(scored.summary.rmse),
            amount(estimate.summary.rmse)
        )
    })
}

fn bias(scored: &ScoredAmounts) -> Option<String> {
    let bias = mean(scored, |row| scored.error(row));
    let size = bias.mean.abs();
    (size > bias.margin && size > NOTABLE_BIAS * scored.summary.rmse).then(|| {
        let side = if bias.mean > 0.0 { "high" } else { "low" };
        format!(
            "The predictions are {} too {side} on average.",
            amount(size)
        )
    })
}

fn miscoverage(scored: &ScoredAmounts) -> Option<String> {
    let held = mean(scored, |row| f64::from(scored.holds(row)));
    let shortfall = scored.coverage - held.mean;
    (shortfall > NOTABLE_MISS && shortfall > held.margin).then(|| {
        format!(
            "The intervals are too narrow here: they should hold {} of the amounts, and hold {}.",
            percent(scored.coverage),
            percent(held.mean)
        )
    })
}

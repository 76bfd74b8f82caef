//! What `fit` says about amounts.

use ip_data::quoted;
use ip_pipeline::{AmountDescription, AmountEstimate, AmountVerdict};
use ip_report::wording::amount;
use ip_terminal::output::{note, percent};

use crate::aligned::aligned;

pub fn describe_label(column: &str, amounts: &[f64]) {
    let least = amounts.iter().copied().fold(f64::INFINITY, f64::min);
    let largest = amounts.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    note(format_args!(
        "  label {}, with amounts from {} to {}",
        quoted(column),
        amount(least),
        amount(largest)
    ));
}

/// What held-out rows showed.
pub fn describe_model(described: &AmountDescription) {
    match &described.verdict {
        Some(verdict) => describe_estimates(&described.estimates, verdict),
        None => note("There are too few rows to test the model on any."),
    }
    note(format_args!("The mean comes from {}.", stack(described)));
}

fn describe_estimates(estimates: &[AmountEstimate], verdict: &AmountVerdict) {
    note(format_args!(
        "On {} {} that no setting was tuned on, with 95% intervals:",
        verdict.baseline.summary.rows, verdict.judged_on
    ));
    let mut table = vec![["model", "RMSE", "MAE", "R²"].map(String::from).into()];
    for estimate in estimates.iter().chain([&verdict.baseline]) {
        let summary = &estimate.summary;
        let [low, high] = estimate.rmse_interval.map(amount);
        table.push(vec![
            estimate.model.clone(),
            format!("{} ({low} to {high})", amount(summary.rmse)),
            amount(summary.mae),
            summary.r2.map_or_default(|r2| format!("{r2:.3}")),
        ]);
    }
    for line in aligned(&table) {
        note(format_args!("  {line}"));
    }
    if let Some(scores) = estimates.last().and_then(|whole| whole.summary.intervals) {
        note(format_args!(
            "Intervals for a coverage of {} held {} of those amounts, and were {} wide on average.",
            scores.target_coverage.unwrap_or_default(),
            percent(scores.coverage),
            amount(scores.mean_width)
        ));
    }
    if !verdict.beats_baseline {
        note("On these rows the model is no better than predicting the mean, beyond chance.");
    }
}

/// The learners and their weights, in words.
pub fn stack(described: &AmountDescription) -> String {
    if described.learners.is_empty() {
        return "the training amounts alone".into();
    }
    let shares = described.learners.iter();
    let shares = shares.map(|share| format!("{} ({:.2})", share.learner, share.weight));
    Vec::from_iter(shares).join(", ")
}

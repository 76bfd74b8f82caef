//! The scores of amounts, for `evaluate` and `score`.

use anyhow::Result;
use ip_eval::{AmountOutcomes, AmountSummary};
use ip_prob::Labels;
use ip_report::wording::amount;
use ip_terminal::output::{percent, print_fields, print_json};
use serde::Serialize;

#[derive(Serialize)]
struct Scores<'a> {
    #[serde(flatten)]
    summary: &'a AmountSummary,
    baseline: Option<AmountSummary>,
}

/// The baseline always predicts `training_mean`, if that is known.
pub fn print_amount_scores(
    summary: &AmountSummary,
    truth: &Labels,
    training_mean: Option<f64>,
    json: bool,
) -> Result<()> {
    let baseline = training_mean.map(|mean| {
        let means = vec![mean; truth.rows()];
        AmountOutcomes::new(&means, truth).map(|outcomes| outcomes.summary())
    });
    let baseline = baseline.transpose()?;
    if json {
        return print_json(&Scores { summary, baseline });
    }
    let beside_baseline = |score: fn(&AmountSummary) -> f64| match &baseline {
        Some(baseline) => {
            let [own, other] = [summary, baseline].map(score).map(amount);
            format!("{own} (the training mean: {other})")
        }
        None => amount(score(summary)),
    };
    let mut fields = vec![
        ("rows", summary.rows.to_string()),
        ("RMSE", beside_baseline(|summary| summary.rmse)),
        ("MAE", beside_baseline(|summary| summary.mae)),
    ];
    fields.extend(summary.r2.map(|r2| ("R²", format!("{r2:.4}"))));
    fields.push(("bias", amount(summary.bias)));
    fields.extend(summary.crps.map(|crps| ("CRPS", amount(crps))));
    if let Some(scores) = summary.intervals {
        let target = scores.target_coverage;
        let target = target.map_or_default(|share| format!(" (target: {})", percent(share)));
        fields.push(("coverage", percent(scores.coverage) + &target));
        fields.push(("mean width", amount(scores.mean_width)));
    }
    let fields = fields.into_iter().map(|(name, text)| (name.into(), text));
    print_fields(&Vec::from_iter(fields))
}

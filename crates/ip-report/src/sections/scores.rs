//! The scores beside the baseline's, each with its meaning.

use ip_eval::Summary;
use ip_plot::{Content, Page};

use crate::error::Error;
use crate::facts::{Facts, Labelled};
use crate::wording::{percent, percent_if_any};

/// A score's name, how to show it, and what it means.
type Score = (&'static str, fn(&Summary) -> String, &'static str);

const SCORES: [Score; 7] = [
    (
        "Accuracy",
        |summary| percent(summary.accuracy),
        "The share of rows whose likeliest class is the true one.",
    ),
    (
        "AUROC",
        |summary| decimal(summary.auroc, "–"),
        "The chance that a row of a class gets a higher probability of it than another row does. It is the area under the ROC curve.",
    ),
    (
        "Probability accuracy",
        |summary| percent(summary.probability_accuracy),
        "The geometric mean of the probability given to the true class. It punishes confident mistakes.",
    ),
    (
        "Log loss",
        |summary| decimal(summary.log_loss, "infinite"),
        "Minus the logarithm of that. Lower is better.",
    ),
    (
        "Robustness",
        |summary| percent(summary.robustness),
        "A mean of the same probabilities that dwells on the worst rows.",
    ),
    (
        "Brier score",
        |summary| decimal(Some(summary.brier_score), ""),
        "The mean squared error of the probabilities. Lower is better.",
    ),
    (
        "Calibration error",
        |summary| percent(summary.ece),
        "The average gap between how sure the model is and how often it is right. Lower is better.",
    ),
];

fn decimal(value: Option<f64>, otherwise: &str) -> String {
    value.map_or(otherwise.into(), |value| format!("{value:.3}"))
}

pub(crate) fn write(page: &mut Page, facts: &Facts, labelled: &Labelled) -> Result<(), Error> {
    let assessment = &labelled.assessment;
    let outcomes = labelled.outcomes();
    let own_groups = Vec::from_iter(0..labelled.rows.len() as u32);
    let [low, high] = outcomes.accuracy_interval(&own_groups);
    page.heading("Scores");
    page.paragraph(&format!(
        "The baseline gives every row the class frequencies of {}. With this many rows, the model's true accuracy \
         lies between {} and {}, at 95% confidence.",
        if assessment.baseline_is_from_training {
            "the training rows"
        } else {
            "these rows"
        },
        percent(low),
        percent(high)
    ));
    let line = |(name, show, meaning): Score| {
        let model = show(&labelled.summary);
        [name, &model, &show(&assessment.baseline), meaning].map(Content::text)
    };
    let mut lines = Vec::from(SCORES.map(line));
    if let Some(class) = assessment.positive_class {
        let meaning = format!(
            "The precision for {}, averaged along the precision-recall curve.",
            facts.class(class)
        );
        let model = percent_if_any(assessment.average_precision);
        let guess = percent(assessment.per_class[class].share);
        lines.insert(
            2,
            ["Average precision", &model, &guess, &meaning].map(Content::text),
        );
    }
    let columns = ["Score", "Model", "Baseline", "Meaning"];
    page.records(&columns, lines.into_iter().map(Vec::from));
    Ok(())
}

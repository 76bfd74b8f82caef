//! What a reviewer should know before trusting the model.

use ip_eval::{ClusteredMean, constant_predictions};

use crate::amount_concerns;
use crate::facts::{Facts, Labelled};
use crate::wording::{count, listed, named, percent};

const MOST_NAMES: usize = 5;

/// Scores of a class with fewer rows are too rough to rely on.
const LEAST_CLASS_ROWS: usize = 30;

/// One of at least this many columns dominates if it has this share of the importance.
const LEAST_COLUMNS: usize = 4;
const DOMINANT_SHARE: f64 = 0.6;

/// Probabilities are off if they miss by this much on average, and by more than chance.
const NOTABLE_MISS: f64 = 0.02;

/// A class is mostly missed below this recall.
const LOW_RECALL: f64 = 0.25;

/// One sentence or two for each, the gravest first.
pub(crate) fn concerns(facts: &Facts) -> Vec<String> {
    let mut found = vec![leak(facts)];
    if let Some(labelled) = &facts.labelled {
        found.extend([
            training_rows(facts),
            unseen_classes(facts, labelled),
            no_better_than_baseline(facts, labelled),
            worse_than_estimated(facts, labelled),
            miscalibration(labelled),
            few_rows(facts, labelled),
            missed_class(facts, labelled),
        ]);
    }
    if let Some(scored) = facts.scored_amounts() {
        found.push(training_rows(facts));
        found.extend(amount_concerns::concerns(facts, scored));
    }
    found.extend([
        drifted_columns(facts),
        drifted_predictions(facts),
        novel_rows(facts),
    ]);
    found.into_iter().flatten().collect()
}

fn leak(facts: &Facts) -> Option<String> {
    const ADVICE: &str = "Check that it is known before the outcome is.";
    if let Some(telltale) = facts.description.findings.telltales.first() {
        return Some(format!(
            "The column {} all but gives the answer away: alone, it {} for {} of the training rows. {ADVICE}",
            named(&telltale.column),
            if facts.amounts.is_some() {
                "gave the right band of amounts"
            } else {
                "was right"
            },
            percent(telltale.accuracy)
        ));
    }
    let drivers = &facts.drivers.as_ref()?.features;
    let first = drivers.first()?;
    (drivers.len() >= LEAST_COLUMNS && first.share >= DOMINANT_SHARE).then(|| {
        format!(
            "The model leans on one column: {} has {} of the importance. {ADVICE}",
            named(&first.feature),
            percent(first.share)
        )
    })
}

fn training_rows(facts: &Facts) -> Option<String> {
    let has_classes = facts.description.classes.len() > 1;
    (has_classes && facts.pipeline.check_training_rows(facts.data).is_ok()).then(|| {
        "These seem to be the rows that the model was fitted on, so every score here flatters it."
            .into()
    })
}

fn unseen_classes(facts: &Facts, labelled: &Labelled) -> Option<String> {
    let known = facts.description.classes.len();
    let rows: usize = labelled.truth.class_rows().iter().skip(known).sum();
    (rows > 0).then(|| {
        format!(
            "Rows whose label the model never saw, and cannot predict: {}.",
            count(rows)
        )
    })
}

/// The mean of one value for each labelled row, with its 95% margin.
fn mean(labelled: &Labelled, of_row: impl Fn(usize) -> f64) -> ClusteredMean {
    let rows = 0..labelled.rows.len();
    let values = Vec::from_iter(rows.map(of_row));
    ClusteredMean::of_rows(&values, labelled.truth.weights())
}

fn no_better_than_baseline(facts: &Facts, labelled: &Labelled) -> Option<String> {
    let outcomes = labelled.outcomes();
    let own_shares = outcomes.class_shares();
    let frequencies = facts.pipeline.class_frequencies().unwrap_or(&own_shares);
    let baseline = constant_predictions(frequencies, 1).ok()?;
    let gain = mean(labelled, |row| {
        let class = labelled.truth.indices()[row] as usize;
        let expected = baseline.view().get((0, class)).copied();
        expected.map_or(0.0, |log| outcomes.true_log_probabilities()[row] - log)
    });
    let is_better = gain.mean > gain.margin;
    (!is_better).then(|| {
        "On these rows, the model's probabilities are not clearly better than the baseline's."
            .into()
    })
}

fn worse_than_estimated(facts: &Facts, labelled: &Labelled) -> Option<String> {
    let estimate = facts.description.estimates.last()?;
    let [least_expected, _] = estimate.intervals?.probability_accuracy;
    let own_groups = Vec::from_iter(0..labelled.rows.len() as u32);
    let [_, most_found] = labelled
        .outcomes()
        .probability_accuracy_interval(&own_groups);
    (most_found < least_expected).then(|| {
        format!(
            "The model does worse here than when it was fitted: its probability accuracy is {}, against {} then.",
            percent(labelled.summary.probability_accuracy),
            percent(estimate.summary.probability_accuracy)
        )
    })
}

fn miscalibration(labelled: &Labelled) -> Option<String> {
    let excess = mean(labelled, |row| {
        let class = labelled.predicted.top_class(row);
        let is_right = class == labelled.truth.indices()[row] as usize;
        labelled.predicted.view()[[row, class]].exp() - f64::from(is_right)
    });
    let size = excess.mean.abs();
    (size > NOTABLE_MISS && size > excess.margin).then(|| {
        format!(
            "The model is too {} here: it expects to be right for {} of the rows, and is right for {}.",
            if excess.mean > 0.0 { "sure" } else { "cautious" },
            percent(labelled.summary.accuracy + excess.mean),
            percent(labelled.summary.accuracy)
        )
    })
}

fn few_rows(facts: &Facts, labelled: &Labelled) -> Option<String> {
    let per_class = labelled.assessment.per_class.iter().enumerate();
    let rare = per_class.filter(|(_, scores)| scores.rows < LEAST_CLASS_ROWS);
    let names = Vec::from_iter(rare.map(|(class, _)| facts.class(class)));
    (!names.is_empty()).then(|| {
        format!(
            "There are fewer than {LEAST_CLASS_ROWS} rows of {}, so scores that depend on those rows are rough.",
            listed(names, MOST_NAMES)
        )
    })
}

fn missed_class(facts: &Facts, labelled: &Labelled) -> Option<String> {
    let assessment = &labelled.assessment;
    let class = assessment.positive_class?;
    let recall = assessment.recall?;
    (assessment.cost.is_none() && recall < LOW_RECALL).then(|| {
        format!(
            "Taking the likelier class finds only {} of the {} rows. If they matter most, choose a lower threshold from the table below.",
            percent(recall),
            facts.class(class)
        )
    })
}

fn drifted_columns(facts: &Facts) -> Option<String> {
    let drifted = facts.drift.drifted_columns().into_iter();
    let names = Vec::from_iter(drifted.map(|column| named(&column.column)));
    (!names.is_empty()).then(|| {
        format!(
            "These rows differ from the training rows in {}. See Drift below.",
            listed(names, MOST_NAMES)
        )
    })
}

fn drifted_predictions(facts: &Facts) -> Option<String> {
    let has_drifted = facts.drift.predictions.as_ref()?.drifted;
    has_drifted.then(|| {
        "The predictions have moved from those of the training rows. See Drift below.".into()
    })
}

fn novel_rows(facts: &Facts) -> Option<String> {
    let novelty = facts.drift.novelty.filter(|novelty| novelty.drifted)?;
    Some(format!(
        "{} of the rows are unlike the training rows, so their predictions should not be trusted.",
        percent(novelty.share)
    ))
}

//! The opening: what the model predicts, from what, how well, and anything worrying.

use ip_pipeline::Schema;
use ip_plot::Page;

use crate::amount_facts::ScoredAmounts;
use crate::concerns::concerns;
use crate::facts::{Facts, Labelled};
use crate::wording::{amount, count, listed, named, percent};

const MOST_CLASSES: usize = 6;
const MOST_DRIVERS: usize = 3;

pub(crate) fn write(page: &mut Page, facts: &Facts) {
    page.heading("Summary");
    page.paragraph(&purpose(facts));
    match &facts.labelled {
        Some(labelled) => {
            page.paragraph(&quality(facts, labelled));
            if let Some(decisions) = decisions(facts, labelled) {
                page.paragraph(&decisions);
            }
        }
        None => page.paragraph(&match facts.scored_amounts() {
            Some(scored) => quality_of_amounts(scored),
            None => without_labels(facts),
        }),
    }
    page.subheading("What to look into");
    let concerns = concerns(facts);
    if concerns.is_empty() {
        page.paragraph(if facts.has_labels() {
            "The checks found nothing: no sign of a leak, of drift, of misplaced confidence, or of a fall since the fit. They cannot tell whether the model is fair, or whether its columns may be used."
        } else {
            "The checks found no sign of a leak or of drift. Without labels, they cannot tell how often the model is right."
        });
    } else {
        page.list(&concerns);
    }
}

fn purpose(facts: &Facts) -> String {
    let description = facts.description;
    let classes = Vec::from_iter((0..description.classes.len()).map(|class| facts.class(class)));
    let inputs = match &description.schema {
        Schema::Images(_) => "an image".into(),
        Schema::Table { columns, texts, .. } => match (columns.len(), texts.len()) {
            (0, _) => "text".into(),
            (1, 0) => "one column".into(),
            (1, _) => "one column and text".into(),
            (many, 0) => format!("{} columns", count(many)),
            (many, _) => format!("{} columns and text", count(many)),
        },
    };
    let outputs = match description.amounts {
        Some(_) => "each row a mean and an interval".into(),
        None => format!(
            "a probability to each class: {}",
            listed(classes, MOST_CLASSES)
        ),
    };
    let mut text = format!(
        "The model predicts {} from {inputs}. It gives {outputs}. It was fitted on {} rows.",
        named(&description.label),
        count(description.training_rows)
    );
    if let Some(drivers) = &facts.drivers {
        let first = drivers.features.iter().take(MOST_DRIVERS);
        let names = Vec::from_iter(first.map(|driver| named(&driver.feature)));
        text += &format!(" It relies most on {}.", listed(names, MOST_DRIVERS));
    }
    text
}

fn quality(facts: &Facts, labelled: &Labelled) -> String {
    let assessment = &labelled.assessment;
    let mut text = format!(
        "It is judged here on {} rows that have a label, and is right for {} of them. \
         The baseline knows only how common each class is, and is right for {}.",
        count(labelled.rows.len()),
        percent(labelled.summary.accuracy),
        percent(assessment.baseline.accuracy)
    );
    if let (Some(class), Some(auroc)) = (assessment.positive_class, labelled.summary.auroc) {
        let name = facts.class(class);
        text += &format!(
            " The class {name} has {} of the rows. Given one such row and one other, the model picks the {name} one \
             {} of the time, where a guess would get 50%.",
            percent(assessment.per_class[class].share),
            percent(auroc)
        );
    }
    text
}

fn quality_of_amounts(scored: &ScoredAmounts) -> String {
    let held = scored.summary.intervals.map_or_default(|it| it.coverage);
    format!(
        "It is judged here on {} rows that have an amount, and is off by {} on average. \
         The baseline knows only the mean of the training rows, and is off by {}. \
         Its intervals are meant to hold {} of the amounts, and hold {}.",
        count(scored.rows.len()),
        amount(scored.summary.mae),
        amount(scored.baseline.mae),
        percent(scored.coverage),
        percent(held)
    )
}

fn decisions(facts: &Facts, labelled: &Labelled) -> Option<String> {
    let mut sentences = Vec::new();
    if let Some(cost) = &labelled.assessment.cost {
        sentences.push(format!(
            "With the given costs, its decisions cost {:.3} a row. Without a model, the cheapest rule is always {}, at {:.3}.",
            cost.decision,
            facts.class(cost.best_constant_class),
            cost.best_constant
        ));
    }
    if let Some(sets) = &labelled.assessment.sets {
        sentences.push(format!(
            "Its sets of likely classes are meant to hold the true one for {} of the rows. They do for {}, and {} of them name a single class.",
            percent(sets.target),
            percent(sets.scores.overall.coverage),
            percent(sets.scores.overall.single_class)
        ));
    }
    (!sentences.is_empty()).then(|| sentences.join(" "))
}

fn without_labels(facts: &Facts) -> String {
    let mut text = format!(
        "These {} rows have no labels, so the model cannot be scored on them.",
        count(facts.data.rows())
    );
    let description = facts.description;
    if let Some(amounts) = &description.amounts
        && let Some((estimate, verdict)) = amounts.estimates.last().zip(amounts.verdict.as_ref())
    {
        text += &format!(
            " When it was fitted, it was off by {} on average, on {} {}. The baseline knows only the mean, and was off by {}.",
            amount(estimate.summary.mae),
            count(estimate.summary.rows),
            verdict.judged_on,
            amount(verdict.baseline.summary.mae)
        );
    }
    if let (Some(estimate), Some(verdict)) =
        (description.estimates.last(), &description.findings.verdict)
    {
        let rows = verdict.judged_on;
        text += &format!(
            " When it was fitted, it was right for {} of {} {rows}. The baseline knows only how common each class is, and was right for {}.",
            percent(estimate.summary.accuracy),
            count(estimate.summary.rows),
            percent(verdict.baseline.summary.accuracy)
        );
    }
    text
}

//! What follows from flagging rows at each of some probabilities.

use ip_eval::OperatingPoint;
use ip_plot::{Content, Page};

use crate::facts::{Facts, Labelled};
use crate::wording::{count, percent, percent_if_any};

const THRESHOLDS: [f64; 15] = [
    0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9,
];

/// Thresholds below this part of the class's share flag nearly every row.
const LEAST_PART_OF_SHARE: f64 = 0.15;

pub(crate) fn write(page: &mut Page, facts: &Facts, labelled: &Labelled) {
    page.heading("Thresholds");
    match labelled.assessment.positive_class {
        Some(class) => of_positive_class(page, facts, labelled, class),
        None => of_confidence(page, labelled),
    }
}

fn of_positive_class(page: &mut Page, facts: &Facts, labelled: &Labelled, class: usize) {
    let name = facts.class(class);
    let least = LEAST_PART_OF_SHARE * labelled.assessment.per_class[class].share;
    let mut thresholds = Vec::from_iter(THRESHOLDS.into_iter().filter(|&one| one >= least));
    let mut text = format!(
        "Each line flags the rows whose probability of {name} is at least the threshold. \
         Missed rows are {name} but not flagged, and false alarms are flagged wrongly."
    );
    let mut columns = vec![
        "Threshold",
        "Flagged",
        "Precision",
        "Recall",
        "Missed",
        "False alarms",
    ];
    let costs = labelled.assessment.cost.as_ref();
    let costs = costs.map(|cost| [class, 1 - class].map(|one| cost.per_class[one].cost_of_miss));
    if let Some([of_miss, of_alarm]) = costs {
        let cheapest = of_alarm / (of_miss + of_alarm);
        text += &format!(
            " A miss costs {of_miss} and a false alarm {of_alarm}, so the decisions use a threshold of {}.",
            percent(cheapest)
        );
        thresholds.push(cheapest);
        thresholds.sort_by(f64::total_cmp);
        thresholds.dedup();
        columns.push("Cost a row");
    }
    page.paragraph(&text);

    let ranking = labelled.outcomes().one_vs_rest(class);
    let share = labelled.assessment.per_class[class].share;
    let line = |point: OperatingPoint| {
        let mut cells = vec![
            percent(point.threshold),
            percent(point.flagged),
            percent_if_any(point.precision),
            percent_if_any(point.recall),
            count(point.false_negatives),
            count(point.false_positives),
        ];
        if let Some([of_miss, of_alarm]) = costs {
            let missed = share * (1.0 - point.recall.unwrap_or(1.0));
            let alarms = (1.0 - share) * point.false_positive_rate.unwrap_or(0.0);
            cells.push(format!("{:.3}", of_miss * missed + of_alarm * alarms));
        }
        cells.into_iter().map(Content::text).collect()
    };
    let points = thresholds.into_iter().map(|one| ranking.at_threshold(one));
    page.table(&columns, points.map(line));
}

/// With more than two classes, a threshold decides which rows are left to a person.
fn of_confidence(page: &mut Page, labelled: &Labelled) {
    page.paragraph(
        "Each line accepts the predictions whose probability is at least the threshold, and leaves the other rows for a person to check.",
    );
    let Labelled {
        predicted, truth, ..
    } = labelled;
    let line = |threshold: f64| {
        let mut accepted = 0.0;
        let mut right = 0.0;
        for (row, &label) in truth.indices().iter().enumerate() {
            let class = predicted.top_class(row);
            if predicted.view()[[row, class]].exp() >= threshold {
                accepted += f64::from(truth.weight(row));
                right += f64::from(truth.weight(row)) * f64::from(class == label as usize);
            }
        }
        let accuracy = (accepted > 0.0).then(|| right / accepted);
        let cells = [
            percent(threshold),
            percent(accepted / truth.total_weight()),
            percent_if_any(accuracy),
        ];
        cells.map(Content::text).into()
    };
    let thresholds = [0.0, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99];
    page.table(
        &["Threshold", "Accepted", "Right among those"],
        thresholds.map(line),
    );
}

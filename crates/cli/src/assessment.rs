//! Each class's figures, the baseline, cost and coverage, as text.

use ip_data::quoted;
use ip_eval::ClassScores;
use ip_pipeline::{Assessment, SetSource};
use ip_terminal::output::{percent, printable};

use crate::aligned::aligned;

/// With more classes, the table shows those with the lowest recall.
const MOST_CLASSES: usize = 30;

const UNDEFINED: &str = "-";

fn percent_if_any(share: Option<f64>) -> String {
    share.map_or(UNDEFINED.into(), percent)
}

/// Names and values for the whole of the rows.
pub fn fields(assessment: &Assessment, classes: &[String]) -> Vec<(String, String)> {
    let mut fields = Vec::new();
    let mut add = |name: &str, value: String| fields.push((name.to_owned(), value));
    let scope = match assessment.positive_class {
        Some(class) => {
            add("positive class", printable(&classes[class]));
            ""
        }
        None => " (mean of the classes)",
    };
    for (name, figure) in [
        ("precision", assessment.precision),
        ("recall", assessment.recall),
        ("average precision", assessment.average_precision),
    ] {
        add(name, format!("{}{scope}", percent_if_any(figure)));
    }
    add("baseline", baseline(assessment));
    if let Some(cost) = &assessment.cost {
        let constant = quoted(&classes[cost.best_constant_class]);
        let text = format!(
            "{:.4} (most probable class: {:.4}; always {constant}: {:.4})",
            cost.decision, cost.most_probable, cost.best_constant
        );
        add("cost a row", text);
    }
    if let Some(sets) = &assessment.sets {
        let overall = sets.scores.overall;
        let source = match sets.source {
            SetSource::Model => "",
            SetSource::Column => "; the file's own sets",
            SetSource::CrossFitted => "; cross-fitted",
        };
        let coverage = percent(overall.coverage);
        let target = percent(sets.target);
        add("coverage", format!("{coverage} (target: {target}{source})"));
        let single = percent(overall.single_class);
        let size = format!("{:.2} ({single} hold one class)", overall.mean_size);
        add("set size", size);
    }
    fields
}

fn baseline(assessment: &Assessment) -> String {
    format!(
        "accuracy {}, probability accuracy {} (always the class frequencies)",
        percent(assessment.baseline.accuracy),
        percent(assessment.baseline.probability_accuracy)
    )
}

/// The heading and the cell of each column of one class's line.
fn cells(assessment: &Assessment, class: usize) -> Vec<(&'static str, String)> {
    let ClassScores {
        rows,
        share,
        most_probable,
        average_precision,
    } = assessment.per_class[class];
    let mut cells = vec![
        ("rows", rows.to_string()),
        ("share", percent(share)),
        ("precision", percent_if_any(most_probable.precision)),
        ("recall", percent_if_any(most_probable.recall)),
        ("average precision", percent_if_any(average_precision)),
    ];
    if let Some(cost) = &assessment.cost {
        let own = cost.per_class[class];
        cells.extend([
            (
                "decision's precision",
                percent_if_any(own.decided.precision),
            ),
            ("decision's recall", percent_if_any(own.decided.recall)),
            ("cost", format!("{:.4}", own.cost)),
        ]);
    }
    if let Some(sets) = &assessment.sets {
        let own = sets.scores.per_class[class];
        let size = own.map_or(UNDEFINED.into(), |own| format!("{:.2}", own.mean_size));
        cells.extend([
            ("coverage", percent_if_any(own.map(|own| own.coverage))),
            ("set size", size),
        ]);
    }
    cells
}

/// A table with a line for each class.
pub fn class_table(assessment: &Assessment, classes: &[String]) -> String {
    let mut shown = Vec::from_iter(0..classes.len());
    let mut footnote = None;
    if classes.len() > MOST_CLASSES {
        let recall = |class: usize| {
            let recall = assessment.per_class[class].most_probable.recall;
            recall.unwrap_or(f64::INFINITY)
        };
        shown.sort_by(|&a, &b| recall(a).total_cmp(&recall(b)));
        shown.truncate(MOST_CLASSES);
        footnote = Some(format!(
            "These are the {MOST_CLASSES} classes with the lowest recall; --json has all {}.",
            classes.len()
        ));
    }
    let mut heading = vec!["class".to_owned()];
    heading.extend(
        cells(assessment, 0)
            .into_iter()
            .map(|(name, _)| name.into()),
    );
    let mut table = vec![heading];
    for class in shown {
        let mut line = vec![printable(&classes[class])];
        line.extend(cells(assessment, class).into_iter().map(|(_, cell)| cell));
        table.push(line);
    }
    let mut lines = aligned(&table);
    lines.extend(footnote);
    lines.join("\n")
}

//! Each class's figures, and which classes are taken for which.

use std::cmp::Reverse;

use ip_plot::{Content, Page};

use crate::facts::{Facts, Labelled};
use crate::wording::{count, percent_if_any};

/// With more classes, only the weakest are listed, and the commonest confusions replace the matrix.
const MOST_CLASSES: usize = 30;
const LISTED_CONFUSIONS: usize = 20;

pub(crate) fn write(page: &mut Page, facts: &Facts, labelled: &Labelled) {
    page.heading("Classes");
    write_figures(page, facts, labelled);
    page.subheading("Confusion matrix");
    write_confusions(page, facts, labelled);
}

fn write_figures(page: &mut Page, facts: &Facts, labelled: &Labelled) {
    let assessment = &labelled.assessment;
    let mut text = "Here each row is given its likeliest class. A class's recall is the share of its rows that are given it, \
         and its precision is the share of the rows given it that truly have it."
        .to_owned();
    let mut columns = vec!["Class", "Rows", "Precision", "Recall"];
    if assessment.sets.is_some() {
        text += " Coverage is the share of its rows whose set holds it.";
        columns.push("Coverage");
    }
    let mut classes = Vec::from_iter(0..assessment.per_class.len());
    if classes.len() > MOST_CLASSES {
        let recall = |class: usize| {
            assessment.per_class[class]
                .most_probable
                .recall
                .unwrap_or(1.0)
        };
        classes.sort_by(|&first, &second| recall(first).total_cmp(&recall(second)));
        classes.truncate(MOST_CLASSES);
        text += &format!(" These are the {MOST_CLASSES} classes with the lowest recall.");
    }
    page.paragraph(&text);
    let line = |class: usize| {
        let scores = assessment.per_class[class];
        let mut cells = vec![
            facts.description.classes[class].clone(),
            count(scores.rows),
            percent_if_any(scores.most_probable.precision),
            percent_if_any(scores.most_probable.recall),
        ];
        if let Some(sets) = &assessment.sets {
            cells.push(percent_if_any(
                sets.scores.per_class[class].map(|own| own.coverage),
            ));
        }
        cells.into_iter().map(Content::text).collect()
    };
    page.table(&columns, classes.into_iter().map(line));
}

fn write_confusions(page: &mut Page, facts: &Facts, labelled: &Labelled) {
    let classes = &facts.description.classes;
    let counts = labelled.outcomes().confusions();
    let groups = labelled.truth.rows_by_class();
    // Labels that the model never saw have names only in the data.
    let name_of = |truth: usize| facts.label(labelled.rows[*groups[truth].first()?]);
    if groups.len() > MOST_CLASSES {
        let mut pairs = Vec::from_iter(counts);
        pairs.retain(|((truth, predicted), _)| truth != predicted);
        pairs.sort_by_key(|&(_, rows)| Reverse(rows));
        pairs.truncate(LISTED_CONFUSIONS);
        page.paragraph(
            "There are too many classes for the whole matrix. These are the commonest mistakes.",
        );
        let line = |((truth, predicted), rows): ((usize, usize), usize)| {
            let label = name_of(truth).unwrap_or_default();
            [label, &classes[predicted], &count(rows)]
                .map(Content::text)
                .into()
        };
        return page.table(&["Label", "Predicted", "Rows"], pairs.into_iter().map(line));
    }
    page.paragraph("Each line counts the rows of one label, by the class that was predicted.");
    let line = |truth: usize| {
        let mut cells = vec![Content::text(name_of(truth)?)];
        for predicted in 0..classes.len() {
            let rows = counts.get(&(truth, predicted)).copied().unwrap_or(0);
            let share = rows as f64 / groups[truth].len() as f64;
            cells.push(Content::Shaded(count(rows), share.sqrt()));
        }
        Some(cells)
    };
    let mut columns = vec!["Label \\ predicted"];
    columns.extend(classes.iter().map(String::as_str));
    page.table(&columns, (0..groups.len()).filter_map(line));
}

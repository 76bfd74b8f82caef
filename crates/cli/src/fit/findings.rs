//! What `fit` says about what it found among the rows and columns.

use ip_data::{IdColumn, quoted, some_of};
use ip_pipeline::{
    Column, Description, Findings, JudgedOn, Relation, RelationKind, TimeFinding, TimeHandling,
};
use ip_terminal::output::{note, percent};

const MOST_NAMES: usize = 8;
const MOST_DATE_PARTS: usize = 20;

/// Groups that hold fewer than one row in this many hardly change a fit.
const NOTABLE_ONE_IN: usize = 20;

pub fn describe(description: &Description, identifiers: &[IdColumn]) {
    describe_columns(description.schema.columns());
    describe_relations(
        &description.findings,
        description.training_rows,
        description.judged_on(),
        identifiers,
    );
    if let Some(finding) = &description.findings.time {
        note(time_sentence(finding));
    }
    let telltales = description.findings.telltales.iter();
    let telltales = telltales.map(|found| {
        format!(
            "{} ({} right)",
            quoted(&found.column),
            percent(found.accuracy)
        )
    });
    let telltales = some_of(telltales, MOST_NAMES);
    if !telltales.is_empty() {
        note(format_args!(
            "One column alone all but gives the label away: {telltales}. \
             If it is known only after the label is, leave it out with --ignore."
        ));
    }
}

fn time_sentence(TimeFinding { column, handling }: &TimeFinding) -> String {
    let column = quoted(column);
    match handling {
        TimeHandling::LaterRows => format!(
            "The label changes with {column}, so the model is tuned and judged on later rows. \
             If new rows will come from the same period, give --independent-rows."
        ),
        TimeHandling::SamePeriod => format!(
            "The label changes with {column}, so the estimate holds only for rows of the same period. \
             To judge the model on later rows, give it to --time."
        ),
        TimeHandling::LeftOut => format!(
            "Left out {column}, which follows the order of the file, as the label does. \
             --independent-rows keeps it."
        ),
    }
}

fn describe_columns(columns: &[Column]) {
    let parts = columns.iter().filter(|column| column.date_part.is_some());
    let parts = some_of(parts.map(|column| quoted(&column.name)), MOST_DATE_PARTS);
    if !parts.is_empty() {
        note(format_args!("From the dates, the model takes {parts}."));
    }
    let names = |is_rounding_only: bool| {
        let is_clipped =
            |column: &&Column| column.limits.is_some() && !column.is_position_in_time();
        let clipped = columns.iter().filter(is_clipped);
        let wanted = clipped.filter(|column| column.is_rounding_only() == is_rounding_only);
        Some(some_of(
            wanted.map(|column| quoted(&column.name)),
            MOST_NAMES,
        ))
        .filter(|names| !names.is_empty())
    };
    if let Some(names) = names(true) {
        note(format_args!(
            "Ignored, as varying only by rounding: {names}."
        ));
    }
    if let Some(names) = names(false) {
        note(format_args!(
            "Wild values, far from all others, are clipped in {names}."
        ));
    }
}

pub fn describe_relations(
    findings: &Findings,
    rows: usize,
    judged_on: Option<JudgedOn>,
    identifiers: &[IdColumn],
) {
    for relation in &findings.relations {
        note(sentence(relation, identifiers));
    }
    let is_notable_guess = |relation: &Relation| {
        !matches!(relation.kind, RelationKind::Declared { .. })
            && relation.rows * NOTABLE_ONE_IN >= rows
    };
    if judged_on.is_some_and(|rows| rows != JudgedOn::ValidationRows)
        && findings.relations.iter().any(is_notable_guess)
    {
        note(
            "Each group is held out whole, so the estimate is for new groups. \
             If new rows will belong to these same groups, give --independent-rows.",
        );
    }
    if findings.validation_copies > 0 {
        note(format_args!(
            "{} validation rows are copies or near copies of training rows, which flatters the estimate.",
            findings.validation_copies
        ));
    }
}

fn sentence(Relation { kind, rows, groups }: &Relation, identifiers: &[IdColumn]) -> String {
    let extent = format!(
        "{rows} rows in {groups} {}",
        if *groups == 1 { "group" } else { "groups" }
    );
    let is_declared = |name: &str| {
        identifiers
            .iter()
            .any(|id| id.is_declared && id.name == name)
    };
    match kind {
        RelationKind::Declared { column } => format!("Grouped by {}: {extent}.", quoted(column)),
        RelationKind::Identifier { column, .. } if is_declared(column) => {
            format!("Found rows that share their {}: {extent}.", quoted(column))
        }
        RelationKind::Identifier {
            column,
            is_feature: true,
        } => {
            format!(
                "Found rows that share their {} and their label: {extent}.",
                quoted(column)
            )
        }
        RelationKind::Identifier {
            column,
            is_feature: false,
        } => format!(
            "Found a repeated identifier, {}: {extent}. It is no feature; --categorical makes it one.",
            quoted(column)
        ),
        RelationKind::Copies => format!("Found exact copies: {extent}."),
        RelationKind::NearCopies => format!("Found near copies: {extent}."),
        RelationKind::TextCopies => format!("Found copies of texts: {extent}."),
        RelationKind::Runs => {
            format!("Found runs of neighbouring rows that resemble each other: {extent}.")
        }
        _ => format!("Found related rows: {extent}."),
    }
}

//! Single rows with their reasons: the worst mistakes, and the strangest.

use ip_pipeline::{Evidence, Explanation, TrainingRow};
use ip_plot::{Content, Page};

use crate::amount_facts::ScoredAmounts;
use crate::error::Error;
use crate::facts::{Facts, Labelled};
use crate::pictures;
use crate::wording::{self, count, percent};

/// Rows in each list, and reasons and similar rows for each row.
const MISTAKES: usize = 10;
const STRANGE_ROWS: usize = 5;
const REASONS: usize = 3;

/// A cell, and the name of its column.
type NamedCell = (String, Content);

pub(crate) fn write_mistakes(
    page: &mut Page,
    facts: &Facts,
    labelled: &Labelled,
) -> Result<(), Error> {
    let is_wrong = |&place: &usize| {
        labelled.predicted.top_class(place) != labelled.truth.indices()[place] as usize
    };
    let wrong = Vec::from_iter((0..labelled.rows.len()).filter(is_wrong));
    page.heading("Worst mistakes");
    if wrong.is_empty() {
        page.paragraph("Every prediction is right.");
        return Ok(());
    }
    page.paragraph(&format!(
        "Wrong predictions: {}. These gave their label the least probability, so check the label too. Rows count from 1. {}",
        count(wrong.len()),
        meaning_of_reasons(facts)
    ));
    let outcomes = labelled.outcomes();
    let log_true = outcomes.true_log_probabilities();
    let worst = lowest(wrong, MISTAKES, |place| log_true[place]).into_iter();
    let lines = worst.map(|place| cells(facts, labelled.rows[place]));
    write_lines(page, lines.collect::<Result<_, _>>()?);
    Ok(())
}

pub(crate) fn write_largest_errors(
    page: &mut Page,
    facts: &Facts,
    scored: &ScoredAmounts,
) -> Result<(), Error> {
    page.heading("Largest errors");
    page.paragraph(&format!(
        "These predictions are furthest from their amounts, so check the amount too. Rows count from 1. {}",
        meaning_of_reasons(facts)
    ));
    let places = Vec::from_iter(0..scored.rows.len());
    let worst = lowest(places, MISTAKES, |place| -scored.error(place).abs()).into_iter();
    let lines = worst.map(|place| cells(facts, scored.rows[place]));
    write_lines(page, lines.collect::<Result<_, _>>()?);
    Ok(())
}

pub(crate) fn write_strangest(page: &mut Page, facts: &Facts) -> Result<(), Error> {
    let novelty = &facts.predicted.novelty;
    let rows = lowest(Vec::from_iter(0..facts.data.rows()), STRANGE_ROWS, |row| {
        -novelty[row]
    });
    let verdict = match facts.description.novelty_threshold.zip(facts.novel_rows()) {
        Some((threshold, novel)) => format!(
            "Above {threshold:.2} a row counts as novel, and its prediction should not be trusted. Novel rows here: {}.",
            count(novel)
        ),
        None => "The model has no threshold for it, so these are only the highest.".into(),
    };
    let reasons = if facts.has_labels() {
        ""
    } else {
        meaning_of_reasons(facts)
    };
    page.heading("Strangest rows");
    page.paragraph(&format!(
        "Novelty says how unlike the training rows a row is. {verdict} {reasons}"
    ));
    let line = |row: usize| {
        let mut cells = cells(facts, row)?;
        let mut text = format!("{:.2}", novelty[row]);
        for column in facts
            .pipeline
            .novel_columns(&facts.data.features, row)?
            .iter()
            .take(REASONS)
        {
            text += &format!("\n{}", wording::novel_column(column));
        }
        cells.push(("Novelty".into(), Content::Text(text)));
        Ok(cells)
    };
    write_lines(
        page,
        rows.into_iter().map(line).collect::<Result<_, Error>>()?,
    );
    Ok(())
}

fn meaning_of_reasons(facts: &Facts) -> &'static str {
    match facts.description.schema.image_shape() {
        Some(_) => {
            "Beside each image, blue regions speak for the prediction and orange ones against it."
        }
        None if facts.amounts.is_some() => {
            "A prediction is followed by its interval. A reason is what a column adds to the prediction."
        }
        None if facts.training.is_some() => {
            "A reason is a column's contribution to the log-odds of the predicted class. A similar row's values in those columns follow it in brackets."
        }
        None => "A reason is a column's contribution to the log-odds of the predicted class.",
    }
}

/// `most` of the rows, in rising order of `key`. The others are never sorted.
fn lowest(mut rows: Vec<usize>, most: usize, key: impl Fn(usize) -> f64) -> Vec<usize> {
    let order = |a: &usize, b: &usize| key(*a).total_cmp(&key(*b)).then(a.cmp(b));
    if rows.len() > most {
        rows.select_nth_unstable_by(most, order);
        rows.truncate(most);
    }
    rows.sort_by(order);
    rows
}

fn write_lines(page: &mut Page, lines: Vec<Vec<NamedCell>>) {
    let (names, lines): (Vec<Vec<_>>, Vec<Vec<_>>) = lines
        .into_iter()
        .map(|line| line.into_iter().unzip())
        .unzip();
    page.records(&names[0], lines);
}

fn cells(facts: &Facts, row: usize) -> Result<Vec<NamedCell>, Error> {
    let data = facts.data;
    let mut explanation = facts.explainer.explain(&data.features, row, REASONS)?;
    let training = facts
        .training
        .map(|training| training.complete(&mut explanation));
    let training_photos = training.transpose()?.flatten();

    let mut cells = Vec::new();
    let mut add = |name: &str, content| cells.push((name.to_owned(), content));
    let number = (data.record_of(row) + 1).to_string();
    add("Row", Content::text(&number));
    if let Some(photos) = data.features.photos() {
        add("File", Content::text(photos.name(row)));
    }
    for column in data.identifiers() {
        add(&column.name, Content::text(column.texts.get(row)));
    }
    if facts.has_labels() {
        add("Label", Content::text(label(facts, row)));
    }
    add(
        "Predicted",
        Content::text(prediction(facts, row, &explanation)?),
    );
    match facts.description.schema.image_shape() {
        Some(shape) => {
            let picture = pictures::with_regions(&data.features, row, shape, &explanation)?;
            add("Image", Content::Picture(picture, format!("Row {number}")));
        }
        None => add(
            "Reasons",
            lines(explanation.features.iter().map(|it| reason(it, facts))),
        ),
    }
    if let Some(similar) = similar_rows(&explanation) {
        add("Similar rows", similar);
    }
    if let Some((photos, shape)) = training_photos {
        let text = "The similar training images".into();
        add(
            "Their images",
            Content::Picture(pictures::strip(&photos, shape)?, text),
        );
    }
    Ok(cells)
}

fn lines(lines: impl Iterator<Item = String>) -> Content {
    Content::Text(Vec::from_iter(lines).join("\n"))
}

fn reason(evidence: &Evidence, facts: &Facts) -> String {
    let size = wording::contribution(evidence.evidence, facts.amounts.is_some());
    format!("{size} {}", wording::feature(evidence))
}

fn label(facts: &Facts, row: usize) -> String {
    match facts.data.amounts() {
        Some(amounts) if amounts[row].is_nan() => String::new(),
        Some(amounts) => wording::amount(amounts[row]),
        None => facts.label(row).unwrap_or_default().into(),
    }
}

fn prediction(facts: &Facts, row: usize, explanation: &Explanation) -> Result<String, Error> {
    if let Some((amounts, mean)) = facts.amounts.as_ref().zip(explanation.amount) {
        let intervals = amounts.forecast.select(&[row]).intervals(amounts.coverage);
        let [low, high] = intervals.map_err(ip_pipeline::Error::from)?[0].map(wording::amount);
        return Ok(format!("{} ({low} to {high})", wording::amount(mean)));
    }
    let predicted = &facts.predicted.log_probabilities;
    let probability = percent(predicted.view()[[row, predicted.top_class(row)]].exp());
    Ok(format!("{} ({probability})", explanation.prediction))
}

fn similar_rows(explanation: &Explanation) -> Option<Content> {
    let line = |one: &TrainingRow| {
        let name = one.file.as_ref().or(one.ids.values().next()).cloned();
        let name = name.unwrap_or_else(|| format!("row {}", one.row));
        let features = wording::one_a_feature(explanation);
        let cells = features.filter_map(|evidence| one.cells.get(&evidence.feature));
        match &Vec::from_iter(cells.map(wording::cell))[..] {
            [] => format!("{name}: {}", wording::label(one)),
            cells => format!("{name}: {} ({})", wording::label(one), cells.join("; ")),
        }
    };
    let summary = wording::neighbourhood(explanation)?;
    Some(lines(
        [summary]
            .into_iter()
            .chain(explanation.training_rows.iter().map(line)),
    ))
}

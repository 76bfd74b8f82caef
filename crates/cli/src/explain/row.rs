//! One row's explanation, as text and as JSON.

use std::collections::BTreeMap;

use ip_data::Dataset;
use ip_pipeline::{Cell, Explanation, NovelColumn, Pipeline, TrainingRow, USUAL_COVERAGE};
use ip_report::wording;
use ip_terminal::output::{percent, printable};
use serde::Serialize;

use crate::aligned::aligned;

/// The cells of this many columns fit beside a training row.
const SHOWN_CELLS: usize = 6;

#[derive(Serialize)]
pub struct RowReport {
    row: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    ids: BTreeMap<String, String>,
    /// A class's name, or an amount.
    label: Option<Cell>,
    #[serde(skip_serializing_if = "serde_json::Map::is_empty")]
    probabilities: serde_json::Map<String, serde_json::Value>,
    #[serde(flatten)]
    interval: Option<Interval>,
    novelty: f64,
    is_novel: Option<bool>,
    novel_columns: Vec<NovelColumn>,
    #[serde(flatten)]
    pub explanation: Explanation,
}

#[derive(Serialize)]
struct Interval {
    coverage: f64,
    low: f64,
    high: f64,
}

fn label_of(data: &Dataset) -> Option<Cell> {
    let named = data.labels.as_ref()?;
    match named.labels.amounts() {
        Some(amounts) => (!amounts[0].is_nan()).then_some(Cell::Number(amounts[0])),
        None => {
            let class = named.labels.indices()[0] as usize;
            Some(Cell::Category(named.classes[class].clone()))
        }
    }
}

impl RowReport {
    /// `data` has only the row of this number.
    pub fn new(
        pipeline: &Pipeline,
        data: &Dataset,
        number: u64,
        top: usize,
    ) -> Result<Self, ip_pipeline::Error> {
        let predicted = pipeline.predict(&data.features)?;
        let description = pipeline.description();
        let mut probabilities = serde_json::Map::new();
        let mut interval = None;
        if pipeline.predicts_amounts() {
            let coverage = USUAL_COVERAGE;
            let [low, high] = pipeline.forecast(&data.features)?.intervals(coverage)?[0];
            interval = Some(Interval {
                coverage,
                low,
                high,
            });
        } else {
            let shares = predicted.log_probabilities.probabilities().into_iter();
            probabilities.extend(
                description
                    .classes
                    .iter()
                    .cloned()
                    .zip(shares.map(Into::into)),
            );
        }
        let ids = data.identifiers().iter();
        let novelty = predicted.novelty[0];
        Ok(Self {
            row: number,
            file: data.features.photos().map(|photos| photos.name(0)),
            ids: ids
                .map(|column| (column.name.clone(), column.texts.get(0).into()))
                .collect(),
            label: label_of(data),
            probabilities,
            interval,
            novelty,
            is_novel: description
                .novelty_threshold
                .map(|threshold| novelty > threshold),
            novel_columns: pipeline.novel_columns(&data.features, 0)?,
            explanation: pipeline.explain(&data.features, 0, top)?,
        })
    }

    pub fn text(&self) -> String {
        let parts = [self.heading(), self.reasons(), self.similar_rows()];
        let parts = parts.iter().filter(|lines| !lines.is_empty());
        let paragraph = |lines: &Vec<String>| {
            Vec::from_iter(lines.iter().map(|line| printable(line))).join("\n")
        };
        Vec::from_iter(parts.map(paragraph)).join("\n\n")
    }

    fn prediction(&self) -> String {
        if let Some((mean, interval)) = self.explanation.amount.zip(self.interval.as_ref()) {
            let [mean, low, high] = [mean, interval.low, interval.high].map(wording::amount);
            let chance = 100.0 * interval.coverage;
            return format!("{mean} ({chance:.0}% interval: {low} to {high})");
        }
        let class = |name: &String| {
            let probability = self.probabilities[name].as_f64().unwrap_or_default();
            format!("{name} ({})", percent(probability))
        };
        let runner_up = self.explanation.runner_up.as_ref();
        let runner_up = runner_up.map_or_default(|name| format!(", then {}", class(name)));
        class(&self.explanation.prediction) + &runner_up
    }

    fn heading(&self) -> Vec<String> {
        let mut lines = vec![format!("Row {}: {}", self.row, self.prediction())];
        lines.extend(self.file.iter().map(|file| format!("Its file: {file}")));
        lines.extend(
            self.ids
                .iter()
                .map(|(name, id)| format!("Its {name}: {id}")),
        );
        lines.extend(self.label.iter().map(|label| format!("Its label: {label}")));
        let verdict = match self.is_novel {
            Some(true) => ", unlike the training rows",
            Some(false) => ", like the training rows",
            None => "",
        };
        lines.push(format!("Novelty: {:.2}{verdict}", self.novelty));
        let causes = self.novel_columns.iter();
        lines.extend(causes.map(|column| format!("  {}", wording::novel_column(column))));
        lines
    }

    fn reasons(&self) -> Vec<String> {
        let explanation = &self.explanation;
        if let Some(mean) = explanation.amount {
            return self.reasons_for_amount(mean);
        }
        if explanation.runner_up.is_none() || explanation.features.is_empty() {
            return Vec::new();
        }
        let start = match explanation.regions {
            Some(_) => "a blank image",
            None => "the base",
        };
        let line = |amount: f64, name: &str| format!("{amount:+8.2}  {name}");
        let with_probability = |log_odds: f64, name: &str| {
            let probability = (1.0 + (-log_odds).exp()).recip();
            line(log_odds, &format!("{name} ({})", percent(probability)))
        };
        let mut lines = vec![
            format!(
                "Reasons for {} (+) or against it (-), in log-odds:",
                explanation.prediction
            ),
            with_probability(explanation.base, start),
        ];
        let mut rest = explanation.log_odds - explanation.base;
        for evidence in &explanation.features {
            lines.push(line(evidence.evidence, &wording::feature(evidence)));
            rest -= evidence.evidence;
        }
        // Less would show as 0.
        if rest.abs() >= 0.005 {
            lines.push(line(rest, "the rest"));
        }
        lines.push(with_probability(explanation.log_odds, "in all"));
        lines
    }

    fn reasons_for_amount(&self, mean: f64) -> Vec<String> {
        let explanation = &self.explanation;
        let line = |amount: String, name: &str| format!("{amount:>12}  {name}");
        let signed = |size: f64| wording::contribution(size, true);
        let mut lines = vec![
            "Reasons for a higher amount (+) or a lower one (-):".into(),
            line(wording::amount(explanation.base), "the base"),
        ];
        let mut rest = mean - explanation.base;
        let mut total_size = 0.0;
        for evidence in &explanation.features {
            lines.push(line(signed(evidence.evidence), &wording::feature(evidence)));
            rest -= evidence.evidence;
            total_size += evidence.evidence.abs();
        }
        // Less is only rounding.
        if rest.abs() > 1e-9 * (total_size + mean.abs()) {
            lines.push(line(signed(rest), "the rest"));
        }
        lines.push(line(wording::amount(mean), "in all"));
        lines
    }

    fn similar_rows(&self) -> Vec<String> {
        let explanation = &self.explanation;
        let (Some(summary), Some(first)) = (
            wording::neighbourhood(explanation),
            explanation.training_rows.first(),
        ) else {
            return Vec::new();
        };
        let features = wording::one_a_feature(explanation);
        let features = features.filter(|evidence| first.cells.contains_key(&evidence.feature));
        let features = Vec::from_iter(features.take(SHOWN_CELLS));
        let has_files = explanation
            .training_rows
            .iter()
            .any(|one| one.file.is_some());

        let mut heading = vec!["row".to_owned()];
        heading.extend(has_files.then(|| "file".into()));
        heading.extend(first.ids.keys().cloned());
        heading.push("label".into());
        let before_cells = heading.len();
        heading.extend(features.iter().map(|evidence| evidence.feature.clone()));
        let mut table = vec![heading];
        let shown = |cell: Option<&Cell>| cell.map_or_default(wording::cell);
        let own_cells = features.iter().map(|evidence| match &evidence.value {
            Some(Cell::Word(_)) => String::new(),
            cell => shown(cell.as_ref()),
        });
        if own_cells.clone().any(|cell| !cell.is_empty()) {
            let mut own = vec!["this one".to_owned()];
            own.resize(before_cells, String::new());
            own.extend(own_cells);
            table.push(own);
        }
        let line = |one: &TrainingRow| {
            let mut line = vec![one.row.to_string()];
            line.extend(has_files.then(|| one.file.clone().unwrap_or_default()));
            line.extend(
                first
                    .ids
                    .keys()
                    .map(|name| one.ids.get(name).cloned().unwrap_or_default()),
            );
            line.push(wording::label(one));
            line.extend(
                features
                    .iter()
                    .map(|evidence| shown(one.cells.get(&evidence.feature))),
            );
            line
        };
        table.extend(explanation.training_rows.iter().map(line));
        let mut lines = vec![format!(
            "It is {summary}. The likest that the model remembers:"
        )];
        lines.extend(aligned(&table).iter().map(|line| format!("  {line}")));
        lines
    }
}

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use ip_data::{IdColumn, OutputFormat, PredictionColumns, PredictionWriter, quoted, some_of};
use ip_pipeline::{Pipeline, Predictor};
use ip_terminal::failure::Usage;
use ip_terminal::output::{note, write_to};

use crate::decisions::DecisionOptions;
use crate::source::{Data, IdOption, SavedModel};

/// The most rows or columns that a note lists.
const MOST_LISTED: usize = 6;

#[derive(Args)]
pub struct Predict {
    #[command(flatten)]
    model: SavedModel,

    #[command(flatten)]
    data: Data,

    #[command(flatten)]
    ids: IdOption,

    /// Where to write the CSV, or Parquet or Arrow if it ends in .parquet or .arrow [default: standard output]
    #[arg(short, long, value_name = "OUT.csv")]
    output: Option<PathBuf>,

    /// Add each row's N strongest reasons for its prediction, or with --cost for its decision
    #[arg(long, value_name = "N", default_value_t = 0, hide_default_value = true)]
    reasons: usize,

    /// Add these quantiles of each amount, such as 0.1,0.5,0.9
    #[arg(long, value_name = "LEVEL,...", value_delimiter = ',')]
    quantiles: Vec<f64>,

    #[command(flatten)]
    decisions: DecisionOptions,
}

impl Predict {
    fn predictor<'a>(&self, pipeline: &'a Pipeline) -> Result<Predictor<'a>> {
        if pipeline.predicts_amounts() {
            let coverage = self.decisions.coverage_of_amounts()?;
            return Ok(Predictor::of_amounts(pipeline, coverage, &self.quantiles)?);
        }
        if !self.quantiles.is_empty() {
            return Err(Usage("--quantiles applies to amounts, not to classes".into()).into());
        }
        Ok(Predictor::of_classes(
            pipeline,
            self.decisions.decider(pipeline)?,
        ))
    }

    pub fn run(&self, offline: bool) -> Result<()> {
        if let Some(output) = &self.output {
            self.model.check_output(output, &self.data)?;
        }
        // A stream of new photos would fill the cache for nothing.
        let pipeline = self
            .model
            .open()?
            .with_embedding(crate::encoder::embedding(true));
        let predictor = self.predictor(&pipeline)?.with_reasons(self.reasons)?;
        let data = self.data.with_ids(&self.ids);
        let mut is_first = true;
        let description = pipeline.description();
        let mut records = 0;
        let mut empty_rows = Vec::new();
        let format = self.output.as_deref().map_or_default(OutputFormat::of);
        write_to(self.output.as_deref(), |out| {
            let mut writer = PredictionWriter::with_format(out, &description.classes, format);
            data.for_each_batch(&pipeline, offline, |batch| {
                empty_rows.extend(batch.skipped_rows().iter().map(|row| records + row + 1));
                records += batch.rows() + batch.skipped_rows().len();
                let predicted = predictor
                    .predict(&batch.features)
                    .map_err(|error| data.blame(error))?;
                let columns = PredictionColumns {
                    photos: batch.features.photos(),
                    identifiers: batch.identifiers(),
                    novelty: Some((&predicted.novelty, description.novelty_threshold)),
                    extra: &predicted.extra,
                    labels: batch.labels.as_ref(),
                    skipped_rows: batch.skipped_rows(),
                };
                if std::mem::take(&mut is_first) {
                    note_absent(&description.identifiers, columns.identifiers);
                    note_new_names(columns, &writer.identifier_headings(columns));
                }
                predicted.write(&mut writer, columns)?;
                // Whoever feeds a pipe may be waiting for these lines.
                Ok(writer.flush()?)
            })?;
            Ok(writer.finish()?)
        })?;
        if !empty_rows.is_empty() {
            note(format_args!(
                "No prediction for {} empty record(s): row {}.",
                empty_rows.len(),
                some_of(empty_rows.iter().map(usize::to_string), MOST_LISTED)
            ));
        }
        Ok(())
    }
}

/// Names the model's identifiers that the data lacks, as they may only be spelt another way.
fn note_absent(expected: &[String], found: &[IdColumn]) {
    let is_absent = |name: &&String| found.iter().all(|column| column.name != **name);
    let absent = expected.iter().filter(is_absent).map(|name| quoted(name));
    let absent = some_of(absent, MOST_LISTED);
    if !absent.is_empty() {
        note(format_args!(
            "Found no identifier {absent} to copy. --id copies any other column."
        ));
    }
}

/// Says which of the data's columns are written under another name.
fn note_new_names(columns: PredictionColumns, identifier_headings: &[String]) {
    let note_if_new = |role: &str, name: &str, heading: &str| {
        if heading != name {
            note(format_args!(
                "The {role} column {} is written as {}.",
                quoted(name),
                quoted(heading)
            ));
        }
    };
    for (column, heading) in columns.identifiers.iter().zip(identifier_headings) {
        note_if_new("identifier", &column.name, heading);
    }
    if let Some((named, heading)) = columns.labels.zip(columns.label_heading()) {
        note_if_new("label", &named.column, &heading);
    }
}

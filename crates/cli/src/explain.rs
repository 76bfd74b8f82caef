use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use clap::Args;
use ip_data::Dataset;
use ip_pipeline::{Explanation, Pipeline};
use ip_terminal::failure::Usage;
use ip_terminal::output::{note, percent, print, print_json, printable, write_to};
use ndarray::Axis;
use serde::Serialize;

use crate::pictures::{self, TrainingOption};
use crate::source::{Data, SavedModel};

#[derive(Args)]
pub struct Explain {
    #[command(flatten)]
    model: SavedModel,

    #[command(flatten)]
    data: Data,

    /// The data row, from 1, as `predict` numbers it
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    row: u64,

    /// How many training rows and features to show
    #[arg(long, value_name = "COUNT", default_value_t = 10)]
    top: usize,

    #[command(flatten)]
    training: TrainingOption,

    /// Also draw the row's photo, followed by those training photos
    #[arg(short, long, value_name = "OUT.png")]
    output: Option<PathBuf>,

    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Report {
    row: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<String>,
    label: Option<String>,
    probabilities: serde_json::Map<String, serde_json::Value>,
    novelty: f64,
    is_novel: Option<bool>,
    #[serde(flatten)]
    explanation: Explanation,
}

impl Explain {
    pub fn run(&self, offline: bool) -> Result<()> {
        let pipeline = self.model.open()?;
        if pipeline.model().member::<coupled::Model>().is_none()
            && pipeline.model().remembered_rows().is_none()
        {
            bail!(
                "a {} model has nothing to explain with; auto, cipnn, cipae and coupled models have",
                pipeline.settings().name()
            );
        }
        let draws_to_stdout = self
            .output
            .as_deref()
            .is_some_and(ip_data::is_standard_output);
        if draws_to_stdout && self.json {
            return Err(Usage("--json and -o cannot both write to standard output".into()).into());
        }
        if let Some(output) = &self.output {
            self.model.check_output(output, &self.data)?;
            self.training.check_output(output)?;
            ensure!(
                pictures::remembers_images(&pipeline),
                "the model has no training photos for -o to show"
            );
        }
        let gallery = self.training.open(&pipeline, offline)?;
        ensure!(
            gallery.is_some() || self.output.is_none(),
            "the model holds no training photos for -o to show; give --training the images that it was fitted on"
        );
        let mut found = None;
        let mut rows = 0;
        self.data.for_each_batch(&pipeline, offline, |batch| {
            if let Some(row) = (self.row - 1)
                .checked_sub(rows)
                .and_then(|record| batch.row_of(record as usize))
            {
                found = Some(batch.select(&[row]));
            }
            rows += (batch.rows() + batch.skipped_rows().len()) as u64;
            Ok(())
        })?;
        ensure!(
            found.is_some() || self.row > rows,
            "{}: row {} is empty",
            self.data,
            self.row
        );
        let Some(data) = found else {
            bail!("{}: there is no row {}; it has {rows}", self.data, self.row)
        };
        let mut report = self
            .report(&pipeline, &data)
            .map_err(|error| self.data.blame(error))?;
        if let Some(gallery) = gallery {
            let (training_photos, shape) =
                gallery.look_up(&mut report.explanation.training_rows)?;
            if let Some(output) = &self.output {
                let mut photos = data.features.pixels(&[0], shape)?;
                photos.0.append(Axis(0), training_photos.0.view())?;
                write_to(Some(output), |out| {
                    Ok(out.write_all(&pictures::strip(&photos, shape)?.png())?)
                })?;
            }
        } else if pictures::remembers_images(&pipeline) && data.features.photos().is_some() {
            note("To name the training photos, give --training their folder.");
        }
        if draws_to_stdout {
            note(report.text());
            return Ok(());
        }
        if self.json {
            print_json(&report)
        } else {
            print(report.text())
        }
    }

    fn report(&self, pipeline: &Pipeline, data: &Dataset) -> Result<Report, ip_pipeline::Error> {
        let predicted = pipeline.predict(&data.features)?;
        let description = pipeline.description();
        let probabilities = predicted
            .log_probabilities
            .probabilities()
            .into_iter()
            .map(Into::into);
        Ok(Report {
            row: self.row,
            file: data.features.photos().map(|photos| photos.name(0)),
            label: data
                .labels
                .as_ref()
                .map(|named| named.classes[named.labels.indices()[0] as usize].clone()),
            probabilities: description
                .classes
                .iter()
                .cloned()
                .zip(probabilities)
                .collect(),
            novelty: predicted.novelty[0],
            is_novel: description
                .novelty_threshold
                .map(|threshold| predicted.novelty[0] > threshold),
            explanation: pipeline.explain(&data.features, 0, self.top)?,
        })
    }
}

impl Report {
    fn text(&self) -> String {
        let Explanation {
            prediction,
            runner_up,
            training_rows,
            features,
        } = &self.explanation;
        let class = |name: &String| {
            format!(
                "{} ({})",
                printable(name),
                percent(self.probabilities[name].as_f64().unwrap_or_default())
            )
        };
        let mut lines = vec![format!(
            "Row {}: {}{}",
            self.row,
            class(prediction),
            runner_up
                .as_ref()
                .map_or(String::new(), |name| format!(", then {}", class(name)))
        )];
        lines.extend(
            self.file
                .iter()
                .map(|file| format!("Its file: {}", printable(file))),
        );
        lines.extend(
            self.label
                .iter()
                .map(|label| format!("Its label: {}", printable(label))),
        );
        let verdict = self.is_novel.map_or("", |is_novel| {
            if is_novel {
                ", unlike the training rows"
            } else {
                ", like the training rows"
            }
        });
        lines.push(format!("Novelty: {:.2}{verdict}", self.novelty));
        if !training_rows.is_empty() {
            let weight = percent(training_rows.iter().map(|row| row.weight).sum());
            lines.push(format!("\nThe training rows that weigh most, with {weight} of the remembered rows' vote:\n      row   weight  label"));
            lines.extend(training_rows.iter().map(|row| {
                let file = row
                    .file
                    .as_ref()
                    .map_or(String::new(), |file| format!("  ({})", printable(file)));
                format!(
                    "{:9}  {:>7}  {}{file}",
                    row.row,
                    percent(row.weight),
                    printable(&row.label)
                )
            }));
        }
        if let (Some(other), [_, ..]) = (runner_up, &features[..]) {
            lines.push(format!(
                "\nThe coupled field's evidence for {} (+) against {} (-):\n    share      nats  feature",
                printable(prediction),
                printable(other)
            ));
            lines.extend(features.iter().map(|part| {
                format!(
                    "{:+8.1}%  {:+8.2}  {}",
                    100.0 * part.share,
                    part.evidence,
                    printable(&part.feature)
                )
            }));
        }
        lines.join("\n")
    }
}

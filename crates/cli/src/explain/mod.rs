mod drivers;
mod row;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;
use ip_data::Dataset;
use ip_pipeline::Pipeline;
use ip_report::pictures;
use ip_terminal::failure::Usage;
use ip_terminal::output::{note, print, print_json, write_to};

use crate::source::{Data, IdOption, SavedModel};
use crate::training::{self, TrainingOption};
use row::RowReport;

#[derive(Args)]
pub struct Explain {
    #[command(flatten)]
    model: SavedModel,

    #[command(flatten)]
    data: Data,

    /// The data row, from 1, as `predict` numbers it [default: the whole model, on a sample of the rows]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    row: Option<u64>,

    /// How many features and training rows to show
    #[arg(long, value_name = "COUNT", default_value_t = 10)]
    top: usize,

    #[command(flatten)]
    ids: IdOption,

    #[command(flatten)]
    training: TrainingOption,

    /// Also draw the row's image, its regions that matter, and any similar training images
    #[arg(short, long, value_name = "OUT.png", requires = "row")]
    output: Option<PathBuf>,

    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Explain {
    pub fn run(&self, offline: bool) -> Result<()> {
        let pipeline = self.model.open()?;
        match self.row {
            Some(row) => self.explain_row(&pipeline, row, offline),
            None => self.explain_model(&pipeline, offline),
        }
    }

    fn explain_model(&self, pipeline: &Pipeline, offline: bool) -> Result<()> {
        let data = self.data.load_for(pipeline, false, offline)?;
        let found = pipeline.explainer()?.drivers(&data.features);
        let found = found.map_err(|error| self.data.blame(error))?;
        if self.json {
            print_json(&found)
        } else {
            print(drivers::text(&found, self.top, pipeline.predicts_amounts()))
        }
    }

    fn explain_row(&self, pipeline: &Pipeline, row: u64, offline: bool) -> Result<()> {
        let draws_to_stdout = self
            .output
            .as_deref()
            .is_some_and(ip_data::is_standard_output);
        if draws_to_stdout && self.json {
            return Err(Usage("--json and -o cannot both write to standard output".into()).into());
        }
        let image_shape = pipeline.description().schema.image_shape();
        if let Some(output) = &self.output {
            self.model.check_output(output, &self.data)?;
            self.training.check_output(output)?;
            ensure!(
                image_shape.is_some(),
                "-o draws images, but the model takes a table"
            );
        }
        let training = self.training.open(pipeline, &self.data, offline)?;
        let data = self.find_row(pipeline, row, offline)?;
        training::note_if_lacking(training.as_ref(), pipeline, &data);
        let report = RowReport::new(pipeline, &data, row, self.top);
        let mut report = report.map_err(|error| self.data.blame(error))?;
        let training_photos = match &training {
            Some(training) => training.complete(&mut report.explanation)?,
            None => None,
        };

        if let (Some(output), Some(shape)) = (&self.output, image_shape) {
            let shape = training_photos.as_ref().map_or(shape, |&(_, shape)| shape);
            let mut picture =
                pictures::with_regions(&data.features, 0, shape, &report.explanation)?;
            if let Some((photos, _)) = training_photos.filter(|_| self.top > 0) {
                picture = picture.beside(&pictures::strip(&photos, shape)?, pictures::GAP)?;
            }
            write_to(Some(output), |out| Ok(out.write_all(&picture.png())?))?;
        }
        if draws_to_stdout {
            note(report.text());
            Ok(())
        } else if self.json {
            print_json(&report)
        } else {
            print(report.text())
        }
    }

    /// The data's record of this number, alone.
    fn find_row(&self, pipeline: &Pipeline, number: u64, offline: bool) -> Result<Dataset> {
        let mut found = None;
        let mut records = 0;
        let data = self.data.with_ids(&self.ids);
        data.for_each_batch(pipeline, offline, |batch| {
            let record = (number - 1).checked_sub(records);
            if let Some(row) = record.and_then(|record| batch.row_of(record as usize)) {
                found = Some(batch.select(&[row]));
            }
            records += (batch.rows() + batch.skipped_rows().len()) as u64;
            Ok(())
        })?;
        ensure!(
            number <= records,
            "{data}: there is no row {number}; it has {records}"
        );
        found.with_context(|| format!("{data}: row {number} is empty"))
    }
}

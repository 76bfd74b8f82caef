//! The `--training` option.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use ip_data::Dataset;
use ip_pipeline::{Pipeline, TrainingData};
use ip_terminal::output::{check_output, note};

use crate::source::Data;

#[derive(Args)]
pub struct TrainingOption {
    /// What the model was fitted on, to show the cells or the images of similar rows; it is read as DATA is
    #[arg(long, value_name = "DATA")]
    training: Option<PathBuf>,
}

impl TrainingOption {
    /// Checks that `output` is none of the training data.
    pub fn check_output(&self, output: &Path) -> Result<()> {
        match self.training.clone() {
            Some(training) => check_output(output, Data::at(training).files()),
            None => Ok(()),
        }
    }

    /// The training data that was given, or else any thumbnails that the model holds.
    pub fn open<'a>(
        &self,
        pipeline: &'a Pipeline,
        data: &Data,
        offline: bool,
    ) -> Result<Option<TrainingData<'a>>> {
        let Some(training) = self.training.clone().map(|given| data.alike(given)) else {
            return Ok(pipeline.album().map(TrainingData::Album));
        };
        if pipeline.model().remembered_rows().is_none() {
            let error = anyhow::Error::from(ip_pipeline::Error::NoRememberedRows);
            return Err(error.context("--training"));
        }
        let rows = training.load_for(pipeline, false, offline)?;
        let found = pipeline
            .find_training_data(rows)
            .map_err(|error| training.blame(error))?;
        if let TrainingData::Images(images) = &found
            && images.missing() > 0
        {
            note(format_args!(
                "Training images that are missing from {training} or have changed, and are left blank: {}.",
                images.missing()
            ));
        }
        Ok(Some(found))
    }
}

/// Says how to get the training photos, if they would help and are not at hand.
pub fn note_if_lacking(training: Option<&TrainingData>, pipeline: &Pipeline, data: &Dataset) {
    let has_memory = pipeline.model().remembered_rows().is_some();
    if training.is_none() && has_memory && data.features.photos().is_some() {
        note("To name and show the training photos, give --training their folder.");
    }
}

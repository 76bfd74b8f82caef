//! Small images side by side, and where those of the training rows come from.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use ip_data::ImageShape;
use ip_pipeline::{Album, Pipeline, Schema, TrainingImages, TrainingRow};
use ip_plot::Picture;
use ip_prob::Pixels;
use ip_terminal::output::{check_output, note};

use crate::source::Data;

pub fn strip(images: &Pixels, shape: ImageShape) -> Result<Picture> {
    let values = ip_nn::gather(images, &Vec::from_iter(0..images.0.nrows()))?;
    Ok(Picture::mosaic(
        values.view(),
        (shape.channels, shape.height, shape.width),
        values.nrows(),
        2,
    )?)
}

/// Whether there are training images that it could show.
pub fn remembers_images(pipeline: &Pipeline) -> bool {
    matches!(pipeline.description().schema, Schema::Images(_))
        && pipeline.model().remembered_rows().is_some()
}

#[derive(Args)]
pub struct TrainingOption {
    /// The images that the model was fitted on, to name and show those that weigh most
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

    /// The training images that were given, or else any that the model holds.
    pub fn open<'a>(&self, pipeline: &'a Pipeline, offline: bool) -> Result<Option<Gallery<'a>>> {
        let Some(training) = self.training.clone().map(Data::at) else {
            return Ok(pipeline.album().map(Gallery::Stored));
        };
        if !remembers_images(pipeline) {
            return Err(
                anyhow::Error::from(ip_pipeline::Error::NoRememberedImages).context("--training")
            );
        }
        let data = training.load_for(pipeline, false, offline)?;
        let found = pipeline
            .find_training_images(data)
            .map_err(|error| training.blame(error))?;
        if found.missing() > 0 {
            note(format_args!(
                "Training images that are missing from {training} or have changed, and are left blank: {}.",
                found.missing()
            ));
        }
        Ok(Some(Gallery::Found(Box::new(found))))
    }
}

/// A model's training images.
pub enum Gallery<'a> {
    Stored(&'a Album),
    Found(Box<TrainingImages>),
}

impl Gallery<'_> {
    /// Names the file of each row, and returns their thumbnails with the size of one.
    pub fn look_up(&self, rows: &mut [TrainingRow]) -> Result<(Pixels, ImageShape)> {
        let indices = Vec::from_iter(rows.iter().map(|one| one.row - 1));
        let album = match self {
            Self::Stored(album) => *album,
            Self::Found(images) => &images.album(&indices)?,
        };
        for (one, &index) in rows.iter_mut().zip(&indices) {
            one.file = album.file(index).map(str::to_owned);
        }
        Ok((album.pixels(&indices), album.shape))
    }
}

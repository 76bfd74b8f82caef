//! What a model was fitted on, found again to name and show its similar rows.

use ip_data::{Dataset, Features, ImageShape};
use ip_prob::Pixels;

use crate::album::Album;
use crate::cell::Cell;
use crate::error::Error;
use crate::pipeline::Pipeline;
use crate::reasons::Explanation;
use crate::traces::remembered_classes;
use crate::training_images::TrainingImages;

/// A model's training rows.
#[derive(Debug)]
pub enum TrainingData<'a> {
    /// The thumbnails that it holds.
    Album(&'a Album),
    /// Its images, found by their contents.
    Images(TrainingImages),
    /// Its table.
    Table(Dataset),
}

impl Pipeline {
    /// Finds its remembered rows in the data that it was fitted on.
    ///
    /// # Errors
    /// As [`Pipeline::find_training_images`] or [`Pipeline::check_training_rows`].
    pub fn find_training_data(&self, training: Dataset) -> Result<TrainingData<'static>, Error> {
        if self.description.schema.image_shape().is_some() {
            return Ok(TrainingData::Images(self.find_training_images(training)?));
        }
        self.check_training_rows(&training)?;
        Ok(TrainingData::Table(training))
    }

    /// Checks that each remembered row is in its old place in `data`, by its label. Rows may have been
    /// added at the end.
    ///
    /// # Errors
    /// If the model remembers no rows, or the data has no labels or other rows.
    pub fn check_training_rows(&self, data: &Dataset) -> Result<(), Error> {
        let remembered = remembered_classes(&self.model);
        if remembered.is_empty() {
            return Err(Error::NoRememberedRows);
        }
        let truth = self.truth(data)?;
        for (record, class) in remembered {
            let row = data.row_of(record as usize);
            if row.is_none_or(|row| truth.indices()[row] != class) {
                return Err(Error::NotTrainingRows {
                    row: record as usize + 1,
                });
            }
        }
        Ok(())
    }
}

impl TrainingData<'_> {
    /// Gives an explanation's training rows their files, or their identifiers and their cells in the
    /// explained columns. For images, it returns their thumbnails and the size of one.
    ///
    /// # Errors
    /// If a photo no longer decodes.
    pub fn complete(
        &self,
        explanation: &mut Explanation,
    ) -> Result<Option<(Pixels, ImageShape)>, Error> {
        let records = Vec::from_iter(explanation.training_rows.iter().map(|one| one.row - 1));
        let album = match self {
            Self::Album(album) => *album,
            Self::Images(images) => &images.album(&records)?,
            Self::Table(data) => {
                add_cells(data, explanation);
                return Ok(None);
            }
        };
        for (one, &record) in explanation.training_rows.iter_mut().zip(&records) {
            one.file = album.file(record).map(str::to_owned);
        }
        Ok(Some((album.pixels(&records), album.shape)))
    }
}

fn add_cells(data: &Dataset, explanation: &mut Explanation) {
    let Features::Table(table) = &data.features else {
        return;
    };
    for one in &mut explanation.training_rows {
        let Some(row) = data.row_of(one.row - 1) else {
            continue;
        };
        for column in data.identifiers() {
            one.ids
                .insert(column.name.clone(), column.texts.get(row).into());
        }
        for evidence in &explanation.features {
            if let Some(column) = table
                .names
                .iter()
                .position(|name| *name == evidence.feature)
            {
                one.cells
                    .insert(evidence.feature.clone(), Cell::at(table, row, column));
            } else if let Some(column) = table
                .text_columns
                .iter()
                .find(|column| column.name == evidence.feature)
            {
                let cell = match column.texts.get(row) {
                    "" => Cell::Missing,
                    text => Cell::Text(text.into()),
                };
                one.cells.insert(evidence.feature.clone(), cell);
            }
        }
    }
}

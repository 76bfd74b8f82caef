//! Rows in memory: their features and their labels.

use std::ops::Range;

use ip_prob::{Inputs, Labels, Pixels};
use ndarray::{Array2, Axis};
use rayon::prelude::*;

use crate::error::Error;
use crate::image_shape::ImageShape;
use crate::names::match_names;
use crate::photos::files::Photos;
use crate::photos::resize;
use crate::pixel_scale::PixelScale;
use crate::table::{IdColumn, Table, record_of, row_of};

/// Rows in memory, with their labels if they have any.
#[derive(Debug, Clone, PartialEq)]
pub struct Dataset {
    /// What a model sees.
    pub features: Features,
    /// What it should predict.
    pub labels: Option<NamedLabels>,
}

/// The inputs of a [`Dataset`].
#[derive(Debug, Clone, PartialEq)]
#[allow(clippy::large_enum_variant, reason = "a data set has only one")]
pub enum Features {
    /// Images of one size: channel after channel, each row by row.
    Images(ImageShape, Pixels),
    /// Images whose values were not bytes from 0 to 255, with the scale that made them so.
    ScaledImages(ImageShape, Pixels, PixelScale),
    /// Image files.
    Photos(Photos),
    /// Named columns.
    Table(Table),
}

/// Labels with the names of their classes.
#[derive(Debug, Clone, PartialEq)]
pub struct NamedLabels {
    /// The name of the label column.
    pub column: String,
    /// The name of each class.
    pub classes: Vec<String>,
    /// The class of each row, and any weight.
    pub labels: Labels,
}

impl NamedLabels {
    /// The labels as indices of `known`, matched as by [`match_names`]. Other classes follow those.
    ///
    /// # Errors
    /// If a label has no name.
    pub fn among(&self, known: &[String]) -> Result<Labels, ip_prob::Error> {
        ip_prob::Error::check_count("class names", self.labels.classes(), self.classes.len())?;
        let mut class_count = known.len();
        let mut places = Vec::new();
        for place in match_names(&self.classes, known) {
            places.push(place.unwrap_or(class_count) as u32);
            class_count += usize::from(place.is_none());
        }
        let indices = self.labels.indices().iter();
        let indices = indices.map(|&class| places[class as usize]).collect();
        let labels = Labels::new(indices, class_count)?;
        match self.labels.weights() {
            Some(weights) => labels.with_weights(weights.into()),
            None => Ok(labels),
        }
    }
}

impl Features {
    /// The values as they are: pixels from 0 to 1, and columns unscaled.
    pub fn inputs(&self) -> &dyn Inputs {
        match self {
            Self::Images(_, pixels) | Self::ScaledImages(_, pixels, _) => pixels,
            Self::Photos(photos) => photos,
            Self::Table(table) => &table.values,
        }
    }

    /// The size of the images, or the usual size of photos. A table has none.
    pub fn image_shape(&self) -> Option<ImageShape> {
        match self {
            Self::Images(shape, _) | Self::ScaledImages(shape, ..) => Some(*shape),
            Self::Photos(photos) => Some(photos.usual),
            Self::Table(_) => None,
        }
    }

    /// Some of the images, each stretched to `shape` with a bilinear filter.
    ///
    /// # Errors
    /// If a photo no longer decodes.
    ///
    /// # Panics
    /// If this is a table, or `shape` has no pixels, or neither 1 nor 3 channels.
    pub fn pixels(&self, rows: &[usize], shape: ImageShape) -> Result<Pixels, Error> {
        let mut all = vec![0; rows.len() * shape.values()];
        let tasks = all.par_chunks_mut(shape.values()).zip(rows);
        tasks.try_for_each(|(out, &row)| -> Result<(), Error> {
            out.copy_from_slice(&self.levels(row, shape)?);
            Ok(())
        })?;
        let all = Array2::from_shape_vec((rows.len(), shape.values()), all);
        Ok(Pixels(all.expect("whole images")))
    }

    /// One image stretched to `shape`, channel after channel.
    fn levels(&self, row: usize, shape: ImageShape) -> Result<Vec<u8>, Error> {
        let image = match self {
            Self::Images(own_shape, pixels) | Self::ScaledImages(own_shape, pixels, _) => {
                let levels = pixels.0.row(row).to_vec();
                if *own_shape == shape {
                    return Ok(levels);
                }
                resize::image(&levels, *own_shape)
            }
            Self::Photos(photos) => photos
                .open(row)
                .map_err(|problem| Error::malformed(photos.path(row), problem))?,
            Self::Table(_) => panic!("a table has no pixels"),
        };
        Ok(resize::planes(&image, shape))
    }

    /// The size and the bytes of images that are in memory, scaled or not.
    pub fn images(&self) -> Option<(ImageShape, &Pixels)> {
        match self {
            Self::Images(shape, pixels) | Self::ScaledImages(shape, pixels, _) => {
                Some((*shape, pixels))
            }
            Self::Photos(_) | Self::Table(_) => None,
        }
    }

    /// How the values of the images became bytes. For photos, that is the scale of any with 16 bits.
    pub fn pixel_scale(&self) -> Option<PixelScale> {
        match self {
            Self::Images(..) => Some(PixelScale::BYTES),
            Self::ScaledImages(_, _, scale) => Some(*scale),
            Self::Photos(photos) => Some(photos.deep_scale.unwrap_or(PixelScale::BYTES)),
            Self::Table(_) => None,
        }
    }

    /// The image files, if that is what they are.
    pub fn photos(&self) -> Option<&Photos> {
        if let Self::Photos(photos) = self {
            Some(photos)
        } else {
            None
        }
    }

    /// A copy of the given rows.
    #[must_use]
    pub fn select(&self, rows: &[usize]) -> Self {
        match self {
            Self::Images(shape, pixels) => {
                Self::Images(*shape, Pixels(pixels.0.select(Axis(0), rows)))
            }
            Self::ScaledImages(shape, pixels, scale) => {
                Self::ScaledImages(*shape, Pixels(pixels.0.select(Axis(0), rows)), *scale)
            }
            Self::Photos(photos) => {
                let files = rows.iter().map(|&row| photos.files[row].clone());
                Self::Photos(photos.with_files(files.collect()))
            }
            Self::Table(table) => Self::Table(table.select(rows)),
        }
    }
}

impl Dataset {
    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.inputs().row_count()
    }

    /// As [`Features::inputs`].
    pub fn inputs(&self) -> &dyn Inputs {
        self.features.inputs()
    }

    /// A copy of the given rows.
    #[must_use]
    pub fn select(&self, rows: &[usize]) -> Self {
        let select = |named: &NamedLabels| NamedLabels {
            labels: named.labels.select(rows),
            column: named.column.clone(),
            classes: named.classes.clone(),
        };
        Self {
            features: self.features.select(rows),
            labels: self.labels.as_ref().map(select),
        }
    }

    /// As in [`Table::identifiers`]. Images have none.
    pub fn identifiers(&self) -> &[IdColumn] {
        if let Features::Table(table) = &self.features {
            &table.identifiers
        } else {
            &[]
        }
    }

    /// As in [`Table::skipped_rows`]. Images have none.
    pub fn skipped_rows(&self) -> &[usize] {
        if let Features::Table(table) = &self.features {
            &table.skipped_rows
        } else {
            &[]
        }
    }

    /// The place of a row among its file's records, which include the skipped ones.
    pub fn record_of(&self, row: usize) -> usize {
        record_of(row, self.skipped_rows())
    }

    /// The row that holds a record of its file, unless that was skipped or is past the end.
    pub fn row_of(&self, record: usize) -> Option<usize> {
        row_of(record, self.skipped_rows()).filter(|&row| row < self.rows())
    }

    /// A copy of some adjacent rows, with the records that were skipped before each of them.
    #[must_use]
    pub fn slice(&self, rows: Range<usize>) -> Self {
        let start = rows
            .start
            .checked_sub(1)
            .map_or(0, |previous| self.record_of(previous) + 1);
        let end = rows
            .end
            .checked_sub(1)
            .map_or(0, |last| self.record_of(last));
        let mut slice = self.select(&Vec::from_iter(rows));
        if let Features::Table(table) = &mut slice.features {
            let skipped = self
                .skipped_rows()
                .iter()
                .filter(|record| (start..end).contains(record));
            table.skipped_rows = skipped.map(|record| record - start).collect();
        }
        slice
    }
}

use std::fmt;

use ip_prob::{Inputs, Labels, Pixels};
use ndarray::Axis;
use serde::{Deserialize, Serialize};

use crate::{Photos, PixelScale, Table, match_names};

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
pub enum Features {
    /// Images of one size: channel after channel, each row by row.
    Images(ImageShape, Pixels),
    /// The same, from values that were not bytes from 0 to 255, with the scale that made them so.
    ScaledImages(ImageShape, Pixels, PixelScale),
    /// Image files.
    Photos(Photos),
    /// Named columns.
    Table(Table),
}

/// The size of an image.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct ImageShape {
    /// 1 for grey, 3 for colour.
    pub channels: usize,
    /// In pixels.
    pub height: usize,
    /// In pixels.
    pub width: usize,
}

/// Labels with the names of their classes.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct NamedLabels {
    /// The name of the label column.
    pub column: String,
    /// The name of each class.
    pub classes: Vec<String>,
    /// The class of each row.
    pub labels: Labels,
}

impl NamedLabels {
    /// The labels as indices of `known`, matched as by [`match_names`]. Other classes follow those.
    ///
    /// # Errors
    /// If a label has no name.
    pub fn among(&self, known: &[String]) -> Result<Labels, ip_prob::Error> {
        ip_prob::Error::check_count("class names", self.labels.classes(), self.classes.len())?;
        let mut unseen = known.len()..;
        let places = match_names(&self.classes, known)
            .into_iter()
            .map(|place| place.or_else(|| unseen.next()));
        let places = Vec::from_iter(places.flatten());
        Labels::new(
            self.labels
                .indices()
                .iter()
                .map(|&class| places[class as usize] as u32)
                .collect(),
            unseen.start,
        )
    }
}

impl ImageShape {
    /// The number of values in an image.
    pub fn values(&self) -> usize {
        self.channels
            .saturating_mul(self.height)
            .saturating_mul(self.width)
    }
}

impl fmt::Display for ImageShape {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let kind = if self.channels == 1 { "grey" } else { "colour" };
        write!(
            formatter,
            "{kind} images of {} x {} pixels",
            self.width, self.height
        )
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
            Self::Photos(photos) => Self::Photos(
                photos.with_files(rows.iter().map(|&row| photos.files[row].clone()).collect()),
            ),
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
}

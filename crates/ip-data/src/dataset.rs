use std::fmt;

use ip_prob::{Inputs, Labels, Pixels};
use ndarray::{Array2, Axis};
use serde::{Deserialize, Serialize};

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

/// Columns of numbers.
#[derive(Debug, Clone, PartialEq)]
pub struct Table {
    /// The name of each column.
    pub names: Vec<String>,
    /// One row a sample. NaN is a missing value.
    pub values: Array2<f64>,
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

impl ImageShape {
    /// The number of values in an image.
    pub fn values(&self) -> usize {
        self.channels.saturating_mul(self.height).saturating_mul(self.width)
    }
}

impl fmt::Display for ImageShape {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let kind = if self.channels == 1 { "grey" } else { "colour" };
        write!(formatter, "{kind} images of {} x {} pixels", self.width, self.height)
    }
}

impl Dataset {
    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.inputs().row_count()
    }

    /// The values as they are: pixels from 0 to 1, and columns unscaled.
    pub fn inputs(&self) -> &dyn Inputs {
        match &self.features {
            Features::Images(_, pixels) => pixels,
            Features::Table(table) => &table.values,
        }
    }

    /// A copy of the given rows.
    #[must_use]
    pub fn select(&self, rows: &[usize]) -> Self {
        let features = match &self.features {
            Features::Images(shape, pixels) => {
                Features::Images(*shape, Pixels(pixels.0.select(Axis(0), rows)))
            }
            Features::Table(table) => Features::Table(Table {
                names: table.names.clone(),
                values: table.values.select(Axis(0), rows),
            }),
        };
        let labels = self
            .labels
            .as_ref()
            .map(|named| NamedLabels { labels: named.labels.select(rows), ..named.clone() });
        Self { features, labels }
    }
}

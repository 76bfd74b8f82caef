//! What a model expects of its inputs, and how it scales them.

mod column;
mod extremes;
mod mismatch;
mod views;

use std::sync::Arc;

use ip_data::{Features, ImageShape, Known, Table};
use ip_prob::{Inputs, Pixels};
use ndarray::Array2;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

pub use column::{Column, Compression};
pub use extremes::UsualRange;
pub use mismatch::{Mismatch, MismatchCounter};

use crate::Error;
use views::{Expanded, Scaled};

/// A network's inputs are worked out once, not in every epoch, up to this many values.
const MOST_HELD_VALUES: usize = 250_000_000;

/// The inputs that a model was fitted on.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Schema {
    /// Images of one size, with pixels scaled to run from 0 to 1.
    Images(ImageShape),
    /// Columns, matched by name.
    Table {
        /// In the order in which the model takes them.
        columns: Vec<Column>,
        /// The number of columns in the training file, if that had no header.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        positions: Option<usize>,
        /// The spellings of a missing value, if they are not the usual ones.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        missing: Option<Vec<String>>,
    },
}

/// The same rows in the two forms that models take.
pub(crate) struct Views<'a> {
    pub for_field: Box<dyn Inputs + 'a>,
    pub for_network: Box<dyn Inputs + 'a>,
}

impl<'a> Views<'a> {
    /// Rows that both kinds of model take as they are.
    pub fn of(inputs: impl Inputs + Send + 'a) -> Self {
        let shared = Arc::new(inputs);
        Self {
            for_field: Box::new(Arc::clone(&shared)),
            for_network: Box::new(shared),
        }
    }
}

/// Every image, at this size.
pub(crate) fn all_pixels(images: &Features, shape: ImageShape) -> Result<Pixels, Error> {
    Ok(images.pixels(&Vec::from_iter(0..images.inputs().row_count()), shape)?)
}

impl Schema {
    /// `left_out` are the places of columns that are no features.
    pub(crate) fn of_table(
        table: &Table,
        left_out: &[usize],
        standardise: bool,
    ) -> Result<Self, Error> {
        ip_prob::Error::check_count("column names", table.values.ncols(), table.names.len())?;
        let missing_counts = table.missing_counts();
        let column = |(place, name): (usize, &String)| Column {
            missing_share: Some(missing_counts[place] as f32 / table.values.nrows().max(1) as f32),
            decimal_mark: table.decimal_marks.get(&place).copied(),
            ..Column::of(
                name,
                table.values.column(place).view(),
                table.categories.get(&place),
                standardise,
            )
        };
        Ok(Self::Table {
            columns: table
                .names
                .par_iter()
                .enumerate()
                .filter(|(place, _)| !left_out.contains(place))
                .map(column)
                .collect(),
            positions: table.positions,
            missing: table.missing.clone(),
        })
    }

    /// What a reader needs to know of the features.
    pub(crate) fn known(&self) -> Known {
        let name_and_kind = |column: &Column| (column.name.clone(), column.categories.is_some());
        let numbered = || self.columns().iter().enumerate();
        Known {
            columns: self.columns().iter().map(name_and_kind).collect(),
            zero_or_one: numbered()
                .filter(|(_, column)| column.zero_or_one)
                .map(|(place, _)| place)
                .collect(),
            decimal_marks: numbered()
                .filter_map(|(place, column)| Some((place, column.decimal_mark?)))
                .collect(),
            missing: if let Self::Table { missing, .. } = self {
                missing.clone()
            } else {
                None
            },
            positions: if let Self::Table { positions, .. } = self {
                *positions
            } else {
                None
            },
            images: matches!(self, Self::Images(_)),
            ..Known::default()
        }
    }

    /// A table's columns. Images have none.
    pub fn columns(&self) -> &[Column] {
        if let Self::Table { columns, .. } = self {
            columns
        } else {
            &[]
        }
    }

    /// The number of columns or pixel values in a row.
    pub fn width(&self) -> usize {
        if let Self::Images(shape) = self {
            shape.values()
        } else {
            self.columns().len()
        }
    }

    /// The number of values that a network sees in a row.
    pub fn network_width(&self) -> usize {
        if let Self::Images(shape) = self {
            shape.values()
        } else {
            self.columns().iter().map(Column::network_width).sum()
        }
    }

    pub(crate) fn views<'a>(&'a self, features: &'a Features) -> Result<Views<'a>, Error> {
        let refuse = |found| {
            Err(Error::WrongInputs {
                expected: self.to_string(),
                found,
            })
        };
        match (self, features) {
            (
                Self::Images(expected),
                Features::Images(shape, pixels) | Features::ScaledImages(shape, pixels, _),
            ) if expected == shape => Ok(Views::of(pixels)),
            (Self::Images(shape), Features::Photos(_)) => {
                all_pixels(features, *shape).map(Views::of)
            }
            (Self::Table { columns, .. }, Features::Table(table)) => {
                let (scaled, expanded) = (
                    Scaled::new(columns, table)?,
                    Expanded {
                        scaled: Scaled::new(columns, table)?,
                        width: self.network_width(),
                    },
                );
                scaled.check_finite()?;
                Ok(Views {
                    for_field: Box::new(scaled),
                    for_network: Box::new(expanded),
                })
            }
            (_, Features::Images(shape, _) | Features::ScaledImages(shape, ..)) => {
                refuse(shape.to_string())
            }
            (_, Features::Photos(_)) => refuse("photos".into()),
            (_, Features::Table(_)) => refuse("a table".into()),
        }
    }

    /// Views that are quick to read again and again.
    pub(crate) fn views_for_network_training<'a>(
        &'a self,
        features: &'a Features,
    ) -> Result<Views<'a>, Error> {
        let mut views = self.views(features)?;
        let rows = views.for_network.row_count();
        let width = views.for_network.width();
        if matches!(self, Self::Table { .. })
            && (1..=MOST_HELD_VALUES).contains(&rows.saturating_mul(width))
        {
            let mut values = vec![0.0f32; rows * width];
            let inputs = &*views.for_network;
            values
                .par_chunks_mut(width)
                .enumerate()
                .for_each(|(row, out)| inputs.read_row(row, out));
            views.for_network =
                Box::new(Array2::from_shape_vec((rows, width), values).expect("whole rows"));
        }
        Ok(views)
    }
}

impl std::fmt::Display for Schema {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Images(shape) => shape.fmt(formatter),
            Self::Table { columns, .. } => {
                write!(formatter, "a table of {} columns", columns.len())
            }
        }
    }
}

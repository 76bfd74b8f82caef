//! What a model expects of its inputs, and how it scales them.

mod categories;
mod column;
mod extremes;
mod views;

use ip_data::{DateColumn, Features, ImageShape, Known, Table, TextColumn};
use ip_prob::{Inputs, Pixels};
use ndarray::Array2;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

pub use column::{Column, Compression};
pub use extremes::UsualRange;

use crate::batch::Batch;
use crate::error::Error;
use views::{Expanded, Scaled};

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
        /// The names of its text columns. One may also be among `columns`, as categories.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        texts: Vec<String>,
        /// The columns of dates that some of `columns` are derived from.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        dates: Vec<DateColumn>,
        /// The number of columns in the training file, if that had no header.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        positions: Option<usize>,
        /// The spellings of a missing value, if they are not the usual ones.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        missing: Option<Vec<String>>,
    },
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
        let column = |(place, name): (usize, &String)| {
            let values = table.values.column(place);
            let column = Column {
                missing_share: Some(missing_counts[place] as f32 / values.len().max(1) as f32),
                decimal_mark: table.decimal_marks.get(&place).copied(),
                ..Column::of(
                    name,
                    values.view(),
                    table.categories.get(&place),
                    standardise,
                )
            };
            match table.date_parts.get(&place) {
                Some(part) => column.derived(part, values.view()),
                None => column,
            }
        };
        let names = table.names.par_iter().enumerate();
        let kept = names.filter(|(place, _)| !left_out.contains(place));
        let columns: Vec<Column> = kept.map(column).collect();
        let mut dates = table.dates.clone();
        dates.retain(|date| date.gives_any(columns.iter().flat_map(|column| &column.date_part)));
        let is_left_out = |name: &String| left_out.iter().any(|&place| table.names[place] == *name);
        let texts = table.text_columns.iter().map(|column| column.name.clone());
        Ok(Self::Table {
            columns,
            dates,
            texts: texts.filter(|name| !is_left_out(name)).collect(),
            positions: table.positions,
            missing: table.missing.clone(),
        })
    }

    /// What a reader needs to know of the features.
    pub(crate) fn known(&self) -> Known {
        let name_and_kind = |column: &Column| (column.name.clone(), column.categories.is_some());
        let read = || {
            self.columns()
                .iter()
                .filter(|column| column.date_part.is_none())
        };
        let numbered = || read().enumerate();
        let parts = self.columns().iter().map(|column| column.date_part.clone());
        Known {
            columns: read().map(name_and_kind).collect(),
            dates: self.date_columns().into(),
            date_parts: parts.flatten().collect(),
            texts: self.text_columns().into(),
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

    /// A table of its columns without any rows, which shows what predictions will look like.
    pub fn no_rows(&self) -> Features {
        let columns = self.columns();
        let names = columns.iter().map(|column| column.name.clone()).collect();
        let mut table = Table::of_numbers(names, Array2::<f64>::zeros((0, columns.len())));
        for (place, column) in columns.iter().enumerate() {
            if column.categories.is_some() {
                table.categories.insert(place, Vec::new());
            }
        }
        let text_column = |name: &String| TextColumn {
            name: name.clone(),
            texts: Default::default(),
        };
        table.text_columns = self.text_columns().iter().map(text_column).collect();
        Features::Table(table)
    }

    /// A table's columns. Images have none.
    pub fn columns(&self) -> &[Column] {
        if let Self::Table { columns, .. } = self {
            columns
        } else {
            &[]
        }
    }

    /// The names of a table's text columns. Images have none.
    pub fn text_columns(&self) -> &[String] {
        if let Self::Table { texts, .. } = self {
            texts
        } else {
            &[]
        }
    }

    /// The columns of dates that a table's features are derived from. Images have none.
    pub fn date_columns(&self) -> &[DateColumn] {
        if let Self::Table { dates, .. } = self {
            dates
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

    /// The size of its images, unless it is a table.
    pub fn image_shape(&self) -> Option<ImageShape> {
        if let Self::Images(shape) = self {
            Some(*shape)
        } else {
            None
        }
    }

    /// The batch of a table's rows that are already in the form of [`Batch::columns`].
    pub(crate) fn batch_of_scaled<'a>(&'a self, scaled: impl Inputs + Clone + 'a) -> Batch<'a> {
        let expanded = Expanded {
            scaled: Box::new(scaled.clone()),
            columns: self.columns(),
            width: self.network_width(),
        };
        Batch::of_table(scaled, expanded)
    }

    pub(crate) fn batch<'a>(&'a self, features: &'a Features) -> Result<Batch<'a>, Error> {
        let found = match (self, features) {
            (Self::Table { columns, .. }, Features::Table(table)) => {
                let scaled = Scaled::new(columns, table)?;
                scaled.check_finite()?;
                return Ok(self.batch_of_scaled(scaled));
            }
            (Self::Images(shape), Features::Photos(_)) => {
                return Ok(Batch::of(all_pixels(features, *shape)?));
            }
            (_, Features::Images(shape, pixels) | Features::ScaledImages(shape, pixels, _)) => {
                if self.image_shape() == Some(*shape) {
                    return Ok(Batch::of(pixels));
                }
                shape.to_string()
            }
            (_, Features::Photos(_)) => "photos".into(),
            (_, Features::Table(_)) => "a table".into(),
        };
        Err(Error::WrongInputs {
            expected: self.to_string(),
            found,
        })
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

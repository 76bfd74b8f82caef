//! What a model expects of its inputs, and how it scales them.

use std::collections::HashMap;

use ip_data::{Features, ImageShape, Table};
use ip_prob::{Inputs, narrow};
use serde::{Deserialize, Serialize};

use crate::Error;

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
    },
}

/// A column, which the model sees as `(value - mean) / scale`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Column {
    /// Its name.
    pub name: String,
    /// Its mean in the training rows, or 0 for a model that standardises by itself.
    pub mean: f64,
    /// Its standard deviation there, or 1 if it was constant or is not standardised.
    pub scale: f64,
}

impl Schema {
    pub(crate) fn of(features: &Features, standardise: bool) -> Self {
        match features {
            Features::Images(shape, _) => Self::Images(*shape),
            Features::Table(table) => {
                let columns = table.names.iter().zip(table.values.columns()).map(|(name, values)| {
                    if !standardise {
                        return Column { name: name.clone(), mean: 0.0, scale: 1.0 };
                    }
                    let finite = || values.iter().copied().filter(|value| value.is_finite());
                    let (count, first) = (finite().count().max(1) as f64, finite().next().unwrap_or(0.0));
                    let mean = first + finite().map(|value| value / count - first / count).sum::<f64>();
                    let scale =
                        finite().fold(0.0, |norm: f64, value| norm.hypot(value - mean)) / count.sqrt();
                    Column { name: name.clone(), mean, scale: if scale.is_normal() { scale } else { 1.0 } }
                });
                Self::Table { columns: columns.collect() }
            }
        }
    }

    /// The number of values that the model sees in a row.
    pub fn width(&self) -> usize {
        match self {
            Self::Images(shape) => shape.values(),
            Self::Table { columns } => columns.len(),
        }
    }

    /// The features as the model sees them. If they must be `complete`, none may be missing.
    pub(crate) fn prepare<'a>(
        &'a self,
        features: &'a Features,
        complete: bool,
    ) -> Result<Box<dyn Inputs + 'a>, Error> {
        match (self, features) {
            (Self::Images(expected), Features::Images(shape, pixels)) if expected == shape => {
                Ok(Box::new(pixels))
            }
            (Self::Table { columns }, Features::Table(table)) => {
                let scaled = Scaled::new(columns, table)?;
                if complete {
                    scaled.check_complete()?;
                }
                Ok(Box::new(scaled))
            }
            (_, Features::Images(shape, _)) => Err(self.refuse(shape.to_string())),
            (_, Features::Table(_)) => Err(self.refuse("a table".into())),
        }
    }

    fn refuse(&self, found: String) -> Error {
        Error::WrongInputs { expected: self.to_string(), found }
    }
}

impl std::fmt::Display for Schema {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Images(shape) => shape.fmt(formatter),
            Self::Table { columns } => write!(formatter, "a table of {} columns", columns.len()),
        }
    }
}

struct Scaled<'a> {
    table: &'a Table,
    /// Each of the model's columns, with its place in the table.
    columns: Vec<(&'a Column, usize)>,
}

impl<'a> Scaled<'a> {
    fn new(columns: &'a [Column], table: &'a Table) -> Result<Self, Error> {
        let places: HashMap<&str, usize> =
            table.names.iter().map(String::as_str).zip(0..table.values.ncols()).collect();
        let missing = Vec::from_iter(
            columns.iter().map(|column| &*column.name).filter(|name| !places.contains_key(name)),
        );
        if !missing.is_empty() {
            let more =
                if missing.len() > 8 { format!(" and {} more", missing.len() - 8) } else { String::new() };
            return Err(Error::MissingColumns { names: missing[..missing.len().min(8)].join(", ") + &more });
        }
        Ok(Self { table, columns: columns.iter().map(|column| (column, places[&*column.name])).collect() })
    }

    fn check_complete(&self) -> Result<(), Error> {
        for (values, row) in self.table.values.outer_iter().zip(1..) {
            if let Some((column, _)) = self.columns.iter().find(|(_, place)| values[*place].is_nan()) {
                return Err(Error::MissingValue { row, column: column.name.clone() });
            }
        }
        Ok(())
    }

    fn read<T>(&self, row: usize, out: &mut [T], convert: impl Fn(f64) -> T) {
        let values = self.table.values.row(row);
        for (out, &(column, place)) in out.iter_mut().zip(&self.columns) {
            let (value, scaled) = (values[place], (values[place] - column.mean) / column.scale);
            // Scaling may overflow, but a finite value must stay finite.
            *out = convert(if value.is_finite() { scaled.clamp(f64::MIN, f64::MAX) } else { value });
        }
    }
}

impl Inputs for Scaled<'_> {
    fn row_count(&self) -> usize {
        self.table.values.nrows()
    }

    fn width(&self) -> usize {
        self.columns.len()
    }

    fn read_row(&self, row: usize, out: &mut [f32]) {
        self.read(row, out, narrow);
    }

    fn read_row_f64(&self, row: usize, out: &mut [f64]) {
        self.read(row, out, std::convert::identity);
    }
}

//! A table as a model sees it.

use std::cell::LazyCell;
use std::collections::HashMap;

use ip_data::{Table, quoted, some_of};
use ip_prob::{Inputs, narrow};

use super::column::Column;
use crate::error::Error;

/// One value a column: a scaled number, the index of a category, or NaN if it is missing. A
/// category that the model never saw has the index after its last.
#[derive(Clone)]
pub(super) struct Scaled<'a> {
    table: &'a Table,
    columns: Vec<Source<'a>>,
}

#[derive(Clone)]
struct Source<'a> {
    column: &'a Column,
    place: usize,
    /// The model's index of each of the table's categories.
    categories: Option<Vec<f64>>,
}

/// The place of each column in the table.
fn places_of(columns: &[Column], table: &Table) -> Result<Vec<usize>, Error> {
    let names = &table.names[..table.names.len().min(table.values.ncols())];
    // Most tables are in the model's order, and hashing their names would slow a single row.
    let by_name: LazyCell<HashMap<_, _>, _> = LazyCell::new(|| names.iter().zip(0..).collect());
    let mut places = Vec::with_capacity(columns.len());
    let mut missing = Vec::new();
    for (own_place, Column { name, .. }) in columns.iter().enumerate() {
        if names.get(own_place) == Some(name) {
            places.push(own_place);
        } else if let Some(&place) = by_name.get(name) {
            places.push(place);
        } else {
            missing.push(quoted(name));
        }
    }
    if !missing.is_empty() {
        let names = some_of(missing, 8);
        return Err(Error::MissingColumns { names });
    }
    Ok(places)
}

impl<'a> Scaled<'a> {
    pub fn new(columns: &'a [Column], table: &'a Table) -> Result<Self, Error> {
        let places = places_of(columns, table)?;
        let source = |(column, place): (&'a Column, usize)| {
            let categories = match (column.category_count(), table.categories.get(&place)) {
                (None, None) => None,
                (Some(known), Some(names)) => Some(
                    column
                        .find_categories(names)
                        .into_iter()
                        .map(|index| index.unwrap_or(known) as f64)
                        .collect(),
                ),
                (known, _) => {
                    let [expected, found] = if known.is_some() {
                        ["categories", "numbers"]
                    } else {
                        ["numbers", "categories"]
                    };
                    return Err(Error::WrongInputs {
                        expected: format!("{expected} in {}", quoted(&column.name)),
                        found: found.into(),
                    });
                }
            };
            Ok(Source {
                column,
                place,
                categories,
            })
        };
        Ok(Self {
            table,
            columns: columns
                .iter()
                .zip(places)
                .map(source)
                .collect::<Result<_, _>>()?,
        })
    }

    /// Refuses infinity here, where its column is known.
    pub fn check_finite(&self) -> Result<(), Error> {
        if !self.table.values.has_infinity() {
            return Ok(());
        }
        for (values, row) in self.table.values.rows().zip(1..) {
            if let Some(&Source { place, .. }) = self
                .columns
                .iter()
                .find(|source| values[source.place].is_infinite())
            {
                return Err(Error::Values(ip_prob::Error::NotFinite {
                    row,
                    column: place + 1,
                    value: values[place],
                }));
            }
        }
        Ok(())
    }

    fn values(&self, row: usize) -> impl Iterator<Item = f64> {
        let values = self.table.values.row(row);
        self.columns.iter().map(
            move |Source {
                      column,
                      place,
                      categories,
                  }| {
                match (categories, values[*place]) {
                    (_, value) if value.is_nan() => value,
                    (Some(indices), index) => {
                        indices.get(index as usize).copied().unwrap_or(f64::NAN)
                    }
                    (None, value) => column.scaled(value),
                }
            },
        )
    }
}

impl Inputs for Scaled<'_> {
    fn row_count(&self) -> usize {
        self.table.values.nrows()
    }

    fn width(&self) -> usize {
        self.columns.len()
    }

    fn categories(&self, column: usize) -> Option<usize> {
        self.columns[column].column.category_count()
    }

    fn read_row(&self, row: usize, out: &mut [f32]) {
        out.iter_mut()
            .zip(self.values(row))
            .for_each(|(out, value)| *out = narrow(value));
    }

    fn read_row_f64(&self, row: usize, out: &mut [f64]) {
        out.iter_mut()
            .zip(self.values(row))
            .for_each(|(out, value)| *out = value);
    }
}

/// The same for a network: categories are one-hot, and a missing number is the mean. A column that
/// had gaps in training is followed by a flag for them.
pub(super) struct Expanded<'a> {
    pub scaled: Box<dyn Inputs + 'a>,
    pub columns: &'a [Column],
    pub width: usize,
}

impl Inputs for Expanded<'_> {
    fn row_count(&self) -> usize {
        self.scaled.row_count()
    }

    fn width(&self) -> usize {
        self.width
    }

    fn read_row(&self, row: usize, out: &mut [f32]) {
        out.fill(0.0);
        let mut values = vec![0.0; self.columns.len()];
        self.scaled.read_row_f64(row, &mut values);
        let mut first = 0;
        for (column, value) in self.columns.iter().zip(values) {
            let out = &mut out[first..first + column.network_width()];
            match column.one_hot_categories() {
                _ if value.is_nan() && column.has_gaps => out[out.len() - 1] = 1.0,
                _ if value.is_nan() => {}
                Some(count) if value < count as f64 => out[value as usize] = 1.0,
                Some(_) => {}
                None => out[0] = narrow(value),
            }
            first += out.len();
        }
    }
}

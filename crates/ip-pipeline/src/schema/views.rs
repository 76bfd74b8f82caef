//! A table as a model sees it.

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

impl<'a> Scaled<'a> {
    pub fn new(columns: &'a [Column], table: &'a Table) -> Result<Self, Error> {
        let places: HashMap<&str, usize> = table
            .names
            .iter()
            .map(String::as_str)
            .zip(0..table.values.ncols())
            .collect();
        let missing = some_of(
            columns
                .iter()
                .filter(|column| !places.contains_key(&*column.name))
                .map(|column| quoted(&column.name)),
            8,
        );
        if !missing.is_empty() {
            return Err(Error::MissingColumns { names: missing });
        }
        let source = |column: &'a Column| {
            let place = places[&*column.name];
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
            columns: columns.iter().map(source).collect::<Result<_, _>>()?,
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

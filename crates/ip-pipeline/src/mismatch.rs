//! Columns of new data that have little in common with the model's own.

use std::fmt;

use ip_data::{Features, quoted};

use crate::schema::{Column, Schema};
use crate::tally::{Tally, places_by_name};

/// How far the share of missing values must rise, beyond chance, to be worth a word.
const LEAST_RISE: f64 = 0.2;

/// A column that tells the model less than it did in training.
#[derive(Debug, Clone, PartialEq)]
pub enum Mismatch {
    /// Half or more of its values are categories that the model never saw, beyond those expected.
    Unseen {
        /// The column's name.
        column: String,
        /// The rows that have such a value.
        rows: usize,
        /// The rows that have any.
        filled_rows: usize,
        /// One such value.
        example: String,
    },
    /// It is missing far more often than in training, or always if that is not known.
    Missing {
        /// The column's name.
        column: String,
        /// The rows in which it is missing.
        rows: usize,
        /// All rows.
        all_rows: usize,
    },
}

impl fmt::Display for Mismatch {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Unseen {
                column,
                rows,
                filled_rows,
                example,
            } => write!(
                formatter,
                "In {}, {rows} of {filled_rows} values are ones that the model never saw, such as {}.",
                quoted(column),
                quoted(example)
            ),
            Self::Missing {
                column,
                rows,
                all_rows,
            } if rows == all_rows => {
                write!(formatter, "{} is missing in every row.", quoted(column))
            }
            Self::Missing {
                column,
                rows,
                all_rows,
            } => write!(
                formatter,
                "{} is missing in {rows} of {all_rows} rows, far more often than in training.",
                quoted(column)
            ),
        }
    }
}

/// Counts the unseen and the missing values of each column, batch by batch.
#[derive(Debug)]
pub struct MismatchCounter<'a> {
    columns: &'a [Column],
    counts: Vec<Tally>,
    rows: usize,
}

impl<'a> MismatchCounter<'a> {
    /// A counter for data that is given to a model with this schema.
    pub fn new(schema: &'a Schema) -> Self {
        let columns = schema.columns();
        Self {
            columns,
            counts: vec![Tally::default(); columns.len()],
            rows: 0,
        }
    }

    /// Counts more rows. Images, and columns that the table lacks, add nothing.
    pub fn add(&mut self, features: &Features) {
        let Features::Table(table) = features else {
            return;
        };
        self.rows += table.values.nrows();
        let places = places_by_name(table);
        let missing = table.missing_counts();
        for (column, counts) in self.columns.iter().zip(&mut self.counts) {
            let Some(&place) = places.get(&*column.name) else {
                continue;
            };
            counts.missing += missing[place];
            counts.add_categories(column, table, place, |_| {});
        }
    }

    /// The mismatches in all rows so far, in the order of the model's columns.
    pub fn mismatches(&self) -> Vec<Mismatch> {
        let mut found = Vec::new();
        for (column, counts) in self.columns.iter().zip(&self.counts) {
            let filled_rows = self.rows - counts.missing;
            if let Some(example) = counts
                .example
                .clone()
                .filter(|_| is_mostly_unseen(column, counts.unseen, filled_rows))
            {
                found.push(Mismatch::Unseen {
                    column: column.name.clone(),
                    rows: counts.unseen,
                    filled_rows,
                    example,
                });
            }
            if counts.missing > 0 && self.is_newly_missing(column, counts.missing) {
                found.push(Mismatch::Missing {
                    column: column.name.clone(),
                    rows: counts.missing,
                    all_rows: self.rows,
                });
            }
        }
        found
    }

    fn is_newly_missing(&self, column: &Column, missing: usize) -> bool {
        let Some(trained) = column.missing_share.map(f64::from) else {
            return missing == self.rows;
        };
        let chance = 2.0 * (trained * (1.0 - trained) / self.rows as f64).sqrt();
        let share = missing as f64 / self.rows as f64;
        // Near 1 there is less room to rise.
        share - trained >= chance + LEAST_RISE * (1.0 - trained)
    }
}

/// Whether half of the values that the model should have known are unseen.
fn is_mostly_unseen(column: &Column, unseen: usize, filled_rows: usize) -> bool {
    let expected = f64::from(column.unseen_share.unwrap_or(0.0));
    2.0 * unseen as f64 >= (1.0 + expected) * filled_rows as f64
}

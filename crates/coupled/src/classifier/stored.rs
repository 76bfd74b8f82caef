//! The form in which [`Statistics`] travel between machines.

use ndarray::Array2;
use serde::{Deserialize, Serialize};

use super::Statistics;
use super::categories::Counts;
use super::statistics::Moments;

const MISSHAPEN: &str = "the parts of the statistics differ in shape";

/// Each matrix has one row a class, and is stored row by row.
#[derive(Serialize, Deserialize)]
pub(super) struct StoredStatistics {
    class_rows: Vec<usize>,
    class_weights: Vec<f64>,
    columns: usize,
    moments: Vec<Moments>,
    categories: Vec<StoredCounts>,
}

#[derive(Serialize, Deserialize)]
struct StoredCounts {
    column: usize,
    /// The categories, and one more for those that were never seen.
    places: usize,
    by_class: Vec<f64>,
    squares: Option<Vec<f64>>,
}

impl From<Statistics> for StoredStatistics {
    fn from(statistics: Statistics) -> Self {
        let stored = |counts: Counts| StoredCounts {
            column: counts.column,
            places: counts.by_class.ncols(),
            by_class: Vec::from_iter(counts.by_class),
            squares: counts.squares.map(Vec::from_iter),
        };
        Self {
            class_rows: statistics.class_rows,
            class_weights: statistics.class_weights,
            columns: statistics.moments.ncols(),
            moments: Vec::from_iter(statistics.moments),
            categories: statistics.categories.into_iter().map(stored).collect(),
        }
    }
}

impl TryFrom<StoredStatistics> for Statistics {
    type Error = &'static str;

    fn try_from(stored: StoredStatistics) -> Result<Self, Self::Error> {
        let classes = stored.class_rows.len();
        let is_sound = |counts: &StoredCounts| counts.column < stored.columns && counts.places > 0;
        if stored.class_weights.len() != classes || !stored.categories.iter().all(is_sound) {
            return Err(MISSHAPEN);
        }
        let mut categories = Vec::new();
        for counts in stored.categories {
            let shaped = |values| matrix(classes, counts.places, values);
            categories.push(Counts {
                column: counts.column,
                by_class: shaped(counts.by_class)?,
                squares: counts.squares.map(shaped).transpose()?,
            });
        }
        Ok(Self {
            class_rows: stored.class_rows,
            class_weights: stored.class_weights,
            moments: matrix(classes, stored.columns, stored.moments)?,
            categories,
        })
    }
}

fn matrix<T>(rows: usize, columns: usize, values: Vec<T>) -> Result<Array2<T>, &'static str> {
    Array2::from_shape_vec((rows, columns), values).map_err(|_| MISSHAPEN)
}

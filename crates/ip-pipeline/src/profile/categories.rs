//! The profile of a column of categories.

use serde::{Deserialize, Serialize};

use crate::schema::Column;

/// A hashed category with this many rows is expected to keep its share in new data.
const LEAST_STEADY_ROWS: u64 = 20;

/// A bin for each readable category, one for the steady hashed ones, and one for all others. Unseen
/// categories belong to the last, since new rows trade the rarest known ones for them by chance.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct CategoryProfile {
    pub counts: Vec<u64>,
    /// How many hashed categories are steady. They are the first ones.
    steady: usize,
    /// The share of new values that are expected to be unseen.
    pub unseen_share: f32,
}

impl CategoryProfile {
    /// `indices` has the model's index of each filled cell, if it knows the category.
    pub(super) fn of(column: &Column, indices: impl Iterator<Item = Option<usize>>) -> Self {
        let readable = column.categories.as_ref().map_or(0, Vec::len);
        let known = column.category_count().unwrap_or(0);
        let mut rows = vec![0; known + 1];
        for index in indices {
            rows[index.unwrap_or(known)] += 1;
        }
        let hashed = rows[readable..known].iter();
        let steady = hashed
            .take_while(|&&rows| rows >= LEAST_STEADY_ROWS)
            .count();
        // Good and Turing's estimate, which the schema holds only for a long tail.
        let singles = rows[..known].iter().filter(|&&rows| rows == 1).count();
        let single_share = singles as f32 / rows.iter().sum::<u64>().max(1) as f32;

        let mut counts = rows[..readable].to_vec();
        counts.push(rows[readable..readable + steady].iter().sum());
        counts.push(rows[readable + steady..].iter().sum());
        Self {
            counts,
            steady,
            unseen_share: column.unseen_share.unwrap_or(single_share),
        }
    }

    /// The counts of the readable categories.
    pub fn readable(&self) -> &[u64] {
        &self.counts[..self.counts.len() - 2]
    }

    /// The bin of the category with this index in the model, or of an unseen one.
    #[inline]
    pub fn bin(&self, index: Option<usize>) -> usize {
        let readable = self.readable().len();
        match index {
            Some(index) if index < readable => index,
            Some(index) if index - readable < self.steady => readable,
            _ => readable + 1,
        }
    }

    pub(super) fn suits(&self, column: &Column) -> bool {
        let names = column.categories.as_ref();
        names.is_some_and(|names| names.len() + 2 == self.counts.len())
    }
}

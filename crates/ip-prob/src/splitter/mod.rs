//! The one maker of folds.

mod by_time;
mod fold;
mod in_order;
mod shuffled;
#[cfg(test)]
mod tests;

use std::collections::HashMap;

use crate::{Error, Labels};

pub use fold::Fold;

/// Decides which rows are held out together. The default takes every row as independent.
///
/// ```
/// use ip_prob::{Labels, Splitter};
///
/// let labels = Labels::new(vec![0, 0, 0, 0, 1, 1, 1, 1], 2)?;
/// let patients = [7, 7, 3, 3, 9, 9, 4, 4];
/// for fold in Splitter::default().with_groups(&patients).folds(&labels, 2, 2, 0) {
///     let is_trained_on = |patient| fold.training.iter().any(|&row| patients[row] == patient);
///     assert!(!fold.held_out.iter().any(|&row| is_trained_on(patients[row])));
/// }
/// # Ok::<(), ip_prob::Error>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Splitter {
    /// Each row's group. Groups are numbered from 0 without gaps, in the order of their first rows.
    groups: Option<Vec<u32>>,
    times: Option<Vec<f64>>,
    first_validation_row: Option<usize>,
    keeps_neighbours: bool,
}

impl Splitter {
    /// Cuts each class into runs of neighbouring rows instead of shuffling it. That is the cautious
    /// choice when nothing is known of the rows' order. Groups and times take precedence.
    pub fn keeping_neighbours() -> Self {
        Self {
            keeps_neighbours: true,
            ..Self::default()
        }
    }

    /// Keeps rows with the same number on one side of every fold.
    #[must_use]
    pub fn with_groups(self, groups: &[u32]) -> Self {
        Self {
            groups: Some(renumbered(groups)),
            ..self
        }
    }

    /// Holds out only rows that are later than the training rows. Rows of one time stay together.
    /// NaN is earlier than any time, so such a row is never held out.
    #[must_use]
    pub fn with_times(self, mut times: Vec<f64>) -> Self {
        for time in times.iter_mut().filter(|time| time.is_nan()) {
            *time = f64::NEG_INFINITY;
        }
        Self {
            times: Some(times),
            ..self
        }
    }

    /// Holds out exactly the rows from `first_row` on. Nothing may be learnt from them.
    #[must_use]
    pub fn with_validation_from(self, first_row: usize) -> Self {
        Self {
            first_validation_row: Some(first_row),
            ..self
        }
    }

    /// Checks that it has one group and one time for each of so many rows.
    ///
    /// # Errors
    /// If it does not.
    pub fn check(&self, rows: usize) -> Result<(), Error> {
        Error::check_count("groups", rows, self.groups.as_ref().map_or(rows, Vec::len))?;
        Error::check_count("times", rows, self.times.as_ref().map_or(rows, Vec::len))
    }

    /// The group of each row, if there are groups. They are numbered from 0 without gaps.
    pub fn groups(&self) -> Option<&[u32]> {
        self.groups.as_deref()
    }

    /// Whether it judges on later rows.
    pub fn has_times(&self) -> bool {
        self.times.is_some()
    }

    /// Whether it judges on validation rows.
    pub fn has_validation(&self) -> bool {
        self.first_validation_row.is_some()
    }

    /// Those of so many rows that a finished model may learn from: all but the validation rows.
    pub fn learnable_rows(&self, rows: usize) -> Vec<usize> {
        let end = self.first_validation_row.unwrap_or(rows).min(rows);
        (0..end).collect()
    }

    /// The number of groups among the given rows. Without groups, each row is one.
    pub fn count_groups(&self, rows: &[usize]) -> usize {
        let Some(groups) = &self.groups else {
            return rows.len();
        };
        let mut is_present = vec![false; groups.len()];
        for &row in rows {
            is_present[groups[row] as usize] = true;
        }
        is_present.into_iter().filter(|&present| present).count()
    }

    /// The splitter of the given rows, which must be in rising order.
    #[must_use]
    pub fn select(&self, rows: &[usize]) -> Self {
        Self {
            groups: self
                .groups
                .as_ref()
                .map(|groups| renumbered(&pick(groups, rows))),
            keeps_neighbours: self.keeps_neighbours,
            times: self.times.as_ref().map(|times| pick(times, rows)),
            first_validation_row: self
                .first_validation_row
                .map(|first| rows.partition_point(|&row| row < first)),
        }
    }

    /// The first `used` of `count` folds, each of which holds out about a `count`-th of the rows.
    ///
    /// Random folds have their share of every class. A class's only group is never held out, and
    /// folds that would be empty are dropped. Validation rows make a single fold.
    ///
    /// # Panics
    /// If `count` is 0, or [`Splitter::check`] fails for the number of labels.
    pub fn folds(&self, labels: &Labels, count: usize, used: usize, seed: u64) -> Vec<Fold> {
        let rows = labels.rows();
        let mut folds = if self.has_validation() {
            let training = self.learnable_rows(rows);
            vec![Fold {
                held_out: (training.len()..rows).collect(),
                training,
            }]
        } else {
            let mut folds = match &self.times {
                Some(times) => by_time::folds(times, self.groups(), count, used),
                None if self.keeps_neighbours && self.groups.is_none() => {
                    in_order::folds(labels, count, used)
                }
                None => shuffled::folds(labels, self.groups(), count, used, seed),
            };
            if used < count {
                for fold in &mut folds {
                    fold.thin_to(rows.div_ceil(count));
                }
            }
            folds
        };
        for fold in &mut folds {
            let class_rows = labels.select(&fold.training).class_rows();
            fold.held_out
                .retain(|&row| class_rows[labels.indices()[row] as usize] > 0);
        }
        folds.retain(|fold| !fold.held_out.is_empty());
        folds
    }
}

fn pick<T: Copy>(values: &[T], rows: &[usize]) -> Vec<T> {
    rows.iter().map(|&row| values[row]).collect()
}

fn renumbered(groups: &[u32]) -> Vec<u32> {
    let mut numbers =
        HashMap::with_capacity_and_hasher(groups.len(), foldhash::fast::FixedState::default());
    let number = |&group: &u32| {
        let next = numbers.len() as u32;
        *numbers.entry(group).or_insert(next)
    };
    groups.iter().map(number).collect()
}

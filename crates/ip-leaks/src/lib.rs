#![doc = include_str!("../README.md")]

mod copies;
mod hashing;
mod identifiers;
mod near_copies;
mod runs;
mod sample;
mod sets;
mod sketch;
mod telltale;
mod votes;

use ip_prob::{Inputs, Labels};

pub use identifiers::{Identifiers, Naming};
pub use sets::{Extent, Sets};
pub use telltale::{Telltale, telltale_columns};

use sample::Sample;
use sketch::{Sketcher, Summaries};

/// A search for rows that belong together. It is deterministic, and linear in the number of rows.
#[derive(Clone, Copy)]
pub struct Search<'a> {
    inputs: &'a dyn Inputs,
    labels: &'a Labels,
    looks_for_runs: bool,
}

/// What a [`Search`] found.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Found {
    /// Rows with equal features, more often than the columns' own values explain.
    pub copies: Option<Extent>,
    /// Blocks of neighbouring rows, in a file whose neighbours resemble each other.
    pub runs: Option<Extent>,
    /// Rows of one class that are far closer to each other than to any other row.
    pub near_copies: Option<Extent>,
}

impl<'a> Search<'a> {
    /// A search among labelled rows. NaN is a missing value, and [`Inputs::categories`] says which
    /// columns hold categories.
    ///
    /// # Panics
    /// If there is not one label a row.
    pub fn new(inputs: &'a dyn Inputs, labels: &'a Labels) -> Self {
        assert_eq!(inputs.row_count(), labels.rows(), "one label a row");
        Self {
            inputs,
            labels,
            looks_for_runs: true,
        }
    }

    /// Ignores the order of the rows.
    #[must_use]
    pub fn without_runs(self) -> Self {
        Self {
            looks_for_runs: false,
            ..self
        }
    }

    /// Joins related rows in `groups`, which may already hold groups from elsewhere.
    pub fn join_related_rows(&self, groups: &mut Sets) -> Found {
        let Self { inputs, labels, .. } = *self;
        let mut found = Found::default();
        if labels.rows() < 2 || inputs.width() == 0 {
            return found;
        }
        let all_rows = Vec::from_iter(0..labels.rows());
        let sketcher = Sketcher::of(&Sample::of(inputs, &all_rows, sample::USUAL_ROWS));
        let Summaries { hashes, sketches } = sketcher.summarise(inputs);
        let equal_rows = Sets::of_equal_keys(hashes.into_iter().map(Some));
        let distinct_rows = equal_rows.first_rows();
        let sample = Sample::of(inputs, &distinct_rows, sample::USUAL_ROWS);

        if distinct_rows.len() < labels.rows() {
            let copies = copies::find(inputs, labels, &equal_rows, &sample);
            // A few rows that recur in several large groups must not make one group of them all.
            if groups.extent().is_none() {
                groups.merge(&copies);
                found.copies = copies.extent();
            } else if groups.merge_if_splittable(&copies, labels) {
                found.copies = copies.extent();
            }
        }
        if self.looks_for_runs
            && let Some(runs) = runs::find(inputs, labels, &groups.first_rows(), &sketches)
            && groups.merge_if_splittable(&runs, labels)
        {
            found.runs = groups.extent();
        }
        let shuffled = sketcher.sketch_all(&sample.with_shuffled_columns());
        if let Some(near_copies) = near_copies::find(labels, &distinct_rows, &sketches, &shuffled)
            && groups.merge_if_splittable(&near_copies, labels)
        {
            found.near_copies = near_copies.extent();
        }
        found
    }
}

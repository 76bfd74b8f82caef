//! Disjoint sets of rows.

use ip_prob::Labels;

use crate::hashing::HashMap;

/// Groups that were only guessed must number at least this many.
pub(crate) const LEAST_GROUPS: usize = 5;

/// No guessed group may hold more than one part in this many of the rows.
pub(crate) const LARGEST_PART: usize = 3;

/// Rows, each in exactly one set. The first row of a set leads it.
#[derive(Debug, Clone)]
pub struct Sets {
    /// An earlier row of the same set, or the row itself if it leads.
    parents: Vec<u32>,
}

/// How many rows share a set with another row, and how many such sets there are.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Extent {
    /// The rows that are not alone.
    pub rows: usize,
    /// The sets that they form.
    pub groups: usize,
}

impl Sets {
    /// So many rows, each alone.
    pub fn of_single_rows(rows: usize) -> Self {
        Self {
            parents: (0..rows as u32).collect(),
        }
    }

    /// Rows with equal values together. A row whose value is NaN is alone.
    pub fn of_equal_values(values: impl ExactSizeIterator<Item = f64>) -> Self {
        Self::of_equal_keys(
            values.map(|value| (!value.is_nan()).then(|| crate::sample::bits(value))),
        )
    }

    pub(crate) fn of_equal_keys(keys: impl ExactSizeIterator<Item = Option<u64>>) -> Self {
        let mut first_rows = HashMap::with_capacity_and_hasher(keys.len(), Default::default());
        let leader = |(key, row): (Option<u64>, u32)| match key {
            Some(key) => *first_rows.entry(key).or_insert(row),
            None => row,
        };
        Self {
            parents: keys.zip(0..).map(leader).collect(),
        }
    }

    pub(crate) fn leader(&mut self, mut row: usize) -> usize {
        while self.parents[row] as usize != row {
            // Halving the path keeps later searches short.
            self.parents[row] = self.parents[self.parents[row] as usize];
            row = self.parents[row] as usize;
        }
        row
    }

    pub(crate) fn join(&mut self, row: usize, other: usize) {
        let leader = self.leader(row);
        let other_leader = self.leader(other);
        self.parents[leader.max(other_leader)] = leader.min(other_leader) as u32;
    }

    /// Joins every two rows that are together in `other`, which has no more rows than this.
    pub fn merge(&mut self, other: &Self) {
        for (row, &parent) in other.parents.iter().enumerate() {
            self.join(row, parent as usize);
        }
    }

    /// [`Sets::merge`], unless that would leave too little to hold out. Returns whether it merged.
    pub fn merge_if_splittable(&mut self, other: &Self, labels: &Labels) -> bool {
        let mut merged = self.clone();
        merged.merge(other);
        let sizes = merged.sizes();
        let is_splittable = sizes.iter().filter(|&&size| size > 0).count() >= LEAST_GROUPS
            && sizes.iter().all(|&size| size * LARGEST_PART <= sizes.len())
            && 10 * merged.rows_of_divided_classes(labels)
                >= 9 * self.rows_of_divided_classes(labels);
        if is_splittable {
            *self = merged;
        }
        is_splittable
    }

    /// The number of rows whose class lies in several sets. Only those can ever be held out.
    fn rows_of_divided_classes(&self, labels: &Labels) -> usize {
        let leaders = self.leaders();
        let is_divided =
            |rows: &Vec<usize>| rows.iter().any(|&row| leaders[row] != leaders[rows[0]]);
        labels
            .rows_by_class()
            .into_iter()
            .filter(is_divided)
            .map(|rows| rows.len())
            .sum()
    }

    /// For each row, the first row of its set.
    pub fn leaders(&self) -> Vec<u32> {
        let mut leaders = self.parents.clone();
        for row in 0..leaders.len() {
            leaders[row] = leaders[leaders[row] as usize];
        }
        leaders
    }

    /// The first row of each set, in order.
    pub(crate) fn first_rows(&self) -> Vec<usize> {
        (0..self.parents.len())
            .filter(|&row| self.parents[row] as usize == row)
            .collect()
    }

    /// For each row, the size of the set that it leads, or 0.
    pub(crate) fn sizes(&self) -> Vec<usize> {
        let mut sizes = vec![0; self.parents.len()];
        for leader in self.leaders() {
            sizes[leader as usize] += 1;
        }
        sizes
    }

    /// How far rows are joined, or `None` if every row is alone.
    pub fn extent(&self) -> Option<Extent> {
        let sizes = Vec::from_iter(self.sizes().into_iter().filter(|&size| size > 1));
        (!sizes.is_empty()).then(|| Extent {
            rows: sizes.iter().sum(),
            groups: sizes.len(),
        })
    }
}

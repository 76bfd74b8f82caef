//! The rows of a fit, and the folds that its splitter makes of them.

use ip_prob::{Fold, Labels, Splitter};

use crate::batch::Batch;

/// With fewer rows than this, none are held out.
pub(crate) const LEAST_ROWS: usize = 20;

/// The trial takes one row in this many, or about this many rows.
const TRIAL_ONE_IN: usize = 5;
const TRIAL_ROWS: usize = 1000;

/// How a member that is fitted on its own folds the rows.
pub(crate) struct Folding {
    /// The number of folds, up to `most_rows`.
    pub folds: usize,
    pub most_rows: usize,
    /// Above that there is one fold, which holds out one row in this many, or about `held_out_rows`.
    pub held_out_one_in: usize,
    pub held_out_rows: usize,
}

impl Folding {
    pub fn of(&self, set: &TrainingSet, seed: u64) -> Vec<Fold> {
        if set.labels.rows() > self.most_rows {
            return Vec::from_iter(set.one_fold(self.held_out_one_in, self.held_out_rows, seed));
        }
        set.folds(&set.all_rows(), self.folds, self.folds, seed)
    }
}

/// The training rows, followed by any validation rows.
#[non_exhaustive]
pub struct TrainingSet<'a> {
    /// Their features.
    pub batch: &'a Batch<'a>,
    /// Their targets. Members and the pool read them only from here.
    pub labels: &'a Labels,
    /// What decides which of them are held out together.
    pub splitter: &'a Splitter,
}

/// Some rows of a [`TrainingSet`].
#[non_exhaustive]
pub struct Examples<'a> {
    /// Their features.
    pub batch: Batch<'a>,
    /// Their targets.
    pub labels: Labels,
}

/// Amounts as one class. A fold cannot judge on a class that it has not learnt, but it must on later
/// amounts that have grown past every earlier band.
pub(crate) fn without_bands(labels: Labels) -> Labels {
    if labels.amounts().is_none() {
        return labels;
    }
    let indices = vec![0; labels.rows()];
    labels.with_classes(indices, 1).expect("one class")
}

/// The held-out rows of each fold in turn.
pub(crate) fn held_out_rows(folds: &[Fold]) -> Vec<usize> {
    let each = folds.iter().flat_map(|fold| &fold.held_out);
    each.copied().collect()
}

impl TrainingSet<'_> {
    /// The given rows.
    pub fn select<'s>(&'s self, rows: &'s [usize]) -> Examples<'s> {
        Examples {
            batch: self.batch.select(rows),
            labels: self.labels.select(rows),
        }
    }

    /// The first `used` of `count` folds of `rows`, which are in rising order. Under 20 rows there
    /// are none.
    pub fn folds(&self, rows: &[usize], count: usize, used: usize, seed: u64) -> Vec<Fold> {
        if rows.len() < LEAST_ROWS && !self.splitter.has_validation() {
            return Vec::new();
        }
        self.folds_by(self.splitter, rows, count, used, seed)
    }

    /// The same under any splitter of all its rows, however few `rows` are.
    pub(crate) fn folds_by(
        &self,
        splitter: &Splitter,
        rows: &[usize],
        count: usize,
        used: usize,
        seed: u64,
    ) -> Vec<Fold> {
        let mut labels = self.labels.select(rows);
        if splitter.has_times() || splitter.has_validation() {
            labels = without_bands(labels);
        }
        let mut folds = splitter.select(rows).folds(&labels, count, used, seed);
        for fold in &mut folds {
            for place in fold.training.iter_mut().chain(&mut fold.held_out) {
                *place = rows[*place];
            }
        }
        folds
    }

    /// A splitter that knows its groups, but neither its times nor its validation rows.
    pub(crate) fn by_groups(&self) -> Splitter {
        match self.splitter.groups() {
            Some(groups) => Splitter::default().with_groups(groups),
            None => Splitter::default(),
        }
    }

    /// One fold that holds out one row in `one_in`, or about `most` rows if that is fewer.
    pub fn one_fold(&self, one_in: usize, most: usize, seed: u64) -> Option<Fold> {
        let count = one_in.max(self.labels.rows() / most);
        self.folds(&self.all_rows(), count, 1, seed).pop()
    }

    /// The fold whose held-out rows give a model's estimates.
    pub(crate) fn trial_fold(&self, seed: u64) -> Option<Fold> {
        self.one_fold(TRIAL_ONE_IN, TRIAL_ROWS, seed)
    }

    /// The index of every row.
    pub fn all_rows(&self) -> Vec<usize> {
        (0..self.labels.rows()).collect()
    }

    /// All but the validation rows.
    pub(crate) fn learnable_rows(&self) -> Vec<usize> {
        self.splitter.learnable_rows(self.labels.rows())
    }

    /// `rows` are in rising order, so any validation rows come last.
    pub(crate) fn learnable_among<'r>(&self, rows: &'r [usize]) -> &'r [usize] {
        if !self.splitter.has_validation() {
            return rows;
        }
        let learnable = self.learnable_rows().len();
        &rows[..rows.partition_point(|&row| row < learnable)]
    }

    /// The group of each of these rows. Without groups, each row is its own.
    pub(crate) fn groups_of(&self, rows: &[usize]) -> Vec<u32> {
        let groups = self.splitter.groups();
        rows.iter()
            .map(|&row| groups.map_or(row as u32, |groups| groups[row]))
            .collect()
    }
}

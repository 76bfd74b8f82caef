//! The rows of a fit, and the folds that its splitter makes of them.

use ip_prob::{Fold, Labels, Predictions, Selection, Splitter};

use crate::schema::Views;
use crate::{Error, PriorBlend};

/// With fewer rows than this, none are held out.
const LEAST_ROWS: usize = 20;

/// If this many folds are all empty, so are any others.
const TRIED_FOLDS: usize = 5;

/// The training rows, followed by any validation rows.
pub(crate) struct TrainingSet<'a> {
    pub views: &'a Views<'a>,
    pub labels: &'a Labels,
    pub splitter: &'a Splitter,
}

/// Rows as they were predicted by models that had not learnt from them.
pub(crate) struct HeldOut {
    pub rows: Vec<usize>,
    pub predictions: Predictions,
}

impl TrainingSet<'_> {
    pub fn all_rows(&self) -> Vec<usize> {
        (0..self.labels.rows()).collect()
    }

    /// All but the validation rows.
    pub fn learnable_rows(&self) -> Vec<usize> {
        self.splitter.learnable_rows(self.labels.rows())
    }

    pub fn select<'s>(&'s self, rows: &'s [usize]) -> (Views<'s>, Labels) {
        let views = Views {
            for_field: Box::new(Selection {
                inputs: &*self.views.for_field,
                rows,
            }),
            for_network: Box::new(Selection {
                inputs: &*self.views.for_network,
                rows,
            }),
        };
        (views, self.labels.select(rows))
    }

    /// The group of each of these rows. Without groups, each row is its own.
    pub fn groups_of(&self, rows: &[usize]) -> Vec<u32> {
        let groups = self.splitter.groups();
        rows.iter()
            .map(|&row| groups.map_or(row as u32, |groups| groups[row]))
            .collect()
    }

    /// The first `used` of `count` folds of `rows`, which are in rising order.
    pub fn folds(&self, rows: &[usize], count: usize, used: usize, seed: u64) -> Vec<Fold> {
        if rows.len() < LEAST_ROWS && !self.splitter.has_validation() {
            return Vec::new();
        }
        let mut folds =
            self.splitter
                .select(rows)
                .folds(&self.labels.select(rows), count, used, seed);
        for fold in &mut folds {
            for place in fold.training.iter_mut().chain(&mut fold.held_out) {
                *place = rows[*place];
            }
        }
        folds
    }

    /// One fold that holds out one row in `one_in`, or about `most` rows if that is fewer.
    pub fn one_fold(&self, one_in: usize, most: usize, seed: u64) -> Option<Fold> {
        let count = one_in.max(self.labels.rows() / most);
        self.folds(&self.all_rows(), count, 1, seed).pop()
    }

    /// Checks that the groups and times leave something to hold out, if there are rows enough.
    pub fn check_splittable(&self) -> Result<(), Error> {
        let rows = self.all_rows();
        if rows.len() >= LEAST_ROWS && self.folds(&rows, TRIED_FOLDS, TRIED_FOLDS, 0).is_empty() {
            return Err(if self.splitter.has_times() {
                Error::NoLaterRows
            } else {
                Error::ClassesAreGroups
            });
        }
        Ok(())
    }

    /// The blend for a model of the rows `training`, if it needs one.
    pub fn blend(&self, training: &[usize], held_out: Option<&HeldOut>) -> Option<PriorBlend> {
        let labels = self.labels.select(training);
        match held_out {
            _ if labels.classes() < 2 => None,
            Some(HeldOut { rows, predictions }) => {
                let truth = self.labels.select(rows);
                PriorBlend::fit(
                    &labels,
                    &predictions.log_probabilities,
                    &truth,
                    &self.groups_of(rows),
                )
            }
            None => (self.splitter.count_groups(training) < LEAST_ROWS)
                .then(|| PriorBlend::untested(&labels)),
        }
    }
}

impl HeldOut {
    /// The rows of each fold in turn, with their predictions. None without folds.
    pub fn of_folds(folds: &[Fold], predictions: Predictions) -> Option<Self> {
        let rows = Vec::from_iter(folds.iter().flat_map(|fold| fold.held_out.iter().copied()));
        (!rows.is_empty()).then_some(Self { rows, predictions })
    }
}

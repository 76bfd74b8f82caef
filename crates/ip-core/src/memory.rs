//! Remembered samples, and the questions that can be put to them.

use std::sync::OnceLock;

use ip_prob::log_sum_exp;
use ndarray::{Axis, aview1};

use crate::coupling::{Coupling, log_normaliser};
use crate::error::Error;
use crate::forward::{Posterior, forward};
use crate::gaussians::Gaussians;
use crate::kernel::block::Purpose;
use crate::kernel::pruning::Index;
use crate::kernel::scores::precise_distance;
use crate::kernel::store::Store;
use crate::pruned;
use crate::query::Query;
use crate::targets::Targets;

/// Remembered samples: for each a Gaussian, a target, an identity and a weight.
#[derive(Debug, Clone)]
pub struct Memory {
    pub(crate) store: Store,
    /// Made on first use, if the memory is large enough to gain from one.
    index: OnceLock<Option<Box<Index>>>,
}

/// One row's part in a posterior.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct RowShare {
    /// The row's place in the memory.
    pub row: usize,
    /// The row's weight over the total weight.
    pub share: f64,
}

impl Memory {
    fn of(store: Store) -> Self {
        Self {
            store,
            index: OnceLock::new(),
        }
    }

    /// A memory whose rows have weight 1 and the identities 0, 1, 2 and so on. A log-variance below
    /// minus [`MAX_LOG_VAR`](crate::MAX_LOG_VAR), as training without a regulariser gives, counts as that.
    ///
    /// # Errors
    /// If the row counts differ, a value is not finite, or a log-variance is above [`MAX_LOG_VAR`](crate::MAX_LOG_VAR).
    pub fn new(gaussians: Gaussians, targets: impl Into<Targets>) -> Result<Self, Error> {
        Store::new(gaussians, targets.into()).map(Self::of)
    }

    /// Names the sample behind each row, for [`Query::hiding`]. Rows may
    /// share an identity.
    ///
    /// # Errors
    /// If there is not one identity a row.
    pub fn with_ids(self, ids: Vec<u32>) -> Result<Self, Error> {
        self.store.with_ids(ids).map(Self::of)
    }

    /// Replaces each row's identity.
    pub fn renumber(&mut self, new_id: impl Fn(u32) -> u32) {
        self.store.renumber(new_id);
    }

    /// Makes each row count `exp(log_weight)` times.
    ///
    /// # Errors
    /// If there is not one finite log-weight a row.
    pub fn with_log_weights(self, log_weights: Vec<f32>) -> Result<Self, Error> {
        self.store.with_log_weights(log_weights).map(Self::of)
    }

    /// The same rows with other targets: labels for an auto-encoder, or images for a classifier.
    ///
    /// # Errors
    /// If there is not one target a row.
    pub fn with_targets(self, targets: impl Into<Targets>) -> Result<Self, Error> {
        self.store.with_targets(targets.into()).map(Self::of)
    }

    /// Makes each row's kernel the coupled Gaussian (Eq. 11 of the coupled paper): the density
    /// proportional to `(1 - kappa Q / (2 + kappa))^(1 / kappa)`, where `Q` is the squared distance
    /// from the row's mean in its standard deviations. Kappa 0 is the Gaussian.
    ///
    /// Below 0 the tails are heavy. In `N` dimensions it is then Student's t with
    /// `-2 / kappa - N` degrees of freedom. It is quickest if `-1 / kappa` is a whole number. Queries
    /// are still drawn from Gaussians, and no rows are skipped.
    ///
    /// # Errors
    /// As [`check_kappa`](crate::check_kappa).
    pub fn with_kappa(self, kappa: f64) -> Result<Self, Error> {
        self.store.with_kappa(kappa).map(Self::of)
    }

    /// An empty memory that can [`remember`](Self::remember) rows like these.
    #[must_use]
    pub fn without_rows(&self) -> Self {
        Self::of(self.store.without_rows())
    }

    /// The same rows seen through some of their latent dimensions (Eq. 19).
    ///
    /// # Errors
    /// If `dimensions` is empty or names one that the memory lacks.
    pub fn subspace(&self, dimensions: &[usize]) -> Result<Self, Error> {
        self.store.subspace(dimensions).map(Self::of)
    }

    /// The same rows with `amount` added to every log-variance.
    ///
    /// # Errors
    /// If that takes one past [`MAX_LOG_VAR`](crate::MAX_LOG_VAR).
    pub fn widened(&self, amount: f32) -> Result<Self, Error> {
        self.store.widened(amount).map(Self::of)
    }

    /// Adds the rows of `batch`, and forgets the oldest beyond `capacity` (the paper's T), which
    /// should be the same in every call. The new rows take this memory's kappa.
    ///
    /// Returns where the new rows are. If the batch is larger than the capacity, these are the
    /// places of its last rows.
    ///
    /// # Errors
    /// If the batch's dimensions or targets do not match, or the memory is past `capacity` already.
    pub fn remember(&mut self, batch: &Self, capacity: usize) -> Result<Vec<usize>, Error> {
        self.index = OnceLock::new();
        self.store.remember(&batch.store, capacity)
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.store.rows()
    }

    /// The number of latent dimensions (the paper's N).
    pub fn dimensions(&self) -> usize {
        self.store.dimensions()
    }

    /// The Gaussian of each row.
    pub fn gaussians(&self) -> Gaussians<'_> {
        self.store.gaussians()
    }

    /// The target of each row.
    pub fn targets(&self) -> &Targets {
        self.store.targets()
    }

    /// The identity of each row.
    pub fn ids(&self) -> &[u32] {
        self.store.ids()
    }

    /// The logarithm of each row's weight.
    pub fn log_weights(&self) -> &[f32] {
        self.store.log_weights()
    }

    /// The coupling of the rows' kernel: see [`Memory::with_kappa`].
    pub fn kappa(&self) -> f64 {
        self.store.kappa()
    }

    /// The logarithm of what a kernel with unit variances and a peak of 1 integrates to.
    pub fn log_normaliser(&self) -> f64 {
        log_normaliser(self.kappa(), self.dimensions())
    }

    /// Whether [`Memory::posterior`] saves time by skipping rows.
    pub fn skips_rows(&self) -> bool {
        Index::suits(&self.store)
    }

    fn index(&self) -> Option<&Index> {
        // Not `get_or_init`: a thread that waits for a part of this work may start another query.
        if self.index.get().is_none() {
            let _ = self.index.set(Index::new(&self.store).map(Box::new));
        }
        self.index.get()?.as_deref()
    }

    /// The posterior of each query: H over G (Eqs. 22 and 23), averaged over draws (Eq. 14).
    ///
    /// Every class's weights are summed on their own, so no class
    /// rounds to probability 0, and queries far from every row are scored in double precision.
    ///
    /// A large memory of Gaussians with hard labels skips rows that move no log-probability by 6.2e-5,
    /// all together. That is quickest for thousands of queries at a time.
    ///
    /// # Errors
    /// If the query does not fit the memory or is not finite.
    pub fn posterior(&self, query: &Query) -> Result<Posterior, Error> {
        if query.hidden.is_none()
            && let Some(index) = self.index()
        {
            return pruned::posterior(index, query);
        }
        let (posterior, _) = forward(&self.store, query, Purpose::Predict(None))?;
        Ok(posterior)
    }

    /// The `count` rows that weigh most at a point, heaviest first.
    ///
    /// # Errors
    /// If the point does not fit the memory or is not finite.
    pub fn heaviest_rows(&self, point: &[f32], count: usize) -> Result<Vec<RowShare>, Error> {
        Query::at(aview1(point).insert_axis(Axis(0))).check(self.dimensions())?;
        let coupling = Coupling::of(self.kappa());
        let log_weight = |row: usize| {
            let distance = precise_distance(&self.store, row, point);
            let lost_bits = coupling.map_or(distance, |coupling| coupling.lost_bits(distance));
            self.store.log_peaks()[row] - std::f64::consts::LN_2 * lost_bits
        };
        let mut scores: Vec<f64> = (0..self.rows()).map(log_weight).collect();
        let peak = scores.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        scores.iter_mut().for_each(|score| *score -= peak);
        let log_total = log_sum_exp(scores.iter().copied());
        let heavier = |a: &usize, b: &usize| scores[*b].total_cmp(&scores[*a]).then(a.cmp(b));
        let mut rows: Vec<usize> = (0..self.rows()).collect();
        if count < rows.len() {
            rows.select_nth_unstable_by(count, heavier);
            rows.truncate(count);
        }
        rows.sort_unstable_by(heavier);
        Ok(rows
            .into_iter()
            .map(|row| RowShare {
                row,
                share: (scores[row] - log_total).exp(),
            })
            .collect())
    }
}

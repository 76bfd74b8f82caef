//! The window of recent rows that the posterior is trained against.

use std::sync::Arc;

use ip_core::{Gaussians, Memory, Targets};
use ip_prob::simd::LANES;
use ip_prob::{Inputs, InvalidSetting};
use ndarray::{Array2, ArrayView2};
use rand::RngExt;

use crate::candle::{PosteriorOptions, PosteriorPass};
use crate::device::Device;
use crate::error::Error;
use crate::keep::Keep;
use crate::limits::{MAX_DRAWS, MAX_VALUES, check_values};
use crate::schedule::{Rng, Schedule};

/// The most recent training rows (Algorithm 1 of the CIPNN paper).
#[derive(Debug, Clone, Default)]
pub struct Window {
    /// How many rows it holds (the paper's T).
    pub capacity: usize,
    /// Points drawn from each input (C).
    pub draws: usize,
    /// The clamp of Eq. 21; 0 for none.
    pub epsilon: f64,
    /// The [coupling](Memory::with_kappa) of the rows' kernels; 0 for the Gaussian.
    pub kappa: f64,
    /// Whether an input is hidden from its own copies.
    pub hide_self: bool,
    /// Whether gradient also flows through the rows of the current batch.
    pub batch_gradient: bool,
    /// Where the posterior is computed.
    pub device: Device,
    /// The remembered rows, once there has been a batch.
    pub memory: Option<Arc<Memory>>,
}

impl Window {
    /// Checks the settings, and that the window can be held when training on `rows` rows that
    /// each need so many values.
    ///
    /// # Errors
    /// The first setting that is impossible.
    pub fn check(
        &self,
        schedule: &Schedule,
        rows: usize,
        values_a_row: usize,
    ) -> Result<(), InvalidSetting> {
        // One row alone is the input itself, and teaches nothing.
        InvalidSetting::check_range("memory", self.capacity, 2, MAX_VALUES)?;
        InvalidSetting::check_range("training_draws", self.draws, 0, MAX_DRAWS)?;
        InvalidSetting::check_amount("epsilon", self.epsilon)?;
        let seen = rows.saturating_mul(schedule.epochs_for(rows));
        let queries = schedule.batch.min(rows).next_multiple_of(LANES) * self.draws.max(1);
        check_values("memory", self.capacity.min(seen), values_a_row.max(queries))
    }

    /// Remembers the batch of training rows `rows`, and returns where in the memory it went.
    ///
    /// # Errors
    /// If `encoded` is not finite, or does not fit the targets or the earlier batches.
    pub fn remember(
        &mut self,
        encoded: ArrayView2<f32>,
        targets: Targets,
        rows: &[usize],
    ) -> Result<Vec<usize>, Error> {
        let batch = Memory::new(Gaussians::from_halves(encoded)?, targets)?.with_ids(ids(rows))?;
        let batch = batch.with_kappa(self.kappa)?;
        let memory = self
            .memory
            .get_or_insert_with(|| Arc::new(batch.without_rows()));
        // No copy is made, unless the caller still holds the last step's pass.
        Ok(Arc::make_mut(memory).remember(&batch, self.capacity)?)
    }

    /// The memory as training left it, once there has been a batch.
    pub fn into_memory(self) -> Option<Memory> {
        self.memory.map(Arc::unwrap_or_clone)
    }

    /// Remembers the batch of training rows `rows`, then returns its posterior. Rows that are given
    /// the same number count as copies of each other.
    ///
    /// # Errors
    /// As [`Window::remember`].
    pub fn step(
        &mut self,
        encoded: ArrayView2<f32>,
        targets: Targets,
        rows: &[usize],
        rng: &mut Rng,
    ) -> Result<(Array2<f32>, PosteriorPass), Error> {
        let own_rows = self.remember(encoded, targets, rows)?;
        let ids = ids(rows);
        let options = PosteriorOptions {
            draws: self.draws,
            seeds: &Vec::from_iter(rows.iter().map(|_| rng.random())),
            hidden: self.hide_self.then_some(&ids[..]),
            epsilon: self.epsilon,
            own_rows: if self.batch_gradient { &own_rows } else { &[] },
            device: self.device,
        };
        PosteriorPass::forward(
            encoded,
            self.memory.as_ref().expect("just remembered"),
            options,
        )
    }
}

/// The number under which a [`Window`] knows each training row. Rows of one group share theirs, so
/// they are hidden from each other.
#[derive(Debug, Clone, Default)]
pub struct Identities {
    groups: Option<Vec<u32>>,
}

impl Identities {
    /// Each row's [`Inputs::group`]. Rows without groups keep their own numbers, and so do those of
    /// a model that keeps its last window, which names its rows by them.
    pub fn of(inputs: &dyn Inputs, keep: Keep) -> Self {
        let groups = match keep {
            Keep::Window => None,
            Keep::Rows(_) => (0..inputs.row_count())
                .map(|row| inputs.group(row))
                .collect(),
        };
        Self { groups }
    }

    /// The numbers of a batch of rows.
    pub fn of_batch(&self, rows: &[usize]) -> Vec<usize> {
        match &self.groups {
            Some(groups) => rows.iter().map(|&row| groups[row] as usize).collect(),
            None => rows.to_vec(),
        }
    }
}

fn ids(rows: &[usize]) -> Vec<u32> {
    rows.iter().map(|&row| row as u32).collect()
}

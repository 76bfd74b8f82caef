//! The posterior as a layer, and the window of recent rows that it is trained against.

use std::sync::Arc;

use ip_core::{Gaussians, Memory, Query, Tape, Targets};
use ip_prob::{Inputs, InvalidSetting};
use ndarray::{Array2, ArrayView2};
use rand::Rng as _;

use crate::device::DevicePass;
use crate::losses::add_to_last_rows;
use crate::{Device, Error, Keep, Rng, Schedule};

/// The most latent dimensions.
pub const MAX_LATENT: usize = 10_000;

/// The most draws from one input.
pub const MAX_DRAWS: usize = 10_000;

/// The most numbers in one table of a memory or of a step's tape, at four bytes each.
const MAX_VALUES: usize = 500_000_000;

pub(crate) fn check_values(
    name: &'static str,
    rows: usize,
    values_a_row: usize,
) -> Result<(), InvalidSetting> {
    let most = MAX_VALUES / values_a_row.max(1);
    InvalidSetting::check(
        rows <= most,
        name,
        format_args!("at most {most} with these settings"),
        rows,
    )
}

/// How a memory is asked about an encoder's output.
#[derive(Debug, Clone, Copy, Default)]
pub struct PosteriorOptions<'a> {
    /// Points drawn from each Gaussian; 0 takes its mean.
    pub draws: usize,
    /// The seed of each row's noise.
    pub seeds: &'a [u64],
    /// Each row's identity, to hide it from its copies in the memory.
    pub hidden: Option<&'a [u32]>,
    /// The clamp of Eq. 21; 0 for none.
    pub epsilon: f64,
    /// Where the batch's last rows lie in the memory, as [`Memory::remember`] returns it, to pass
    /// gradient through them too. Empty for a memory that carries no gradient.
    pub own_rows: &'a [usize],
    /// Where it is computed.
    pub device: Device,
}

/// What the gradient of a posterior needs from its forward pass.
#[derive(Debug)]
pub struct PosteriorPass(Pass);

#[derive(Debug)]
enum Pass {
    Fused(Tape),
    Placed(Box<DevicePass>),
}

impl PosteriorPass {
    /// The posterior of each row of `encoded`, which holds means and then log-variances.
    ///
    /// # Errors
    /// If `encoded` is not finite, or does not fit the memory and the options.
    pub fn forward(
        encoded: ArrayView2<f32>,
        memory: &Arc<Memory>,
        options: PosteriorOptions,
    ) -> Result<(Array2<f32>, Self), Error> {
        InvalidSetting::check_range(
            "the number of own rows",
            options.own_rows.len(),
            0,
            encoded.nrows(),
        )?;
        let query = Query::sampled(
            Gaussians::from_halves(encoded)?,
            options.draws,
            options.seeds,
        );
        let query = options.hidden.map_or(query, |ids| query.hiding(ids));
        if let Some(device) = options.device.open()? {
            let (values, pass) =
                DevicePass::forward(device, memory, &query, options.epsilon, options.own_rows)?;
            return Ok((values, Self(Pass::Placed(Box::new(pass)))));
        }
        let (posterior, tape) =
            memory.posterior_with_tape(&query, options.epsilon, options.own_rows)?;
        Ok((posterior.values, Self(Pass::Fused(tape))))
    }

    /// Takes a gradient from the posterior back to the encoder's output, and adds it to `total`.
    ///
    /// # Errors
    /// If `upstream` has another shape than the posterior.
    pub fn add_gradient(
        &self,
        upstream: ArrayView2<f32>,
        total: &mut Array2<f32>,
    ) -> Result<(), Error> {
        let gradient = match &self.0 {
            Pass::Fused(tape) => tape.backward(upstream)?,
            Pass::Placed(pass) => pass.backward(upstream)?,
        };
        add_to_last_rows(total, 1.0, &gradient.queries);
        add_to_last_rows(total, 1.0, &gradient.rows);
        Ok(())
    }
}

/// The most recent training rows (Algorithm 1 of the CIPNN paper).
#[derive(Debug, Clone, Default)]
pub struct Window {
    /// How many rows it holds (the paper's T).
    pub capacity: usize,
    /// Points drawn from each input (C).
    pub draws: usize,
    /// The clamp of Eq. 21; 0 for none.
    pub epsilon: f64,
    /// Whether an input is hidden from its own copies.
    pub hide_self: bool,
    /// Whether gradient also flows through the rows of the current batch.
    pub batch_gradient: bool,
    /// Where the posterior is computed.
    pub device: Device,
    /// The rows, once there has been a batch.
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
        let queries = schedule.batch.min(rows).next_multiple_of(16) * self.draws.max(1);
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

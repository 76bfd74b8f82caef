use std::sync::Arc;

use candle_core::Tensor;
use ip_core::{Gaussians, Memory, Targets};
use ip_nn::ops::{self, PosteriorOptions};
use ip_nn::{Rng, Stream, with_matrix};
use rand::Rng as _;

use crate::{Config, Error, Supervision};

/// CIPNN's loss (Algorithm 1), for [`ip_nn::train`] or a training loop of your own. It takes an
/// encoder's output of `latent` means and then `latent` log-variances a row.
#[derive(Debug)]
pub struct Head<'a> {
    config: &'a Config,
    supervision: &'a Supervision,
    /// The recent rows under the main label, then under each degree. Empty before the first batch.
    windows: Vec<Arc<Memory>>,
    rng: Rng,
}

impl<'a> Head<'a> {
    /// A head with nothing remembered.
    ///
    /// # Errors
    /// If a setting is impossible, or the labels do not fit it.
    pub fn new(config: &'a Config, supervision: &'a Supervision) -> Result<Self, Error> {
        config.check()?;
        config.check_size(supervision.labels.rows().max(1))?;
        supervision.check(config.latent)?;
        Ok(Self { config, supervision, windows: Vec::new(), rng: config.schedule.rng(Stream::Noise) })
    }

    /// The memories as training left them: the main label's, then each degree's.
    pub fn into_memories(self) -> Vec<Memory> {
        self.windows.into_iter().map(Arc::unwrap_or_clone).collect()
    }

    /// Remembers the batch in one window, then asks that window about it.
    fn cross_entropy(
        &mut self,
        window: usize,
        encoded: &Tensor,
        labels: Targets,
        ids: &[u32],
    ) -> Result<Tensor, Error> {
        let batch = with_matrix(encoded, |encoded| Memory::new(Gaussians::from_halves(encoded)?, labels))??;
        let batch = batch.with_ids(ids.to_vec())?;
        if window == self.windows.len() {
            self.windows.push(Arc::new(batch.without_rows()));
        }
        // No copy is made, unless the caller still holds the last step's graph.
        let own_rows = Arc::make_mut(&mut self.windows[window]).remember(&batch, self.config.memory)?;
        let seeds: Vec<u64> = ids.iter().map(|_| self.rng.random()).collect();
        let options = PosteriorOptions {
            draws: self.config.training_draws,
            seeds: &seeds,
            hidden: self.config.hide_self.then_some(ids),
            epsilon: self.config.epsilon,
            own_rows: if self.config.batch_gradient { &own_rows } else { &[] },
        };
        ops::cross_entropy(&ops::posterior(encoded, &self.windows[window], options)?, batch.targets())
    }
}

impl ip_nn::Head for Head<'_> {
    fn loss(&mut self, encoded: &Tensor, rows: &[usize]) -> Result<Tensor, Error> {
        let (Config { latent, beta, gamma, .. }, supervision) = (self.config, self.supervision);
        ip_prob::Error::check_count(
            "encoder outputs (means, then log-variances)",
            2 * latent,
            encoded.dims2()?.1,
        )?;
        let ids: Vec<u32> = rows.iter().map(|&row| row as u32).collect();
        let mut loss = self.cross_entropy(0, encoded, supervision.labels.select(rows), &ids)?;
        for (degree, window) in supervision.degrees.iter().zip(1..) {
            let columns = [0, *latent]
                .into_iter()
                .flat_map(|half| degree.dimensions.iter().map(move |d| (half + d) as u32));
            let part =
                encoded.contiguous()?.index_select(&Tensor::from_iter(columns, encoded.device())?, 1)?;
            let its_loss = self.cross_entropy(window, &part, degree.labels.select(rows), &ids)?;
            loss = (loss + its_loss * f64::from(degree.weight))?;
        }
        if *beta > 0.0 {
            loss = (loss + ops::regulariser(encoded, gamma)? * f64::from(*beta))?;
        }
        Ok(loss)
    }
}

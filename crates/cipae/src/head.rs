use ip_core::{Memory, Targets};
use ip_nn::{Error, Identities, Loss, Rng, Stream, Window, losses};
use ip_prob::{Inputs, Labels};
use ndarray::ArrayView2;

use crate::config::Config;
use crate::pixels;

/// CIPAE's loss (Eq. 17 with Eq. 20), for [`ip_nn::train`] or [`ip_nn::ops::head_loss`]. It takes
/// `latent` means and then `latent` log-variances a row.
pub struct Head<'a> {
    config: &'a Config,
    images: &'a dyn Inputs,
    /// Only their weights are used.
    labels: Option<Labels>,
    window: Window,
    identities: Identities,
    rng: Rng,
}

impl<'a> Head<'a> {
    /// A head that learns to rebuild `images`, with nothing remembered.
    ///
    /// # Errors
    /// If a setting is impossible.
    pub fn new(config: &'a Config, images: &'a dyn Inputs) -> Result<Self, Error> {
        config.check_for(images.row_count(), images.width())?;
        Ok(Self {
            config,
            images,
            labels: None,
            window: config.window(),
            identities: Identities::default(),
            rng: config.schedule.rng(Stream::Noise),
        })
    }

    /// Makes `hide_self` hide each row from its whole [`Inputs::group`], not only from itself.
    #[must_use]
    pub fn with_groups_of(self, inputs: &dyn Inputs) -> Self {
        Self {
            identities: Identities::of(inputs, self.config.keep),
            ..self
        }
    }

    /// Makes each image count by its label's weight, in the loss and in the memory.
    #[must_use]
    pub fn with_weights_of(self, labels: Option<&Labels>) -> Self {
        Self {
            labels: labels.cloned().map(Labels::normalised),
            ..self
        }
    }

    /// The memory as training left it, once there has been a batch.
    pub fn into_memory(self) -> Option<Memory> {
        self.window.into_memory()
    }
}

impl ip_nn::Head for Head<'_> {
    fn loss(&mut self, encoded: ArrayView2<f32>, rows: &[usize]) -> Result<Loss, Error> {
        let Config {
            latent,
            beta,
            gamma,
            ..
        } = self.config;
        ip_prob::Error::check_count(
            "encoder outputs (means, then log-variances)",
            2 * latent,
            encoded.ncols(),
        )?;
        let batch = self.labels.as_ref().map(|labels| labels.select(rows));
        let weights = batch.as_ref().and_then(Labels::weights);
        let mut loss = losses::weighted_regulariser(encoded, *beta, gamma, weights)?;
        let images = pixels::read(self.images, rows)?;
        let identities = self.identities.of_batch(rows);
        let targets = Targets::wide(images.view())?;
        let (rebuilt, pass) =
            self.window
                .weighted_step(encoded, targets, weights, &identities, &mut self.rng)?;
        let main = pixels::cross_entropy(rebuilt.view(), images.view(), weights);
        pass.add_gradient(main.gradient.view(), &mut loss.gradient)?;
        loss.value += main.value;
        Ok(loss)
    }
}

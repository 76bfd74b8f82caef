use ip_core::{Memory, Targets};
use ip_nn::{
    Error, Identities, Loss, PosteriorPass, Rng, Stream, Supervision, Window, columns_of, losses,
};
use ip_prob::Inputs;
use ndarray::{Array2, ArrayView2, Axis, s};

use crate::config::Config;
use crate::runs;

/// What turns the means into the scores of [`Config::anchor`].
const ANCHOR_SCALE: f32 = 2.0;

/// CIPNN's loss (Eq. 17), for [`ip_nn::train`] or, through [`ip_nn::ops::head_loss`], a candle
/// training loop of your own. It takes `latent` means and then `latent` log-variances a row.
#[derive(Debug)]
pub struct Head<'a> {
    config: &'a Config,
    supervision: &'a Supervision,
    /// The recent rows under the main label, then under each degree.
    windows: Vec<Window>,
    identities: Identities,
    has_runs: bool,
    rng: Rng,
}

impl<'a> Head<'a> {
    /// A head with nothing remembered.
    ///
    /// # Errors
    /// If a setting is impossible, or the labels do not fit it.
    pub fn new(config: &'a Config, supervision: &'a Supervision) -> Result<Self, Error> {
        config.check_for(supervision.labels.rows().max(1))?;
        supervision.check(config.latent)?;
        let windows = vec![config.window(); 1 + supervision.degrees.len()];
        Ok(Self {
            config,
            supervision,
            windows,
            identities: Identities::default(),
            has_runs: false,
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

    /// Makes each batch of short [runs](crate::runs) of one class, and its own memory.
    pub(crate) fn with_runs(self) -> Self {
        Self { has_runs: true, ..self }
    }

    /// The memories as training left them: the main label's, then each degree's. There are none
    /// before the first batch.
    pub fn into_memories(self) -> Vec<Memory> {
        self.windows
            .into_iter()
            .filter_map(Window::into_memory)
            .collect()
    }

    /// One window's cross-entropy, and the pass that takes its gradient further back.
    fn cross_entropy(
        &mut self,
        window: usize,
        encoded: ArrayView2<f32>,
        labels: &Targets,
        rows: &[usize],
    ) -> Result<(Loss, PosteriorPass), Error> {
        let mut labels = labels.select(rows);
        if self.has_runs && let Targets::Hard(hard) = &labels {
            labels = Targets::Hard(runs::among_own_classes(hard)?);
            self.windows[window].memory = None;
        }
        let identities = self.identities.of_batch(rows);
        let (log_probabilities, pass) =
            self.windows[window].step(encoded, labels.clone(), &identities, &mut self.rng)?;
        let loss = losses::cross_entropy(log_probabilities.view(), &labels)?;
        Ok((loss, pass))
    }
}

impl ip_nn::Head for Head<'_> {
    fn arrange(&self, rows: &mut [usize]) {
        if self.has_runs && let Targets::Hard(labels) = &self.supervision.labels {
            runs::arrange(rows, labels);
        }
    }

    fn loss(&mut self, encoded: ArrayView2<f32>, rows: &[usize]) -> Result<Loss, Error> {
        let Config {
            latent,
            beta,
            gamma,
            anchor,
            ..
        } = self.config;
        let supervision = self.supervision;
        ip_prob::Error::check_count(
            "encoder outputs (means, then log-variances)",
            2 * latent,
            encoded.ncols(),
        )?;
        let step = || self.cross_entropy(0, encoded, &supervision.labels, rows);
        let batch = supervision.labels.select(rows);
        let (mut loss, (main, pass)) =
            losses::regulariser_beside(encoded, *beta, gamma, batch.weights(), step)?;
        loss.value += main.value;
        pass.add_gradient(main.gradient.view(), &mut loss.gradient)?;
        if let Targets::Hard(labels) = &supervision.labels
            && labels.classes() <= *latent
            && *anchor > 0.0
            && supervision.degrees.is_empty()
        {
            let axes = s![.., ..labels.classes()];
            let scores = &encoded.slice(axes) * ANCHOR_SCALE;
            let further = losses::softmax_cross_entropy(scores.view(), &labels.select(rows))?;
            loss.value += anchor * further.value;
            loss.gradient
                .slice_mut(axes)
                .scaled_add(anchor * ANCHOR_SCALE, &further.gradient);
        }
        for (degree, window) in supervision.degrees.iter().zip(1..) {
            let columns = columns_of(&degree.dimensions, *latent);
            let part = encoded.select(Axis(1), &columns);
            let mut gradient = Array2::zeros((rows.len(), columns.len()));
            let (further, pass) = self.cross_entropy(window, part.view(), &degree.labels, rows)?;
            loss.value += degree.weight * further.value;
            pass.add_gradient(further.gradient.view(), &mut gradient)?;
            losses::add_to_columns(&mut loss.gradient, degree.weight, &columns, &gradient);
        }
        Ok(loss)
    }
}

use ip_core::Memory;
use ip_nn::{Encoder, Error, Keep, Mlp, Observer, Stream, Supervision, remember_rows, train};
use ip_prob::Inputs;

use crate::config::Config;
use crate::head::Head;
use crate::model::{DegreeMemory, Model};

/// The size of latent space that the default learning rate was chosen for.
const UNDAMPED_LATENT: usize = 10;

impl Config {
    /// Trains a classifier on the built-in encoder. Inputs should be of a size near 1.
    ///
    /// # Errors
    /// If a setting is impossible, the labels do not fit the inputs, an input is not finite, the
    /// run diverges, or the observer cancels it.
    pub fn fit(
        &self,
        inputs: &dyn Inputs,
        labels: impl Into<Supervision>,
        observer: &mut Observer,
    ) -> Result<Model, Error> {
        self.fit_encoder(self.new_encoder(inputs.width())?, inputs, labels, observer)
    }

    /// The built-in encoder for rows of so many values, untrained.
    ///
    /// # Errors
    /// If a setting is impossible.
    pub fn new_encoder(&self, inputs: usize) -> Result<Mlp, Error> {
        self.check()?;
        let rng = &mut self.schedule.rng(Stream::Weights);
        let mut encoder = Mlp::new(inputs, &self.hidden, 2 * self.latent, rng)?;
        if self.damp_latent {
            encoder = encoder.with_outputs_like(2 * UNDAMPED_LATENT);
        }
        encoder.on(self.schedule.device)
    }

    /// Trains a classifier on your own encoder, which gives `latent` means and then `latent`
    /// log-variances a row. The settings `hidden` and `damp_latent` are not used.
    ///
    /// # Errors
    /// As [`Config::fit`], or if the encoder fails or has another width.
    pub fn fit_encoder<E: Encoder>(
        &self,
        mut encoder: E,
        inputs: &dyn Inputs,
        labels: impl Into<Supervision>,
        observer: &mut Observer,
    ) -> Result<Model<E>, Error> {
        let supervision = labels.into();
        ip_prob::Error::check_count("labels", inputs.row_count(), supervision.labels.rows())?;
        let mut head = Head::new(self, &supervision)?.with_groups_of(inputs);
        train(&mut encoder, &mut head, inputs, &self.schedule, observer)?;
        let mut memories = match self.keep {
            Keep::Window => head.into_memories(),
            Keep::Rows(budget) => self.rebuild(&encoder, inputs, &supervision, budget)?,
        };
        let degrees = memories.split_off(1).into_iter().zip(supervision.degrees);
        let degrees = degrees.map(|(memory, degree)| DegreeMemory {
            dimensions: degree.dimensions,
            memory,
        });
        let model = Model::new(encoder, memories.remove(0), degrees.collect())?;
        Ok(model.with_draws(self.prediction_draws, self.schedule.seed)?)
    }

    /// The main label's memory and each degree's, from the final encoder.
    fn rebuild(
        &self,
        encoder: &dyn Encoder,
        inputs: &dyn Inputs,
        supervision: &Supervision,
        budget: usize,
    ) -> Result<Vec<Memory>, Error> {
        let labels = Vec::from_iter(supervision.all_labels());
        let rng = &mut self.schedule.rng(Stream::Keep);
        let main = remember_rows(encoder, inputs, &labels, budget, rng)?.with_kappa(self.kappa)?;
        let rows = Vec::from_iter(main.ids().iter().map(|&row| row as usize));
        let mut memories = vec![main];
        for degree in &supervision.degrees {
            let subspace = memories[0].subspace(&degree.dimensions)?;
            memories.push(subspace.with_targets(degree.labels.select(&rows))?);
        }
        Ok(memories)
    }
}

use ip_core::{Memory, Targets};
use ip_nn::{Encoder, Error, Keep, Mlp, Observer, Stream, remember_rows, train};
use ip_prob::{Inputs, Labels};
use ndarray::Array2;

use crate::config::Config;
use crate::decoder::Decoder;
use crate::head::Head;

/// What an auto-encoder learns from.
#[derive(Clone, Copy)]
pub struct Examples<'a> {
    /// What the encoder sees.
    pub inputs: &'a dyn Inputs,
    /// What is rebuilt: one image an input, with values from 0 to 1.
    pub images: &'a dyn Inputs,
    /// Labels that make [`Keep::Rows`] keep rows of every class. Training sees only their
    /// weights, and a VAE's not even those.
    pub labels: Option<&'a Labels>,
}

impl<'a, T: Inputs> From<&'a T> for Examples<'a> {
    fn from(images: &'a T) -> Self {
        Self {
            inputs: images,
            images,
            labels: None,
        }
    }
}

/// A fitted CIPAE.
#[derive(Debug)]
pub struct Model<E = Mlp> {
    /// Gives `latent` means and then `latent` log-variances a row.
    pub encoder: E,
    /// The remembered images. Their identities are their indices among the training rows.
    pub decoder: Decoder,
}

impl<E: Encoder> Model<E> {
    /// Encodes each input and decodes it again.
    ///
    /// # Errors
    /// As [`Decoder::reconstruct`].
    pub fn reconstruct(&self, inputs: &dyn Inputs) -> Result<Array2<f32>, Error> {
        self.decoder.reconstruct(&self.encoder, inputs)
    }
}

impl Config {
    /// Trains an auto-encoder on the built-in encoder, given images or [`Examples`].
    ///
    /// # Errors
    /// If a setting is impossible, a pixel is not from 0 to 1, the run diverges, or the observer
    /// cancels it.
    pub fn fit<'a>(
        &self,
        examples: impl Into<Examples<'a>>,
        observer: &mut Observer,
    ) -> Result<Model, Error> {
        let examples = examples.into();
        let encoder = self.new_encoder(examples.inputs.width())?;
        self.fit_encoder(encoder, examples, observer)
    }

    /// The built-in encoder for rows of so many values, untrained.
    ///
    /// # Errors
    /// If a setting is impossible.
    pub fn new_encoder(&self, inputs: usize) -> Result<Mlp, Error> {
        self.check()?;
        let rng = &mut self.schedule.rng(Stream::Weights);
        Mlp::new(inputs, &self.hidden, 2 * self.latent, rng)?.on(self.schedule.device)
    }

    /// Trains an auto-encoder on your own encoder. The setting `hidden` is not used.
    ///
    /// # Errors
    /// As [`Config::fit`], or if the encoder fails or has another width.
    pub fn fit_encoder<E: Encoder>(
        &self,
        mut encoder: E,
        examples: Examples,
        observer: &mut Observer,
    ) -> Result<Model<E>, Error> {
        examples.check()?;
        let mut head = Head::new(self, examples.images)?
            .with_groups_of(examples.inputs)
            .with_weights_of(examples.labels);
        train(
            &mut encoder,
            &mut head,
            examples.inputs,
            &self.schedule,
            observer,
        )?;
        let memory = self.finish_memory(head.into_memory(), &encoder, examples)?;
        let decoder = Decoder::new(memory, examples.images)?
            .with_draws(self.prediction_draws, self.schedule.seed)?;
        Ok(Model { encoder, decoder })
    }

    pub(crate) fn finish_memory(
        &self,
        window: Option<Memory>,
        encoder: &dyn Encoder,
        examples: Examples,
    ) -> Result<Memory, Error> {
        let Keep::Rows(budget) = self.keep else {
            return window.ok_or(Error::NoRows);
        };
        let classes = match examples.labels {
            Some(labels) => labels.clone().into(),
            None => one_class(examples.inputs.row_count()),
        };
        let rng = &mut self.schedule.rng(Stream::Keep);
        remember_rows(encoder, examples.inputs, &[&classes], budget, rng)
    }
}

impl Examples<'_> {
    pub(crate) fn check(&self) -> Result<(), ip_prob::Error> {
        let rows = self.inputs.row_count();
        ip_prob::Error::check_count("images", rows, self.images.row_count())?;
        ip_prob::Error::check_count("labels", rows, self.labels.map_or(rows, Labels::rows))
    }
}

pub(crate) fn one_class(rows: usize) -> Targets {
    Labels::new(vec![0; rows], 1).expect("class 0 of 1").into()
}

//! Images back out of a model's latent space.

use cipae::Decoder;
use ip_core::Targets;
use ip_data::{Features, ImageShape};
use ip_nn::{Schedule, Stream, remember_rows};
use ip_prob::Labels;
use ndarray::Array2;

use crate::error::Error;
use crate::members::AutoEncoder;
use crate::pipeline::Pipeline;
use crate::schema::{Schema, all_pixels};

/// The most images, and the most values of them, in a decoder that is made for a classifier.
const MOST_IMAGES: usize = 10_000;
const MOST_VALUES: usize = 100_000_000;

impl Pipeline {
    /// The size of its images, and the part of it that has a latent space.
    fn image_model(&self) -> Result<(ImageShape, &cipnn::Model), Error> {
        match (&self.description.schema, self.model.posteriors().next()) {
            (Schema::Images(shape), Some(model)) => Ok((*shape, model)),
            (schema, _) => Err(Error::NoDecoder {
                model: self.settings.name(),
                inputs: schema.to_string(),
            }),
        }
    }

    /// The decoder that an auto-encoder of images holds.
    ///
    /// # Errors
    /// If this is no model of images with a continuous latent space.
    pub fn stored_decoder(&self) -> Result<Option<Decoder>, Error> {
        let (_, model) = self.image_model()?;
        let Some(AutoEncoder {
            images: Some(images),
            ..
        }) = self.model.member()
        else {
            return Ok(None);
        };
        self.with_its_draws(Decoder::from_rows(model.memory().clone(), images)?)
            .map(Some)
    }

    /// A decoder made of up to 10,000 of these images, which shows what the latent space keeps.
    ///
    /// # Errors
    /// As [`Pipeline::stored_decoder`], or if there are no images or they do not fit the model.
    pub fn decoder_of(&self, images: &Features) -> Result<Decoder, Error> {
        let (shape, model) = self.image_model()?;
        let batch = self.stage().batch(images)?;
        let inputs = batch.vectors();
        let alike =
            Targets::Hard(Labels::new(vec![0; inputs.row_count()], 1).expect("class 0 of 1"));
        let budget = MOST_IMAGES.min(MOST_VALUES / shape.values());
        let rng = &mut Schedule::default().rng(Stream::Keep);
        self.with_its_draws(Decoder::new(
            remember_rows(model.encoder(), inputs, &[&alike], budget, rng)?,
            &all_pixels(images, shape)?,
        )?)
    }

    fn with_its_draws(&self, decoder: Decoder) -> Result<Decoder, Error> {
        let (draws, seed) = self.image_model()?.1.draws();
        Ok(decoder.with_draws(draws, seed)?)
    }

    /// Encodes each image, and rebuilds it with `decoder`: one row an image, with values from 0 to 1.
    ///
    /// # Errors
    /// As [`Pipeline::stored_decoder`], or if the images or the decoder do not fit the model.
    pub fn reconstruct(&self, decoder: &Decoder, images: &Features) -> Result<Array2<f32>, Error> {
        let (_, model) = self.image_model()?;
        let batch = self.stage().batch(images)?;
        Ok(decoder.reconstruct(model.encoder(), batch.vectors())?)
    }
}

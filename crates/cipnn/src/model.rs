use ip_core::{Gaussians, Memory, Query, Targets};
use ip_nn::{Chunk, Device, Encoder, Mlp, PlacedMemory, predict_encoded};
use ip_prob::{Classifier, Inputs, InvalidSetting, LogProbabilities, Predictions};
use ndarray::Axis;

use crate::{Error, MAX_DRAWS};

/// What a model remembers for one [`Degree`](crate::Degree).
#[derive(Debug, Clone)]
pub struct DegreeMemory {
    /// The degree's latent dimensions.
    pub dimensions: Vec<usize>,
    /// The rows in those dimensions, with the degree's labels.
    pub memory: Memory,
}

/// A fitted CIPNN. Its novelty is minus the logarithm of the total density at the latent mean.
#[derive(Debug)]
pub struct Model<E = Mlp> {
    encoder: E,
    memory: Memory,
    degrees: Vec<DegreeMemory>,
    draws: usize,
    seed: u64,
}

impl<E: Encoder> Model<E> {
    /// A model from its parts, which predicts at the latent mean.
    ///
    /// # Errors
    /// If a memory is empty or has no labels, or a degree does not fit the latent dimensions.
    pub fn new(encoder: E, memory: Memory, degrees: Vec<DegreeMemory>) -> Result<Self, Error> {
        for degree in &degrees {
            ip_nn::check_dimensions(&degree.dimensions, memory.dimensions())?;
            ip_prob::Error::check_count(
                "dimensions of a degree",
                degree.dimensions.len(),
                degree.memory.dimensions(),
            )?;
        }
        for memory in degrees.iter().map(|degree| &degree.memory).chain([&memory]) {
            InvalidSetting::check(memory.rows() > 0, "the number of remembered rows", "at least 1", 0)?;
            InvalidSetting::check(
                !matches!(memory.targets(), Targets::Wide(_)),
                "labels",
                "hard or soft",
                "wide",
            )?;
        }
        Ok(Self { encoder, memory, degrees, draws: 0, seed: 0 })
    }

    /// Averages predictions over `draws` points from each input, or takes the latent mean for 0.
    /// An input's noise depends on its values and `seed` alone.
    ///
    /// # Errors
    /// Above [`MAX_DRAWS`].
    pub fn with_draws(mut self, draws: usize, seed: u64) -> Result<Self, InvalidSetting> {
        self.seed = seed;
        self.set_draws(draws).map(|()| self)
    }

    /// Changes the number of draws, and keeps their seed.
    ///
    /// # Errors
    /// Above [`MAX_DRAWS`].
    pub fn set_draws(&mut self, draws: usize) -> Result<(), InvalidSetting> {
        InvalidSetting::check_range("draws", draws, 0, MAX_DRAWS).map(|()| self.draws = draws)
    }

    /// The number of draws in a prediction, and their seed.
    pub fn draws(&self) -> (usize, u64) {
        (self.draws, self.seed)
    }

    /// The trained encoder.
    pub fn encoder(&self) -> &E {
        &self.encoder
    }

    /// The same model with the encoder that `change` makes of this one, which must end as it does.
    pub fn map_encoder<F>(self, change: impl FnOnce(E) -> F) -> Model<F> {
        let Self { encoder, memory, degrees, draws, seed } = self;
        Model { encoder: change(encoder), memory, degrees, draws, seed }
    }

    /// The remembered rows. Their identities are their indices among the training rows.
    pub fn memory(&self) -> &Memory {
        &self.memory
    }

    /// What is remembered for each further label.
    pub fn degrees(&self) -> &[DegreeMemory] {
        &self.degrees
    }

    /// The probabilities of a further label, counted from 0, from its own dimensions.
    ///
    /// # Errors
    /// If there is no such degree, and as [`Classifier::log_probabilities`].
    pub fn degree_log_probabilities(
        &self,
        degree: usize,
        inputs: &dyn Inputs,
    ) -> Result<LogProbabilities, Error> {
        let count = self.degrees.len();
        InvalidSetting::check(degree < count, "the degree", format_args!("below {count}"), degree)?;
        let DegreeMemory { dimensions, memory } = &self.degrees[degree];
        let latent = self.memory.dimensions();
        let columns = ip_nn::columns_of(dimensions, latent);
        let placed = self.encoder.device().place(memory)?;
        let predict = |chunk: Chunk| {
            ip_prob::Error::check_count("encoder outputs", 2 * latent, chunk.encoded.ncols())?;
            let part = chunk.encoded.select(Axis(1), &columns);
            self.ask(&placed, Gaussians::from_halves(part.view())?, &chunk, false)
        };
        Ok(predict_encoded(&self.encoder, inputs, memory.targets().width(), predict)?.log_probabilities)
    }

    fn ask(
        &self,
        memory: &PlacedMemory,
        gaussians: Gaussians,
        chunk: &Chunk,
        with_novelty: bool,
    ) -> Result<Predictions, Error> {
        let seeds = if self.draws > 0 { chunk.noise_seeds(self.seed) } else { Vec::new() };
        let posterior = memory.posterior(&Query::sampled(gaussians, self.draws, &seeds))?;
        let log_density = match (with_novelty, self.draws) {
            (false, _) => Vec::new(),
            (true, 0) => posterior.log_density,
            (true, _) => memory.posterior(&Query::at(gaussians.means()))?.log_density,
        };
        Ok(Predictions {
            log_probabilities: LogProbabilities::from_scores(posterior.values.mapv(f64::from))?,
            novelty: log_density.into_iter().map(|density| -density).collect(),
        })
    }

    fn ask_main(&self, inputs: &dyn Inputs, with_novelty: bool) -> Result<Predictions, Error> {
        let memory = self.encoder.device().place(&self.memory)?;
        predict_encoded(&self.encoder, inputs, self.memory.targets().width(), |chunk| {
            self.ask(&memory, Gaussians::from_halves(chunk.encoded)?, &chunk, with_novelty)
        })
    }
}

impl Model {
    /// Predicts on this device from now on.
    ///
    /// # Errors
    /// If the device is missing or full.
    pub fn move_to(&mut self, device: Device) -> Result<(), Error> {
        self.encoder.move_to(device)
    }
}

impl<E: Encoder> Classifier for Model<E> {
    type Error = Error;

    fn log_probabilities(&self, inputs: &dyn Inputs) -> Result<LogProbabilities, Error> {
        Ok(self.ask_main(inputs, false)?.log_probabilities)
    }

    fn predict(&self, inputs: &dyn Inputs) -> Result<Predictions, Error> {
        self.ask_main(inputs, true)
    }
}

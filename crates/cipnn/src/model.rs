use ip_core::{Gaussians, Memory, Posterior, Query, Targets};
use ip_nn::{Device, Encoder, Error, MAX_DRAWS, Mlp, columns_of, map_encoded_rows, stack_rows};
use ip_prob::{Classifier, Inputs, InvalidSetting, LogProbabilities, Predictions};
use ndarray::Axis;
use rayon::prelude::*;

/// Latent values and probabilities in one question to the memory, which answers many rows quickest.
const BATCH_VALUES: usize = 1 << 19;

/// The rows in one task, and in one question to a device, which holds all their scores.
const PART_ROWS: usize = 512;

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
            InvalidSetting::check(
                memory.rows() > 0,
                "the number of remembered rows",
                "at least 1",
                0,
            )?;
            InvalidSetting::check(
                !matches!(memory.targets(), Targets::Wide(_)),
                "labels",
                "hard or soft",
                "wide",
            )?;
        }
        Ok(Self {
            encoder,
            memory,
            degrees,
            draws: 0,
            seed: 0,
        })
    }

    /// Averages predictions over `draws` points from each input, or takes the latent mean for 0.
    /// An input's noise depends on its values and `seed` alone.
    ///
    /// # Errors
    /// Above [`MAX_DRAWS`].
    pub fn with_draws(mut self, draws: usize, seed: u64) -> Result<Self, InvalidSetting> {
        self.seed = seed;
        self.set_draws(draws)?;
        Ok(self)
    }

    /// Changes the number of draws, and keeps their seed.
    ///
    /// # Errors
    /// Above [`MAX_DRAWS`].
    pub fn set_draws(&mut self, draws: usize) -> Result<(), InvalidSetting> {
        InvalidSetting::check_range("draws", draws, 0, MAX_DRAWS)?;
        self.draws = draws;
        Ok(())
    }

    /// The number of draws in a prediction, and their seed.
    pub fn draws(&self) -> (usize, u64) {
        (self.draws, self.seed)
    }

    /// The trained encoder.
    pub fn encoder(&self) -> &E {
        &self.encoder
    }

    /// The same, to move it to a device. It must go on ending as it does.
    pub fn encoder_mut(&mut self) -> &mut E {
        &mut self.encoder
    }

    /// The same model with the encoder that `change` makes of this one, which must end as it does.
    pub fn map_encoder<F>(self, change: impl FnOnce(E) -> F) -> Model<F> {
        let Self {
            encoder,
            memory,
            degrees,
            draws,
            seed,
        } = self;
        Model {
            encoder: change(encoder),
            memory,
            degrees,
            draws,
            seed,
        }
    }

    /// The remembered rows. Their identities are their indices among the training rows.
    pub fn memory(&self) -> &Memory {
        &self.memory
    }

    /// Gives each remembered row another identity, such as its place in a file.
    pub fn renumber_rows(&mut self, new_number: impl Fn(u32) -> u32) {
        self.memory.renumber(&new_number);
        for degree in &mut self.degrees {
            degree.memory.renumber(&new_number);
        }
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
        InvalidSetting::check(
            degree < count,
            "the degree",
            format_args!("below {count}"),
            degree,
        )?;
        let DegreeMemory { dimensions, memory } = &self.degrees[degree];
        Ok(self
            .ask(memory, Some(dimensions), inputs, false)?
            .log_probabilities)
    }

    /// The answer of a memory of the given latent dimensions, or else of them all.
    fn ask(
        &self,
        memory: &Memory,
        dimensions: Option<&[usize]>,
        inputs: &dyn Inputs,
        with_novelty: bool,
    ) -> Result<Predictions, Error> {
        let latent = self.memory.dimensions();
        let classes = memory.targets().width();
        let device = self.encoder.device();
        let placed = device.place(memory)?;
        let columns = dimensions.map(|dimensions| columns_of(dimensions, latent));
        let at_once = match device {
            Device::Cpu => (BATCH_VALUES / (2 * latent + classes))
                .next_multiple_of(PART_ROWS)
                .max(PART_ROWS),
            _ => PART_ROWS,
        };
        let ask_batch = |first: usize| {
            let parts = map_encoded_rows(&self.encoder, inputs, first..first + at_once, |chunk| {
                ip_prob::Error::check_count("encoder outputs", 2 * latent, chunk.encoded.ncols())?;
                let encoded = match &columns {
                    Some(columns) => chunk.encoded.select(Axis(1), columns),
                    None => chunk.encoded.to_owned(),
                };
                let seeds = if self.draws > 0 {
                    chunk.noise_seeds(self.seed)
                } else {
                    Vec::new()
                };
                Ok((encoded, seeds))
            })?;
            let (encoded, seeds): (Vec<_>, Vec<_>) = parts.into_iter().unzip();
            let encoded = stack_rows(encoded)?;
            let seeds = seeds.concat();
            let gaussians = Gaussians::from_halves(encoded.view())?;
            let mut posterior = placed.posterior(&Query::sampled(gaussians, self.draws, &seeds))?;
            if with_novelty && self.draws > 0 {
                posterior.log_density =
                    placed.posterior(&Query::at(gaussians.means()))?.log_density;
            }
            predictions(posterior)
        };
        ip_prob::Error::check_count("input columns", self.encoder.input_width(), inputs.width())?;
        let batches = (0..inputs.row_count())
            .step_by(at_once)
            .map(ask_batch)
            .collect::<Result<_, _>>()?;
        Ok(Predictions::concatenate(classes, batches))
    }
}

/// A posterior as predictions, with each row's probabilities normalised in double precision.
pub(crate) fn predictions(posterior: Posterior) -> Result<Predictions, Error> {
    let Posterior {
        values,
        log_density,
    } = posterior;
    let parts = Vec::from_iter(values.axis_chunks_iter(Axis(0), PART_ROWS));
    let parts = parts
        .into_par_iter()
        .map(|part| LogProbabilities::from_scores(part.mapv(f64::from)));
    Ok(Predictions {
        log_probabilities: LogProbabilities::concatenate(
            values.ncols(),
            &parts.collect::<Result<Vec<_>, _>>()?,
        ),
        novelty: log_density.into_iter().map(|density| -density).collect(),
    })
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
        Ok(self
            .ask(&self.memory, None, inputs, false)?
            .log_probabilities)
    }

    fn predict(&self, inputs: &dyn Inputs) -> Result<Predictions, Error> {
        self.ask(&self.memory, None, inputs, true)
    }
}

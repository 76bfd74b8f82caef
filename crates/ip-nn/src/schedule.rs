use ip_prob::InvalidSetting;
use rand::SeedableRng;
use serde::{Deserialize, Serialize};

use crate::device::Device;

/// Without a number of epochs, a run has enough of them for this many steps, within the limits below.
const LEAST_STEPS: usize = 300;
const LEAST_EPOCHS: usize = 10;
const MOST_EPOCHS: usize = 100;

/// The generator behind every random choice.
pub type Rng = rand_xoshiro::Xoshiro256PlusPlus;

/// Uses of randomness. Each has its own stream, so that changing one leaves the others alone.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stream {
    /// Initial weights.
    Weights,
    /// The order of the rows.
    Order,
    /// Draws in training.
    Noise,
    /// Which rows a finished model keeps.
    Keep,
    /// Which rows are held out. An [`ip_prob::Splitter`] draws from this one.
    Folds,
    /// Noise on the inputs.
    Jitter,
    /// A convolutional trunk's initial weights.
    Trunk,
}

/// How the learning rate changes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Decay {
    /// The same rate at every step.
    Constant,
    /// Half a cosine, down to 0 after the last step.
    Cosine,
    /// In a straight line, down to 0 after the last step.
    Linear,
}

/// The settings of the training loop.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Schedule {
    /// Passes over the rows. Unset, it is 10, or up to 100 if a small set needs that for 300 steps.
    pub epochs: Option<usize>,
    /// Rows in a step.
    pub batch: usize,
    /// Adam's highest learning rate.
    pub learning_rate: f32,
    /// How the learning rate changes.
    pub decay: Decay,
    /// The share of the steps over which the learning rate first rises from 0.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub warm_up: f32,
    /// Each step shrinks the dense layers' weights by this times the learning rate.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub weight_decay: f32,
    /// The share of the inputs that are set to 0 in training. The others grow to make up for them.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub input_dropout: f32,
    /// The standard deviation of the noise that is added to each input in training.
    #[serde(default)]
    pub input_noise: f32,
    /// The seed of every [`Stream`].
    pub seed: u64,
    /// Where a recipe puts its built-in encoder and its head. It is not saved.
    #[serde(skip)]
    pub device: Device,
}

fn is_zero(value: &f32) -> bool {
    *value == 0.0
}

impl Default for Schedule {
    fn default() -> Self {
        Self {
            epochs: None,
            learning_rate: 3e-3,
            decay: Decay::Cosine,
            ..Self::paper()
        }
    }
}

impl Schedule {
    /// The CIPNN paper's: 10 epochs in batches of 64, at a constant 1e-3.
    pub fn paper() -> Self {
        Self {
            epochs: Some(10),
            batch: 64,
            learning_rate: 1e-3,
            decay: Decay::Constant,
            warm_up: 0.0,
            weight_decay: 0.0,
            input_dropout: 0.0,
            input_noise: 0.0,
            seed: 0,
            device: Device::Cpu,
        }
    }

    /// A warm-up to this learning rate and a straight way down, with weight decay.
    pub fn regularised(learning_rate: f32) -> Self {
        Self {
            learning_rate,
            decay: Decay::Linear,
            warm_up: 0.1,
            weight_decay: 0.05,
            ..Self::default()
        }
    }

    /// This schedule with input dropout, which suits inputs as redundant as pixels.
    #[must_use]
    pub fn for_pixels(self) -> Self {
        Self {
            input_dropout: 0.1,
            ..self
        }
    }

    /// This schedule for a [`TableDraft`](crate::TableDraft) on so many rows, which has its own noise
    /// and dropout. Unless it has a number of epochs, it takes about so many steps.
    #[must_use]
    pub fn for_table(&self, rows: usize, steps: usize) -> Self {
        let batches = rows.div_ceil(self.batch);
        Self {
            epochs: self.epochs.or(Some(steps.div_ceil(batches))),
            // Equal batches, so that the last is not a handful of rows.
            batch: rows.div_ceil(batches),
            input_noise: 0.0,
            input_dropout: 0.0,
            ..self.clone()
        }
    }

    /// Checks every setting.
    ///
    /// # Errors
    /// The first that is impossible.
    pub fn check(&self) -> Result<(), InvalidSetting> {
        InvalidSetting::check_range("epochs", self.epochs.unwrap_or(1), 1, 1_000_000)?;
        InvalidSetting::check_range("batch", self.batch, 1, 65_536)?;
        InvalidSetting::check_range("input_noise", self.input_noise, 0.0, 100.0)?;
        InvalidSetting::check_range("warm_up", self.warm_up, 0.0, 0.9)?;
        InvalidSetting::check_range("weight_decay", self.weight_decay, 0.0, 100.0)?;
        InvalidSetting::check_range("input_dropout", self.input_dropout, 0.0, 0.9)?;
        let rate = self.learning_rate;
        InvalidSetting::check(
            rate > 0.0 && rate.is_finite(),
            "learning_rate",
            "finite and above 0",
            rate,
        )
    }

    /// The number of epochs on a set of this size.
    pub fn epochs_for(&self, rows: usize) -> usize {
        let steps_in_epoch = rows.div_ceil(self.batch.max(1)).max(1);
        self.epochs.unwrap_or_else(|| {
            LEAST_STEPS
                .div_ceil(steps_in_epoch)
                .clamp(LEAST_EPOCHS, MOST_EPOCHS)
        })
    }

    /// The generator for one use of the seed.
    pub fn rng(&self, stream: Stream) -> Rng {
        let mut rng = Rng::seed_from_u64(self.seed);
        for _ in 0..stream as usize {
            rng.jump();
        }
        rng
    }

    pub(crate) fn rate_at(&self, step: usize, steps: usize) -> f32 {
        let rising = (self.warm_up * steps as f32) as usize;
        let Some(step) = step.checked_sub(rising) else {
            return self.learning_rate * (step + 1) as f32 / rising as f32;
        };
        let steps = steps - rising;
        match self.decay {
            Decay::Constant => self.learning_rate,
            Decay::Linear => self.learning_rate * (1.0 - step as f32 / steps as f32),
            Decay::Cosine => {
                let angle = std::f32::consts::PI * step as f32 / steps as f32;
                self.learning_rate * 0.5 * (1.0 + angle.cos())
            }
        }
    }
}

use ip_nn::{Keep, MAX_DRAWS, Mlp, Schedule, Window, losses};
use ip_prob::InvalidSetting;
use serde::{Deserialize, Serialize};

/// The settings of a CIPAE, or of the VAE baseline.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Config {
    /// The widths of the built-in encoder's hidden layers. A VAE's decoder mirrors them.
    pub hidden: Vec<usize>,
    /// The size of the code (the paper's N).
    pub latent: usize,
    /// The weight of Eq. 16 beside the cross-entropy of one pixel.
    pub beta: f32,
    /// The factor in Eq. 16: one value, or one a dimension.
    pub gamma: Vec<f32>,
    /// Recent images that decode a batch in training (T).
    pub memory: usize,
    /// Whether an image is rebuilt from the others alone in training.
    pub hide_self: bool,
    /// Whether the batch's images also learn as parts of the decoder.
    pub batch_gradient: bool,
    /// Codes drawn for each image in training (C).
    pub training_draws: usize,
    /// Codes drawn for each image afterwards; 0 takes the latent mean.
    pub prediction_draws: usize,
    /// The images that make up the finished decoder.
    pub keep: Keep,
    /// The training loop's settings.
    pub schedule: Schedule,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            latent: 10,
            beta: 0.01,
            memory: 1000,
            hide_self: true,
            batch_gradient: true,
            prediction_draws: 0,
            keep: Keep::Rows(10_000),
            schedule: Schedule::default(),
            ..Self::paper()
        }
    }
}

impl Config {
    /// The recipe behind the paper's Figure 5.
    pub fn paper() -> Self {
        Self {
            hidden: vec![360, 256],
            latent: 2,
            beta: 1.0,
            gamma: vec![0.98],
            memory: 3000,
            hide_self: false,
            batch_gradient: false,
            training_draws: 2,
            prediction_draws: 2,
            keep: Keep::Window,
            schedule: Schedule::paper(),
        }
    }

    /// Checks every setting that does not depend on the data.
    ///
    /// # Errors
    /// The first that is impossible.
    pub fn check(&self) -> Result<(), InvalidSetting> {
        self.check_for(1, 1)
    }

    /// Checks every setting, and that the memories for so many images of so many pixels can be held.
    pub(crate) fn check_for(&self, images: usize, pixels: usize) -> Result<(), InvalidSetting> {
        self.schedule.check()?;
        Mlp::check_hidden(&self.hidden)?;
        InvalidSetting::check_range("prediction_draws", self.prediction_draws, 0, MAX_DRAWS)?;
        losses::check_regulariser(self.latent, self.beta, &self.gamma)?;
        self.keep.check(images, self.latent.max(pixels))?;
        self.window()
            .check(&self.schedule, images, self.latent.max(pixels))
    }

    pub(crate) fn window(&self) -> Window {
        Window {
            capacity: self.memory,
            draws: self.training_draws,
            hide_self: self.hide_self,
            batch_gradient: self.batch_gradient,
            device: self.schedule.device,
            ..Window::default()
        }
    }
}

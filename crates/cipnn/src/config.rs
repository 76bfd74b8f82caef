use ip_nn::{Keep, MAX_DRAWS, Mlp, Schedule, TableSettings, Window, losses};
use ip_prob::InvalidSetting;
use serde::{Deserialize, Serialize};

use crate::growth::Growth;

/// The settings of a CIPNN.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Config {
    /// The widths of the built-in encoder's hidden layers.
    pub hidden: Vec<usize>,
    /// The embeddings of a table's cells, which come before those layers. Only a pipeline and
    /// [`Config::fit_table_validated`] use them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub table: Option<TableSettings>,
    /// Latent dimensions (the paper's N).
    pub latent: usize,
    /// What [`Config::for_classes`] may change.
    #[serde(default, skip_serializing_if = "is_default")]
    pub growth: Growth,
    /// Recent rows remembered during training (T).
    pub memory: usize,
    /// Draws from each input during training (C).
    pub training_draws: usize,
    /// The weight of the regulariser (Eq. 17).
    pub beta: f32,
    /// The regulariser's factor (Eq. 16): one value, or one a dimension.
    pub gamma: Vec<f32>,
    /// The stable number of Eq. 21, used in training only; 0 for none.
    pub epsilon: f64,
    /// Whether an input is hidden from its own copies in the memory, and from the rest of its
    /// [group](ip_prob::Inputs::group).
    pub hide_self: bool,
    /// Whether gradient also flows through the memory rows of the current batch.
    pub batch_gradient: bool,
    /// Whether the built-in encoder's last layer is scaled down above 10 latent dimensions, so that
    /// distances between rows do not grow with their number.
    #[serde(default)]
    pub damp_latent: bool,
    /// The weight of a further loss in training, which draws each class along a latent axis of its
    /// own: the cross-entropy of a softmax over twice the first means. It needs hard labels, a
    /// dimension for each class and no [`Degree`](crate::Degree), and is otherwise left out.
    #[serde(default, skip_serializing_if = "is_default")]
    pub anchor: f32,
    /// The [coupling](ip_core::Memory::with_kappa) of the remembered rows' kernels in training: 0 for
    /// the Gaussian, or `-2 / (latent + freedom)` for Student's t with so many degrees of freedom.
    #[serde(default, skip_serializing_if = "is_default")]
    pub kappa: f64,
    /// Whether held-out rows, if there are any, choose the finished model's kappa. Otherwise it
    /// keeps the one of training.
    #[serde(default, skip_serializing_if = "is_default")]
    pub choose_kappa: bool,
    /// What the finished model remembers.
    pub keep: Keep,
    /// Draws from each input when predicting; 0 takes the latent mean.
    pub prediction_draws: usize,
    /// The training loop's settings.
    pub schedule: Schedule,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Default for Config {
    fn default() -> Self {
        Self {
            latent: 10,
            memory: 256,
            epsilon: 0.0,
            hide_self: true,
            gamma: vec![0.85],
            anchor: 1.5,
            choose_kappa: true,
            damp_latent: true,
            keep: Keep::Rows(10_000),
            prediction_draws: 0,
            schedule: Schedule::regularised(4e-3),
            ..Self::paper()
        }
    }
}

impl Config {
    /// The recipe behind the paper's Table 3.
    pub fn paper() -> Self {
        Self {
            hidden: vec![128, 36],
            table: None,
            latent: 3,
            growth: Growth::default(),
            memory: 3000,
            training_draws: 2,
            beta: 1.0,
            gamma: vec![0.9],
            epsilon: 1e-20,
            hide_self: false,
            batch_gradient: false,
            damp_latent: false,
            anchor: 0.0,
            kappa: 0.0,
            choose_kappa: false,
            keep: Keep::Window,
            prediction_draws: 2,
            schedule: Schedule::paper(),
        }
    }

    /// The default recipe, adapted to standardised columns.
    pub fn for_tables() -> Self {
        Self {
            hidden: vec![128, 128],
            gamma: vec![0.9],
            batch_gradient: true,
            anchor: 0.0,
            schedule: Schedule {
                input_noise: 0.1,
                ..Schedule::default()
            },
            ..Self::default()
        }
    }

    /// The recipe for tables of numbers, categories and gaps, whose cells it embeds.
    pub fn for_mixed_tables() -> Self {
        Self {
            hidden: vec![96, 64],
            table: Some(TableSettings::default()),
            latent: 8,
            growth: Growth {
                most_latent: 32,
                units_a_dimension: 6,
                kept_a_class: 500,
            },
            // Student's t with 4 degrees of freedom.
            kappa: -1.0 / 6.0,
            memory: 128,
            training_draws: 0,
            beta: 0.05,
            gamma: vec![1.0],
            batch_gradient: true,
            anchor: 1.0,
            damp_latent: false,
            schedule: Schedule {
                batch: 128,
                weight_decay: 0.3,
                warm_up: 0.02,
                ..Schedule::regularised(0.02)
            },
            ..Self::default()
        }
    }

    /// The same settings with another seed.
    #[must_use]
    pub fn with_seed(&self, seed: u64) -> Self {
        let mut config = self.clone();
        config.schedule.seed = seed;
        config
    }

    /// The default recipe, adapted to pixels.
    pub fn for_images() -> Self {
        let default = Self::default();
        Self {
            schedule: default.schedule.for_pixels(),
            ..default
        }
    }

    /// Checks every setting that does not depend on the data.
    ///
    /// # Errors
    /// The first that is impossible.
    pub fn check(&self) -> Result<(), InvalidSetting> {
        self.check_for(1)
    }

    /// Checks every setting, and that the memories for so many training rows can be held.
    pub(crate) fn check_for(&self, rows: usize) -> Result<(), InvalidSetting> {
        Mlp::check_hidden(&self.hidden)?;
        self.schedule.check()?;
        if let Some(table) = &self.table {
            table.check()?;
        }
        losses::check_regulariser(self.latent, self.beta, &self.gamma)?;
        ip_core::check_kappa(self.kappa, self.latent)?;
        InvalidSetting::check_amount("anchor", self.anchor)?;
        InvalidSetting::check_range("prediction_draws", self.prediction_draws, 0, MAX_DRAWS)?;
        self.window().check(&self.schedule, rows, self.latent)?;
        self.keep.check(rows, self.latent)
    }

    pub(crate) fn window(&self) -> Window {
        Window {
            capacity: self.memory,
            draws: self.training_draws,
            epsilon: self.epsilon,
            kappa: self.kappa,
            hide_self: self.hide_self,
            batch_gradient: self.batch_gradient,
            device: self.schedule.device,
            memory: None,
        }
    }
}

use ip_nn::{Mlp, Schedule, Window};
use ip_prob::InvalidSetting;
use serde::{Deserialize, Serialize};

/// The most latent dimensions.
pub const MAX_LATENT: usize = 10_000;

/// The most draws from one input.
pub const MAX_DRAWS: usize = 10_000;

/// The most numbers in one table of a memory or of a step's tape, at four bytes each.
const MAX_VALUES: usize = 500_000_000;

/// Which rows the finished model remembers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Keep {
    /// The memory as training left it, each row encoded by the weights of its own step.
    Window,
    /// Up to this many training rows, encoded by the final weights. Every class keeps at least one
    /// row, and the rows are weighted to keep the classes' priors.
    Rows(usize),
}

/// The settings of a CIPNN.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Config {
    /// The widths of the built-in encoder's hidden layers.
    pub hidden: Vec<usize>,
    /// Latent dimensions (the paper's N).
    pub latent: usize,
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
    /// Whether an input is hidden from its own copies in the memory.
    pub hide_self: bool,
    /// Whether gradient also flows through the memory rows of the current batch.
    pub batch_gradient: bool,
    /// What the finished model remembers.
    pub keep: Keep,
    /// Draws from each input when predicting; 0 takes the latent mean.
    pub prediction_draws: usize,
    /// The training loop's settings.
    pub schedule: Schedule,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            latent: 10,
            memory: 256,
            epsilon: 0.0,
            hide_self: true,
            batch_gradient: true,
            keep: Keep::Rows(10_000),
            prediction_draws: 0,
            schedule: Schedule::default(),
            ..Self::paper()
        }
    }
}

impl Config {
    /// The recipe behind the paper's Table 3.
    pub fn paper() -> Self {
        Self {
            hidden: vec![128, 36],
            latent: 3,
            memory: 3000,
            training_draws: 2,
            beta: 1.0,
            gamma: vec![0.9],
            epsilon: 1e-20,
            hide_self: false,
            batch_gradient: false,
            keep: Keep::Window,
            prediction_draws: 2,
            schedule: Schedule::paper(),
        }
    }

    /// Checks every setting that does not depend on the data.
    ///
    /// # Errors
    /// The first that is impossible.
    pub fn check(&self) -> Result<(), InvalidSetting> {
        Mlp::check_hidden(&self.hidden)?;
        self.schedule.check()?;
        InvalidSetting::check_range("latent", self.latent, 1, MAX_LATENT)?;
        // One row alone is the input itself, and teaches nothing.
        InvalidSetting::check_range("memory", self.memory, 2, MAX_VALUES)?;
        InvalidSetting::check_range("training_draws", self.training_draws, 0, MAX_DRAWS)?;
        InvalidSetting::check_range("prediction_draws", self.prediction_draws, 0, MAX_DRAWS)?;
        for (name, value) in [("beta", f64::from(self.beta)), ("epsilon", self.epsilon)] {
            InvalidSetting::check(value >= 0.0 && value.is_finite(), name, "finite and 0 or more", value)?;
        }
        let counts = format_args!("one value, or one for each of the {} latent dimensions", self.latent);
        let found = format_args!("{} values", self.gamma.len());
        InvalidSetting::check([1, self.latent].contains(&self.gamma.len()), "gamma", counts, found)?;
        self.gamma.iter().try_for_each(|&gamma| InvalidSetting::check_range("gamma", gamma, 0.0, 1.0))?;
        match self.keep {
            Keep::Window => Ok(()),
            Keep::Rows(rows) => InvalidSetting::check(rows > 0, "keep", "at least 1", rows),
        }
    }

    pub(crate) fn window(&self) -> Window {
        let &Self { memory: capacity, training_draws: draws, epsilon, hide_self, batch_gradient, .. } = self;
        Window { capacity, draws, epsilon, hide_self, batch_gradient, memory: None }
    }

    /// Refuses memories that could not be held, given the number of training rows.
    pub(crate) fn check_size(&self, rows: usize) -> Result<(), InvalidSetting> {
        let check = |name, remembered: usize, values_a_row: usize| {
            let most = MAX_VALUES / values_a_row;
            InvalidSetting::check(
                remembered <= most,
                name,
                format_args!("at most {most} with these settings"),
                remembered,
            )
        };
        let seen = rows.saturating_mul(self.schedule.epochs_for(rows));
        let queries = self.schedule.batch.min(rows).next_multiple_of(16) * self.training_draws.max(1);
        check("memory", self.memory.min(seen), self.latent.max(queries))?;
        match self.keep {
            Keep::Window => Ok(()),
            Keep::Rows(kept) => check("keep", kept.min(rows), self.latent),
        }
    }
}

use ip_core::joint::{JointWindow, LEAST_SMOOTHING, MAX_SMOOTHING, SplitShape};
use ip_nn::{Mlp, Schedule};
use ip_prob::InvalidSetting;
use serde::{Deserialize, Serialize};

/// The fewest values of the variable that an automatic split gives to the classes.
const LEAST_CLASS_VALUES: usize = 5;

/// The settings of an IPNN.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Config {
    /// The widths of the built-in encoder's hidden layers.
    pub hidden: Vec<usize>,
    /// The number of values of each latent variable. Empty, it is chosen from the number of
    /// classes: see [`Config::split_for`].
    pub split: Vec<usize>,
    /// Recent batches that are counted during training, the current one included.
    pub window: usize,
    /// The least that `H` and `G` count as during training.
    pub epsilon: f32,
    /// The weight of the loss that makes the variables independent; 0 for none.
    pub independence: f32,
    /// Whether the finished table counts every training row with the final encoder. Otherwise it
    /// is the window as training left it.
    pub recount: bool,
    /// Rows, shared out by the prior, that every cell counts as having besides its own.
    pub smoothing: f32,
    /// The training loop's settings.
    pub schedule: Schedule,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            split: Vec::new(),
            window: 20,
            recount: true,
            smoothing: 0.01,
            schedule: Schedule::default(),
            ..Self::paper()
        }
    }
}

impl Config {
    /// The recipe behind the CIPNN paper's Table 3.
    pub fn paper() -> Self {
        Self {
            hidden: vec![128, 36],
            split: vec![2, 2, 5],
            window: 5,
            epsilon: 1e-6,
            independence: 0.0,
            recount: false,
            smoothing: LEAST_SMOOTHING,
            schedule: Schedule::paper(),
        }
    }

    /// The joint space for so many classes. Unless `split` is set, that is one binary variable,
    /// another, and one with a value for each class, or five at least. A further loss then teaches
    /// that variable the class, as two classes would otherwise often settle in one cell for good.
    ///
    /// # Errors
    /// If the split is impossible, or past the limits of [`SplitShape`].
    pub fn split_for(&self, classes: usize) -> Result<SplitShape, InvalidSetting> {
        let automatic = [2, 2, classes.max(LEAST_CLASS_VALUES)];
        let sizes = if self.split.is_empty() {
            &automatic[..]
        } else {
            &self.split
        };
        let split = SplitShape::new(sizes)?;
        split.check_classes(classes)?;
        Ok(split)
    }

    /// Checks every setting that does not depend on the data.
    ///
    /// # Errors
    /// The first that is impossible.
    pub fn check(&self) -> Result<(), InvalidSetting> {
        Mlp::check_hidden(&self.hidden)?;
        self.schedule.check()?;
        InvalidSetting::check_range("smoothing", self.smoothing, LEAST_SMOOTHING, MAX_SMOOTHING)?;
        JointWindow::new(
            self.split_for(1)?,
            1,
            self.window,
            self.epsilon,
            self.independence,
        )
        .map(drop)
    }
}

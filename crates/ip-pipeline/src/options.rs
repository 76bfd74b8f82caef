//! Changes to single settings of a recipe.

use cipnn::Keep;
use coupled::Covariance;
use ip_nn::Schedule;
use serde::{Deserialize, Serialize};

/// Settings that replace a recipe's own. Each member takes those that it has, and one that no member
/// takes is an error.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Options {
    /// Passes over the training rows. It turns early stopping off.
    pub epochs: Option<usize>,
    /// Rows in a step.
    pub batch: Option<usize>,
    /// Adam's highest learning rate.
    pub learning_rate: Option<f32>,
    /// What a step shrinks the weights by, over the learning rate.
    pub weight_decay: Option<f32>,
    /// The share of the inputs that are set to 0 in training.
    pub input_dropout: Option<f32>,
    /// The standard deviation of the noise on each input in training.
    pub input_noise: Option<f32>,
    /// The widths of the hidden layers.
    pub hidden: Option<Vec<usize>>,
    /// The latent dimensions.
    pub latent: Option<usize>,
    /// Recent rows that are remembered during training.
    pub memory: Option<usize>,
    /// Training rows that the finished model keeps.
    pub keep: Option<usize>,
    /// The regulariser's factor: one value, or one a dimension.
    pub gamma: Option<Vec<f32>>,
    /// The regulariser's weight.
    pub beta: Option<f32>,
    /// The weight of the loss that gives each class a latent axis.
    pub anchor: Option<f32>,
    /// The least that a density or a count is taken to be during training.
    pub epsilon: Option<f64>,
    /// The number of values of each of IPNN's variables.
    pub split: Option<Vec<usize>>,
    /// Recent batches that IPNN counts during training.
    pub window: Option<usize>,
    /// The weight of the loss that makes IPNN's variables independent.
    pub independence: Option<f32>,
    /// The kind of the coupled field's covariances.
    pub covariance: Option<Covariance>,
    /// The field's coupling.
    pub kappa: Option<f64>,
    /// The point of the Risk Profile that the field is tuned for.
    pub risk: Option<f64>,
}

/// Moves an option's value into a setting, if it has one.
pub(crate) fn take<T>(option: &mut Option<impl Into<T>>, setting: &mut T) {
    if let Some(value) = option.take() {
        *setting = value.into();
    }
}

impl Options {
    pub(crate) fn take_network(&mut self, hidden: &mut Vec<usize>, schedule: &mut Schedule) {
        take(&mut self.hidden, hidden);
        take(&mut self.epochs, &mut schedule.epochs);
        take(&mut self.batch, &mut schedule.batch);
        take(&mut self.weight_decay, &mut schedule.weight_decay);
        take(&mut self.input_dropout, &mut schedule.input_dropout);
        take(&mut self.input_noise, &mut schedule.input_noise);
        take(&mut self.learning_rate, &mut schedule.learning_rate);
    }

    pub(crate) fn take_keep(&mut self, keep: &mut Keep) {
        take(&mut self.keep.take().map(Keep::Rows), keep);
    }

    /// The names of the options that have a value.
    pub(crate) fn given(&self) -> Vec<String> {
        let all = serde_json::to_value(self).expect("plain data");
        let fields = all.as_object().into_iter().flatten();
        fields
            .filter(|(_, value)| !value.is_null())
            .map(|(name, _)| name.clone())
            .collect()
    }
}

//! The kinds of classifier that a pipeline can hold.

use ip_nn::{Observer, softmax};
use ip_prob::{Classifier, Inputs, InvalidSetting, Labels, LogProbabilities, Predictions};
use serde::{Deserialize, Serialize};

use crate::Error;

/// A kind of classifier, with its settings.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "model", rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Settings {
    /// An exact posterior over remembered training rows.
    Cipnn(cipnn::Config),
    /// The coupled Markov field.
    Coupled(coupled::Config),
    /// The baseline.
    Softmax(softmax::Config),
}

/// A fitted classifier.
#[derive(Debug)]
#[non_exhaustive]
pub enum Model {
    /// From [`Settings::Cipnn`].
    Cipnn(Box<cipnn::Model>),
    /// From [`Settings::Coupled`].
    Coupled(Box<coupled::Model>),
    /// From [`Settings::Softmax`].
    Softmax(softmax::Model),
}

impl Settings {
    /// The name of the kind, as on the command line.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Cipnn(_) => "cipnn",
            Self::Coupled(_) => "coupled",
            Self::Softmax(_) => "softmax",
        }
    }

    /// Checks every setting that does not depend on the data.
    ///
    /// # Errors
    /// The first that is impossible.
    pub fn check(&self) -> Result<(), InvalidSetting> {
        match self {
            Self::Cipnn(config) => config.check(),
            Self::Coupled(config) => config.check(),
            Self::Softmax(config) => config.check(),
        }
    }

    /// The same settings with another seed. The coupled model makes no random choices.
    #[must_use]
    pub fn with_seed(mut self, seed: u64) -> Self {
        match &mut self {
            Self::Cipnn(config) => config.schedule.seed = seed,
            Self::Coupled(_) => {}
            Self::Softmax(config) => config.schedule.seed = seed,
        }
        self
    }

    /// A network needs standardised columns and no missing values.
    pub(crate) fn is_neural(&self) -> bool {
        !matches!(self, Self::Coupled(_))
    }

    pub(crate) fn fit(
        &self,
        inputs: &dyn Inputs,
        labels: &Labels,
        observer: &mut Observer,
    ) -> Result<Model, Error> {
        Ok(match self {
            Self::Cipnn(config) => Model::Cipnn(Box::new(config.fit(inputs, labels.clone(), observer)?)),
            Self::Coupled(config) => Model::Coupled(Box::new(config.fit(inputs, labels)?)),
            Self::Softmax(config) => Model::Softmax(config.fit(inputs, labels, observer)?),
        })
    }
}

impl Model {
    /// What a coupled model was given or chose.
    pub fn coupled_parameters(&self) -> Option<coupled::Parameters> {
        if let Self::Coupled(model) = self { Some(model.parts().parameters) } else { None }
    }

    /// How many training rows it remembers, if it has a memory.
    pub fn remembered_rows(&self) -> Option<usize> {
        match self {
            Self::Cipnn(model) => Some(model.memory().rows()),
            Self::Coupled(_) | Self::Softmax(_) => None,
        }
    }
}

impl Classifier for Model {
    type Error = Error;

    fn log_probabilities(&self, inputs: &dyn Inputs) -> Result<LogProbabilities, Error> {
        Ok(match self {
            Self::Cipnn(model) => model.log_probabilities(inputs)?,
            Self::Coupled(model) => model.log_probabilities(inputs)?,
            Self::Softmax(model) => model.log_probabilities(inputs)?,
        })
    }

    fn predict(&self, inputs: &dyn Inputs) -> Result<Predictions, Error> {
        Ok(match self {
            Self::Cipnn(model) => model.predict(inputs)?,
            Self::Coupled(model) => model.predict(inputs)?,
            Self::Softmax(model) => model.predict(inputs)?,
        })
    }
}

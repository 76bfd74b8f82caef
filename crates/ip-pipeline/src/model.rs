//! The kinds of classifier that a pipeline can hold.

use ip_nn::{Device, Schedule, softmax};
use ip_prob::{Classifier, InvalidSetting, LogProbabilities, Pixels, Predictions};
use serde::{Deserialize, Serialize};

use crate::schema::Views;
use crate::{Auto, AutoConfig, Error};

/// A kind of classifier, with its settings.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "model", rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Settings {
    /// The coupled field and CIPNN together.
    Auto(AutoConfig),
    /// An exact posterior over remembered training rows.
    Cipnn(cipnn::Config),
    /// An auto-encoder, which learns without the labels and then classifies as CIPNN does.
    Cipae(cipae::Config),
    /// An exact count over discrete latent variables.
    Ipnn(ipnn::Config),
    /// The coupled Markov field.
    Coupled(coupled::Config),
    /// The baseline.
    Softmax(softmax::Config),
}

/// A fitted classifier.
#[derive(Debug)]
#[non_exhaustive]
pub enum Model {
    /// From [`Settings::Auto`].
    Auto(Box<Auto>),
    /// From [`Settings::Cipnn`].
    Cipnn(Box<cipnn::Model>),
    /// From [`Settings::Cipae`].
    Cipae {
        /// Its encoder and memory, with labels as targets.
        classifier: Box<cipnn::Model>,
        /// The image of each remembered row, unless it was fitted on a table.
        images: Option<Pixels>,
    },
    /// From [`Settings::Ipnn`].
    Ipnn(Box<ipnn::Model>),
    /// From [`Settings::Coupled`].
    Coupled(Box<coupled::Model>),
    /// From [`Settings::Softmax`].
    Softmax(softmax::Model),
}

impl Settings {
    /// The name of the kind, as on the command line.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Auto(_) => "auto",
            Self::Cipnn(_) => "cipnn",
            Self::Cipae(_) => "cipae",
            Self::Ipnn(_) => "ipnn",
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
            Self::Auto(config) => config.check(),
            Self::Cipnn(config) => config.check(),
            Self::Cipae(config) => config.check(),
            Self::Ipnn(config) => config.check(),
            Self::Coupled(config) => config.check(),
            Self::Softmax(config) => config.check(),
        }
    }

    /// The same settings with another seed. The coupled model makes no random choices.
    #[must_use]
    pub fn with_seed(mut self, seed: u64) -> Self {
        self.network_mut()
            .into_iter()
            .for_each(|(_, schedule)| schedule.seed = seed);
        self
    }

    /// Its network's hidden widths and schedule, if it has one.
    pub fn network_mut(&mut self) -> Option<(&mut Vec<usize>, &mut Schedule)> {
        match self {
            Self::Cipnn(config) | Self::Auto(AutoConfig { cipnn: config, .. }) => {
                Some((&mut config.hidden, &mut config.schedule))
            }
            Self::Cipae(config) => Some((&mut config.hidden, &mut config.schedule)),
            Self::Ipnn(config) => Some((&mut config.hidden, &mut config.schedule)),
            Self::Coupled(_) => None,
            Self::Softmax(config) => Some((&mut config.hidden, &mut config.schedule)),
        }
    }

    /// A network needs standardised columns.
    pub(crate) fn is_neural(&self) -> bool {
        !matches!(self, Self::Coupled(_))
    }
}

impl Model {
    /// Its coupled field, if it has one.
    pub fn field(&self) -> Option<&coupled::Model> {
        match self {
            Self::Auto(auto) => Some(&auto.field),
            Self::Coupled(model) => Some(model),
            _ => None,
        }
    }

    /// Its encoders, each with its memory of Gaussians.
    pub fn posteriors(&self) -> &[cipnn::Model] {
        match self {
            Self::Auto(auto) => &auto.networks,
            Self::Cipnn(model)
            | Self::Cipae {
                classifier: model, ..
            } => std::slice::from_ref(model),
            _ => &[],
        }
    }

    pub(crate) fn posteriors_mut(&mut self) -> &mut [cipnn::Model] {
        match self {
            Self::Auto(auto) => &mut auto.networks,
            Self::Cipnn(model)
            | Self::Cipae {
                classifier: model, ..
            } => std::slice::from_mut(model),
            _ => &mut [],
        }
    }

    pub(crate) fn renumber_remembered_rows(&mut self, new_number: impl Fn(u32) -> u32) {
        for model in self.posteriors_mut() {
            model.renumber_rows(&new_number);
        }
    }

    pub(crate) fn move_to(&mut self, device: Device) -> Result<(), ip_nn::Error> {
        match self {
            Self::Ipnn(model) => model.move_to(device),
            Self::Softmax(model) => model.network.move_to(device),
            _ => self
                .posteriors_mut()
                .iter_mut()
                .try_for_each(|model| model.move_to(device)),
        }
    }

    /// How many training rows it remembers, if it has a memory.
    pub fn remembered_rows(&self) -> Option<usize> {
        self.posteriors().first().map(|model| model.memory().rows())
    }

    pub(crate) fn log_probabilities(&self, views: &Views) -> Result<LogProbabilities, Error> {
        match self {
            // With draws, their novelty takes a pass of its own.
            Self::Cipnn(model)
            | Self::Cipae {
                classifier: model, ..
            } => Ok(model.log_probabilities(&*views.for_network)?),
            _ => Ok(self.predict(views)?.log_probabilities),
        }
    }

    pub(crate) fn predict(&self, views: &Views) -> Result<Predictions, Error> {
        let inputs = &*views.for_network;
        Ok(match self {
            Self::Auto(model) => model.predict(views)?,
            Self::Cipnn(model)
            | Self::Cipae {
                classifier: model, ..
            } => model.predict(inputs)?,
            Self::Ipnn(model) => model.predict(inputs)?,
            Self::Coupled(model) => model.predict(&*views.for_field)?,
            Self::Softmax(model) => model.predict(inputs)?,
        })
    }
}

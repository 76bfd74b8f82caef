//! The baseline: the same encoder and training loop, with a softmax on top.

use ip_prob::{Classifier, Inputs, InvalidSetting, Labels, LogProbabilities, Predictions};
use ndarray::ArrayView2;
use serde::{Deserialize, Serialize};

use crate::encoder::{Encoder, predict_encoded};
use crate::error::Error;
use crate::head::{Head, Loss};
use crate::losses;
use crate::mlp::Mlp;
use crate::progress::Observer;
use crate::schedule::{Schedule, Stream};
use crate::training::train;

/// The settings of a softmax classifier.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Config {
    /// The widths of the hidden layers.
    pub hidden: Vec<usize>,
    /// The training loop's settings.
    pub schedule: Schedule,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            hidden: vec![128, 36],
            schedule: Schedule::default(),
        }
    }
}

impl Config {
    /// The baseline of the CIPNN paper's Table 3.
    pub fn paper() -> Self {
        Self {
            schedule: Schedule::paper(),
            ..Self::default()
        }
    }

    /// The default recipe, adapted to pixels.
    pub fn for_images() -> Self {
        Self {
            schedule: Schedule::regularised(6e-3).for_pixels(),
            ..Self::default()
        }
    }

    /// Checks every setting.
    ///
    /// # Errors
    /// The first that is impossible.
    pub fn check(&self) -> Result<(), InvalidSetting> {
        Mlp::check_hidden(&self.hidden)?;
        self.schedule.check()
    }

    /// Trains a classifier.
    ///
    /// # Errors
    /// If there is not one label a row, and as [`train`].
    pub fn fit(
        &self,
        inputs: &dyn Inputs,
        labels: &Labels,
        observer: &mut Observer,
    ) -> Result<Model, Error> {
        let encoder = self.new_encoder(inputs.width(), labels.classes())?;
        let network = self.fit_encoder(encoder, inputs, labels, observer)?;
        Ok(Model { network })
    }

    /// The built-in encoder, untrained.
    ///
    /// # Errors
    /// As [`Mlp::new`].
    pub fn new_encoder(&self, inputs: usize, classes: usize) -> Result<Mlp, Error> {
        let rng = &mut self.schedule.rng(Stream::Weights);
        Mlp::new(inputs, &self.hidden, classes, rng)?.on(self.schedule.device)
    }

    /// Trains your own encoder to give one score a class.
    ///
    /// # Errors
    /// As [`Config::fit`], or if the encoder has another width.
    pub fn fit_encoder<E: Encoder>(
        &self,
        mut encoder: E,
        inputs: &dyn Inputs,
        labels: &Labels,
        observer: &mut Observer,
    ) -> Result<E, Error> {
        ip_prob::Error::check_count("labels", inputs.row_count(), labels.rows())?;
        train(
            &mut encoder,
            &mut SoftmaxHead(&labels.clone().normalised()),
            inputs,
            &self.schedule,
            observer,
        )?;
        Ok(encoder)
    }
}

struct SoftmaxHead<'a>(&'a Labels);

impl Head for SoftmaxHead<'_> {
    fn loss(&mut self, scores: ArrayView2<f32>, rows: &[usize]) -> Result<Loss, Error> {
        ip_prob::Error::check_count("encoder outputs", self.0.classes(), scores.ncols())?;
        losses::softmax_cross_entropy(scores, &self.0.select(rows))
    }
}

/// A fitted softmax classifier. Its novelty is minus the logarithm of the top probability.
#[derive(Debug)]
pub struct Model {
    /// Gives one score a class.
    pub network: Mlp,
}

impl Classifier for Model {
    type Error = Error;

    fn predict(&self, inputs: &dyn Inputs) -> Result<Predictions, Error> {
        predict_encoded(
            &self.network,
            inputs,
            self.network.output_width(),
            |chunk| {
                let predicted = LogProbabilities::from_scores(chunk.encoded.mapv(f64::from))?;
                let novelty = (0..predicted.rows())
                    .map(|row| 0.0 - predicted.view()[[row, predicted.top_class(row)]]);
                Ok(Predictions {
                    novelty: novelty.collect(),
                    log_probabilities: predicted,
                })
            },
        )
    }
}

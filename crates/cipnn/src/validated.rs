//! Training with validation rows, which decide when to stop and how wide the Gaussians are.

use ip_core::{Gaussians, Memory, Query, Targets};
use ip_nn::{
    Encoder, Error, Keep, Mlp, Observer, Schedule, Stream, Supervision, encode_all, remember_rows,
    train_until_best,
};
use ip_prob::{Inputs, InvalidSetting, Labels, Predictions, Selection, log_sum_exp};
use ndarray::{Array2, ArrayView2};

use crate::config::Config;
use crate::head::Head;
use crate::model::{Model, predictions};

/// The most remembered rows, and held-out rows, in a check during training.
const CHECKED_ROWS: usize = 2000;

/// Without a number of epochs, a run has about this many steps, within these epochs.
const STEPS: usize = 16_000;
const LEAST_EPOCHS: usize = 2;
const MOST_EPOCHS: usize = 120;

/// A check during training takes the best of the probabilities raised to each of these powers. They
/// stand in for the widenings, each of which would need the posterior again.
const POWERS: [f64; 3] = [1.0, 0.7, 0.5];

/// Added to each probability in a log loss, so that one hopeless row cannot decide it.
const LEAST_PROBABILITY: f64 = 1e-5;

/// The logarithms of the factors that the remembered variances may be multiplied by.
const WIDENINGS: [f32; 7] = [0.0, 0.35, -0.35, 0.7, -0.7, 1.1, 1.6];

/// A trained encoder, and what held-out rows showed about it.
#[derive(Debug, Clone)]
pub struct Validated<E = Mlp> {
    /// The encoder at the best check.
    pub encoder: E,
    /// What is added to each remembered log-variance to make the probabilities right.
    pub widening: f32,
    /// The held-out rows' predictions, from a memory of the other rows.
    pub held_out: Predictions,
}

/// Some rows of a training set.
#[derive(Clone, Copy)]
pub struct Rows<'a> {
    /// The rows' values.
    pub inputs: &'a dyn Inputs,
    /// The rows' classes.
    pub labels: &'a Labels,
}

impl Config {
    /// Trains an encoder, and chooses the width of its Gaussians on `held_out`. Unless the schedule
    /// has a number of epochs, those rows also decide when to stop. [`Config::remember`] then makes
    /// a model, whose memory may have them too.
    ///
    /// # Errors
    /// As [`Config::fit`], or if no rows are held out or the setting `keep` is [`Keep::Window`].
    pub fn fit_validated(
        &self,
        training: Rows,
        held_out: Rows,
        observer: &mut Observer,
    ) -> Result<Validated, Error> {
        self.fit_encoder_validated(
            self.new_encoder(training.inputs.width())?,
            training,
            held_out,
            observer,
        )
    }

    /// [`Config::fit_validated`] on your own encoder, as in [`Config::fit_encoder`].
    ///
    /// # Errors
    /// As [`Config::fit_validated`] and [`Config::fit_encoder`].
    pub fn fit_encoder_validated<E: Encoder>(
        &self,
        mut encoder: E,
        training: Rows,
        held_out: Rows,
        observer: &mut Observer,
    ) -> Result<Validated<E>, Error> {
        let budget = self.budget()?;
        let supervision = Supervision::from(training.labels.clone());
        ip_prob::Error::check_count(
            "labels",
            training.inputs.row_count(),
            training.labels.rows(),
        )?;
        ip_prob::Error::check_count(
            "held-out labels",
            held_out.inputs.row_count(),
            held_out.labels.rows(),
        )?;
        ip_prob::Error::check_count(
            "held-out classes",
            training.labels.classes(),
            held_out.labels.classes(),
        )?;
        InvalidSetting::check(
            held_out.labels.rows() > 0,
            "the number of held-out rows",
            "at least 1",
            0,
        )?;
        let mut head = Head::new(self, &supervision)?.with_groups_of(training.inputs);
        let stride = held_out.labels.rows().div_ceil(CHECKED_ROWS);
        let sample = Vec::from_iter((0..held_out.labels.rows()).step_by(stride));
        let sample_inputs = Selection {
            inputs: held_out.inputs,
            rows: &sample,
        };
        let sample_labels = held_out.labels.select(&sample);
        if self.schedule.epochs.is_some() {
            ip_nn::train(
                &mut encoder,
                &mut head,
                training.inputs,
                &self.schedule,
                observer,
            )?;
        } else {
            let mut judge = |encoder: &dyn Encoder| {
                let memory = self.memory_of(encoder, training, budget.min(CHECKED_ROWS))?;
                let encoded = encode_all(encoder, &sample_inputs)?;
                let predicted = predict(&memory, &encoded)?.log_probabilities;
                let losses = POWERS.map(|power| log_loss(predicted.view(), power, &sample_labels));
                Ok(losses.into_iter().fold(f64::INFINITY, f64::min))
            };
            let epochs = STEPS * self.schedule.batch / training.labels.rows().max(1);
            let epochs = epochs.clamp(LEAST_EPOCHS, MOST_EPOCHS);
            let schedule = Schedule {
                epochs: Some(epochs),
                ..self.schedule.clone()
            };
            train_until_best(
                &mut encoder,
                &mut head,
                training.inputs,
                &schedule,
                &mut judge,
                observer,
            )?;
        }

        let memory = self.memory_of(&encoder, training, budget)?;
        let encoded = encode_all(&encoder, &sample_inputs)?;
        let widening = best_widening(&memory, &encoded, &sample_labels)?;
        let encoded = encode_all(&encoder, held_out.inputs)?;
        let held_out = predict(&memory.widened(widening)?, &encoded)?;
        Ok(Validated {
            encoder,
            widening,
            held_out,
        })
    }

    /// The model that remembers `rows`, with a clone of the encoder. For a
    /// [`CandleEncoder`](crate::CandleEncoder), derive `Clone` on its module.
    ///
    /// # Errors
    /// If the rows do not fit the encoder or their labels, or the setting `keep` is [`Keep::Window`].
    pub fn remember<E: Encoder + Clone>(
        &self,
        validated: &Validated<E>,
        rows: Rows,
    ) -> Result<Model<E>, Error> {
        let memory = self.memory_of(&validated.encoder, rows, self.budget()?)?;
        let memory = memory.widened(validated.widening)?;
        let model = Model::new(validated.encoder.clone(), memory, Vec::new())?;
        Ok(model.with_draws(self.prediction_draws, self.schedule.seed)?)
    }

    fn budget(&self) -> Result<usize, InvalidSetting> {
        self.check()?;
        match self.keep {
            Keep::Rows(budget) => Ok(budget),
            Keep::Window => Err(InvalidSetting {
                name: "keep",
                requirement: "a number of rows when some are held out".into(),
                value: "the window".into(),
            }),
        }
    }

    fn memory_of(&self, encoder: &dyn Encoder, rows: Rows, budget: usize) -> Result<Memory, Error> {
        let labels = Targets::Hard(rows.labels.clone());
        let rng = &mut self.schedule.rng(Stream::Keep);
        remember_rows(encoder, rows.inputs, &[&labels], budget, rng)
    }
}

/// The predictions at the latent means.
fn predict(memory: &Memory, encoded: &Array2<f32>) -> Result<Predictions, Error> {
    let means = Gaussians::from_halves(encoded.view())?.means();
    predictions(memory.posterior(&Query::at(means))?)
}

/// The one of [`WIDENINGS`] that predicts some encoded rows best.
fn best_widening(memory: &Memory, encoded: &Array2<f32>, labels: &Labels) -> Result<f32, Error> {
    let mut best = 0.0;
    let mut least_cost = f64::INFINITY;
    for widening in WIDENINGS {
        let predicted = predict(&memory.widened(widening)?, encoded)?.log_probabilities;
        // A widening of 1 must gain a nat over all the rows, so that a few easy ones change nothing.
        let penalty = f64::from(widening.abs()) / labels.rows() as f64;
        let cost = log_loss(predicted.view(), 1.0, labels) + penalty;
        if cost < least_cost {
            least_cost = cost;
            best = widening;
        }
    }
    Ok(best)
}

/// The log loss of the probabilities, once they are raised to `power` and normalised.
fn log_loss(log_probabilities: ArrayView2<f64>, power: f64, labels: &Labels) -> f64 {
    let mut total = 0.0;
    for (place, row) in log_probabilities.outer_iter().enumerate() {
        let class = labels.indices()[place];
        let log_sum = log_sum_exp(row.iter().map(|log| power * log));
        let probability = (power * row[class as usize] - log_sum).exp();
        total += f64::from(labels.weight(place)) * (probability + LEAST_PROBABILITY).ln();
    }
    -total / labels.total_weight()
}

//! Training that rows held out from it watch over.

use ip_core::{Gaussians, Memory, Query, Targets};
use ip_nn::{
    Encoder, Mlp, Observer, Schedule, Stream, encode_all, remember_rows, train_until_best,
};
use ip_prob::{Inputs, InvalidSetting, Labels, Predictions, Selection, log_sum_exp};
use ndarray::{Array2, ArrayView2};

use crate::model::predictions;
use crate::{Config, Error, Head, Keep, Model, Supervision};

/// The most remembered rows, and held-out rows, in a check during training.
const CHECKED_ROWS: usize = 2000;

/// Without a number of epochs, a run has about this many steps, within these epochs.
const STEPS: usize = 16_000;
const EPOCHS: [usize; 2] = [2, 120];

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
    /// Their values.
    pub inputs: &'a dyn Inputs,
    /// Their classes.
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
    /// As either of them.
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
        let sample = Vec::from_iter(
            (0..held_out.labels.rows()).step_by(held_out.labels.rows().div_ceil(CHECKED_ROWS)),
        );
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
                let predicted =
                    predict(&memory, &encode_all(encoder, &sample_inputs)?)?.log_probabilities;
                // A power stands in for the widening, which would need the posterior again.
                Ok([1.0, 0.7, 0.5]
                    .map(|power| loss(predicted.view(), power, &sample_labels))
                    .into_iter()
                    .fold(f64::INFINITY, f64::min))
            };
            let epochs = (STEPS * self.schedule.batch / training.labels.rows().max(1))
                .clamp(EPOCHS[0], EPOCHS[1]);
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
        let mut best = (f64::INFINITY, 0.0);
        for widening in WIDENINGS {
            let loss = loss(
                predict(&memory.widened(widening)?, &encoded)?
                    .log_probabilities
                    .view(),
                1.0,
                &sample_labels,
            );
            // It must gain a nat over all the rows, so that a few easy ones change nothing.
            if loss + f64::from(widening.abs()) / (sample.len() as f64) < best.0 {
                best = (
                    loss + f64::from(widening.abs()) / sample.len() as f64,
                    widening,
                );
            }
        }
        let held_out = predict(
            &memory.widened(best.1)?,
            &encode_all(&encoder, held_out.inputs)?,
        )?;
        Ok(Validated {
            encoder,
            widening: best.1,
            held_out,
        })
    }

    /// The model that remembers `rows`.
    ///
    /// # Errors
    /// If the rows do not fit the encoder or their labels, or the setting `keep` is [`Keep::Window`].
    pub fn remember<E: Encoder + Clone>(
        &self,
        validated: &Validated<E>,
        rows: Rows,
    ) -> Result<Model<E>, Error> {
        let memory = self
            .memory_of(&validated.encoder, rows, self.budget()?)?
            .widened(validated.widening)?;
        Ok(Model::new(validated.encoder.clone(), memory, Vec::new())?
            .with_draws(self.prediction_draws, self.schedule.seed)?)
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
        remember_rows(
            encoder,
            rows.inputs,
            &[&Targets::Hard(rows.labels.clone())],
            budget,
            &mut self.schedule.rng(Stream::Keep),
        )
    }
}

fn predict(memory: &Memory, encoded: &Array2<f32>) -> Result<Predictions, Error> {
    predictions(memory.posterior(&Query::at(Gaussians::from_halves(encoded.view())?.means()))?)
}

/// The log loss of the probabilities raised to `power`. One hopeless row counts as 1 in 100,000.
fn loss(log_probabilities: ArrayView2<f64>, power: f64, labels: &Labels) -> f64 {
    let of_row = |(row, &class): (ndarray::ArrayView1<f64>, &u32)| {
        ((power * row[class as usize] - log_sum_exp(row.iter().map(|log| power * log))).exp()
            + 1e-5)
            .ln()
    };
    -log_probabilities
        .outer_iter()
        .zip(labels.indices())
        .map(of_row)
        .sum::<f64>()
        / labels.rows() as f64
}

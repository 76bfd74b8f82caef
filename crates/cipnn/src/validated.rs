//! Training with validation rows, which decide when to stop and the shape of the kernels.

use ip_core::{Gaussians, Memory, Query, Targets};
use ip_nn::{
    Encoder, Error, Keep, Mlp, Observer, Schedule, Stream, Supervision, encode_all, remember_rows,
    train_until_best,
};
use ip_prob::{Inputs, InvalidSetting, Labels, Predictions, Selection, log_sum_exp};
use ndarray::{Array2, ArrayView2};

use crate::config::Config;
use crate::head::Head;
use crate::kernel_choice::{Kernel, Search};
use crate::model::{Model, predictions};

/// The most remembered rows, and held-out rows, in a check during training.
const CHECKED_ROWS: usize = 2000;

/// Without a number of epochs, a run has about this many steps, within these epochs.
const STEPS: usize = 16_000;
const LEAST_EPOCHS: usize = 2;
const MOST_EPOCHS: usize = 120;

/// A check during training takes the best of the probabilities raised to each of these powers. They
/// stand in for the widenings, each of which would need the posterior again.
const POWERS: [f64; 3] = [1.001, 0.7, 0.5];

/// Added to each probability in a log loss, so that one hopeless row cannot decide it.
const LEAST_PROBABILITY: f64 = 1e-5;

/// A trained encoder, and what held-out rows showed about it.
#[derive(Debug, Clone)]
pub struct Validated<E = Mlp> {
    /// The encoder at the best check.
    pub encoder: E,
    /// What is added to each remembered log-variance to make the probabilities right.
    pub widening: f32,
    /// The [kappa](Memory::with_kappa) of the remembered rows' kernels.
    pub kappa: f64,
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
    /// Trains an encoder, and chooses its kernels' width and tails on `held_out`. Unless the schedule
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
        self.budget()?;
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
        if self.schedule.epochs.is_some() {
            ip_nn::train(
                &mut encoder,
                &mut head,
                training.inputs,
                &self.schedule,
                observer,
            )?;
        } else {
            let mut judge = self.judge(training, held_out, CHECKED_ROWS);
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

        self.calibrate(encoder, training, held_out)
    }

    /// Gives an encoder's loss on the held-out rows, against a memory of up to `remembered` rows.
    pub(crate) fn judge<'a>(
        &'a self,
        training: Rows<'a>,
        held_out: Rows<'a>,
        remembered: usize,
    ) -> impl FnMut(&dyn Encoder) -> Result<f64, Error> + Send + 'a {
        let sample = checked_rows(held_out.labels);
        let labels = held_out.labels.select(&sample);
        move |encoder| {
            let memory = self.memory_of(encoder, training, self.budget()?.min(remembered))?;
            let encoded = encode_all(
                encoder,
                &Selection {
                    inputs: held_out.inputs,
                    rows: &sample,
                },
            )?;
            let predicted = predict(&memory, &encoded)?.log_probabilities;
            let losses = POWERS.map(|power| log_loss(predicted.view(), power, &labels));
            Ok(losses.into_iter().fold(f64::INFINITY, f64::min))
        }
    }

    /// A trained encoder that no held-out rows have seen, for [`Config::remember`].
    pub fn uncalibrated<E>(&self, encoder: E, classes: usize) -> Validated<E> {
        Validated {
            encoder,
            widening: 0.0,
            kappa: self.kappa,
            held_out: Predictions::concatenate(classes, Vec::new()),
        }
    }

    /// Chooses the kernel of a trained encoder on the held-out rows, and predicts them.
    pub(crate) fn calibrate<E: Encoder>(
        &self,
        encoder: E,
        training: Rows,
        held_out: Rows,
    ) -> Result<Validated<E>, Error> {
        let sample = checked_rows(held_out.labels);
        let sample_inputs = Selection {
            inputs: held_out.inputs,
            rows: &sample,
        };
        let sample_labels = held_out.labels.select(&sample);
        let memory = self.memory_of(&encoder, training, self.budget()?)?;
        let encoded = encode_all(&encoder, &sample_inputs)?;
        let kernel = self.best_kernel(&memory, &encoded, &sample_labels)?;
        let encoded = encode_all(&encoder, held_out.inputs)?;
        let held_out = predict(&kernel.apply(&memory)?, &encoded)?;
        Ok(Validated {
            encoder,
            widening: kernel.widening,
            kappa: kernel.kappa,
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
        let kernel = Kernel {
            widening: validated.widening,
            kappa: validated.kappa,
        };
        let memory = kernel.apply(&memory)?;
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
        let memory = remember_rows(encoder, rows.inputs, &[&labels], budget, rng)?;
        Ok(memory.with_kappa(self.kappa)?)
    }

    /// The kernel that predicts some encoded rows best.
    fn best_kernel(
        &self,
        memory: &Memory,
        encoded: &Array2<f32>,
        labels: &Labels,
    ) -> Result<Kernel, Error> {
        let loss = |memory: &Memory| {
            let predicted = predict(memory, encoded)?.log_probabilities;
            Ok(log_loss(predicted.view(), 1.0, labels))
        };
        let search = Search {
            memory,
            log_loss: &loss,
            held_out_rows: labels.rows(),
        };
        if self.choose_kappa {
            search.best_width_and_tails()
        } else {
            search.best_width()
        }
    }
}

/// The held-out rows that a check looks at.
fn checked_rows(labels: &Labels) -> Vec<usize> {
    (0..labels.rows())
        .step_by(labels.rows().div_ceil(CHECKED_ROWS).max(1))
        .collect()
}

/// The predictions at the latent means.
fn predict(memory: &Memory, encoded: &Array2<f32>) -> Result<Predictions, Error> {
    let means = Gaussians::from_halves(encoded.view())?.means();
    predictions(memory.posterior(&Query::at(means))?)
}

/// The log loss of the probabilities, once they are raised to `power` and normalised.
fn log_loss(log_probabilities: ArrayView2<f64>, power: f64, labels: &Labels) -> f64 {
    let mut total = 0.0;
    let least = f64::from(if power == 1.0 { LEAST_PROBABILITY as f32 } else { ip_nn::tune("LEASTP", 1e-5) });
    for (place, row) in log_probabilities.outer_iter().enumerate() {
        let class = labels.indices()[place];
        let log_sum = log_sum_exp(row.iter().map(|log| power * log));
        let probability = (power * row[class as usize] - log_sum).exp();
        total += f64::from(labels.weight(place)) * ((probability + least).ln() - least.ln_1p());
    }
    -total / labels.total_weight()
}

use std::ops::ControlFlow;

use ip_prob::Inputs;
use ndarray::{Array2, ArrayView2};
use rand::Rng as _;
use rand::seq::SliceRandom;

use crate::encoder::gather;
use crate::jitter::Jittered;
use crate::stopping::{Judge, Stopping};
use crate::workers::with_awake_workers;
use crate::{Encoder, Error, Schedule, Stream};

/// A loss and its gradient.
#[derive(Debug, Clone, PartialEq)]
pub struct Loss {
    /// The mean over the batch.
    pub value: f32,
    /// With respect to the matrix that it was computed from.
    pub gradient: Array2<f32>,
}

/// A model's part in training: what follows the encoder, and the loss.
pub trait Head: Send {
    /// The loss of a batch, given the encoder's output for the training rows `rows`.
    ///
    /// # Errors
    /// If the output does not fit the head.
    fn loss(&mut self, encoded: ArrayView2<f32>, rows: &[usize]) -> Result<Loss, Error>;

    /// Lets a head with weights of its own take its step, after each loss.
    fn update(&mut self, _learning_rate: f32) {}
}

/// Where training stands after a step. Steps and epochs count from 1.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Progress {
    /// The step just taken.
    pub step: usize,
    /// The steps in the whole run.
    pub steps: usize,
    /// The current epoch.
    pub epoch: usize,
    /// The epochs in the whole run.
    pub epochs: usize,
    /// The mean loss of this epoch so far.
    pub loss: f32,
    /// Why the run's checkpoint cannot be written, if it has one that cannot. Training goes on.
    pub checkpoint_failure: Option<std::io::ErrorKind>,
}

/// Hears of every step, and may cancel the run.
pub type Observer<'a> = dyn FnMut(&Progress) -> ControlFlow<()> + Send + 'a;

/// The [`Observer`] that does nothing.
pub fn quietly(_: &Progress) -> ControlFlow<()> {
    ControlFlow::Continue(())
}

/// Trains `encoder` and `head` with Adam, on every row once an epoch in a seeded order.
///
/// # Errors
/// If a setting or an input is impossible, the observer cancels, or the run diverges: a number
/// stops being finite, or an epoch's loss is far above the untrained network's and never recovers.
pub fn train(
    encoder: &mut dyn Encoder,
    head: &mut dyn Head,
    inputs: &dyn Inputs,
    schedule: &Schedule,
    observer: &mut Observer,
) -> Result<(), Error> {
    with_awake_workers(|| run(encoder, head, inputs, schedule, None, observer))
}

/// [`train`] with early stopping. The encoder is judged about 30 times, the run ends after 10
/// checks without a new best, and the encoder is left as it was at the best.
///
/// # Errors
/// As [`train`], or from `judge`.
pub fn train_until_best(
    encoder: &mut dyn Encoder,
    head: &mut dyn Head,
    inputs: &dyn Inputs,
    schedule: &Schedule,
    judge: &mut Judge,
    observer: &mut Observer,
) -> Result<(), Error> {
    with_awake_workers(|| {
        run(
            encoder,
            head,
            inputs,
            schedule,
            Some(Stopping::new(judge)),
            observer,
        )
    })
}

fn run(
    encoder: &mut dyn Encoder,
    head: &mut dyn Head,
    inputs: &dyn Inputs,
    schedule: &Schedule,
    mut stopping: Option<Stopping>,
    observer: &mut Observer,
) -> Result<(), Error> {
    schedule.check()?;
    ip_prob::Error::check_count("input columns", encoder.input_width(), inputs.width())?;
    if inputs.row_count() == 0 {
        return Err(Error::NoRows);
    }
    let diverged = |step, symptom| Error::Diverged {
        step,
        symptom,
        learning_rate: schedule.learning_rate,
    };
    // Before the first update, the learning rate cannot be at fault.
    let failed = |step, symptom| {
        if step == 1 {
            Error::InputScale { symptom }
        } else {
            diverged(step, symptom)
        }
    };
    let blame = |step, error| match error {
        Error::Posterior(ip_core::Error::Mean { value, .. }) => {
            failed(step, format!("a latent mean became {value}"))
        }
        Error::Posterior(ip_core::Error::Score { value, .. }) => {
            failed(step, format!("a latent score became {value}"))
        }
        Error::Posterior(ip_core::Error::LogVariance { value, .. }) => {
            failed(step, format!("a log-variance became {value}"))
        }
        other => other,
    };
    let mut order = Vec::from_iter(0..inputs.row_count());
    let mut rng = schedule.rng(Stream::Order);
    let epochs = schedule.epochs_for(order.len());
    let steps = epochs * order.len().div_ceil(schedule.batch);
    let mut learner = encoder.learner();
    learner.set_weight_decay(schedule.weight_decay);
    let mut progress = Progress {
        step: 0,
        steps,
        epoch: 0,
        epochs,
        loss: 0.0,
        checkpoint_failure: None,
    };
    let mut first_loss = None;
    let mut worst_epoch = f32::MIN;
    let mut jitter = schedule.rng(Stream::Jitter);
    'run: for epoch in 1..=epochs {
        order.shuffle(&mut rng);
        let mut total_loss = 0.0;
        for (rows, batches) in order.chunks(schedule.batch).zip(1u32..) {
            let step = progress.step + 1;
            let jittered = Jittered {
                inputs,
                deviation: schedule.input_noise,
                dropout: schedule.input_dropout,
                seed: jitter.random(),
            };
            let encoded = learner.forward(&jittered, rows)?;
            let Loss { value, gradient } = head
                .loss(encoded.view(), rows)
                .map_err(|error| blame(step, error))?;
            if !value.is_finite() {
                return Err(failed(step, format!("the loss became {value}")));
            }
            let learning_rate = schedule.rate_at(progress.step, steps);
            learner.update(gradient, learning_rate)?;
            head.update(learning_rate);
            first_loss.get_or_insert(value);
            total_loss += f64::from(value);
            progress = Progress {
                step,
                epoch,
                loss: (total_loss / f64::from(batches)) as f32,
                ..progress
            };
            progress.checkpoint_failure = learner.checkpoint_failure();
            if observer(&progress).is_break() {
                return Err(Error::Cancelled { step });
            }
            if let Some(stopping) = &mut stopping
                && stopping
                    .is_over(&mut *learner, &progress)
                    .map_err(|error| blame(step, error))?
            {
                worst_epoch = worst_epoch.max(progress.loss);
                break 'run;
            }
        }
        worst_epoch = worst_epoch.max(progress.loss);
    }
    // The margin allows for a memory, whose first loss is low because it starts nearly empty.
    let first = first_loss.unwrap_or_default();
    let last = progress.loss;
    if worst_epoch > 2.0 * first.abs() + 10.0 && last > 0.9 * first {
        return Err(diverged(
            steps,
            format!("the loss rose from {first:.3} to {worst_epoch:.3} and ended at {last:.3}"),
        ));
    }
    learner.restore()?;
    // No later loss would show what the last update did.
    let probe = learner
        .encoder()
        .encode(gather(inputs, &order[..order.len().min(schedule.batch)])?.view())?;
    if let Some(value) = probe.iter().find(|value| !value.is_finite()) {
        return Err(diverged(steps, format!("an output became {value}")));
    }
    learner.finish()
}

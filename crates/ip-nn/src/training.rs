use ip_prob::Inputs;

use rand::RngExt;
use rand::seq::SliceRandom;

use crate::encoder::{Encoder, gather};
use crate::error::Error;
use crate::head::{Head, Loss};
use crate::jitter::Jittered;
use crate::progress::{Observer, Progress};
use crate::schedule::{Schedule, Stream};
use crate::stopping::{Judge, Stopping};
use crate::workers::with_awake_workers;

// A run has diverged if an epoch's loss rose far above the first batch's, and never recovered.
/// Far above is this many times the first loss, plus [`RISE_MARGIN`].
const RISE_FACTOR: f32 = 2.0;
/// Allows for a memory, whose first loss is low because it starts nearly empty.
const RISE_MARGIN: f32 = 10.0;
/// A run has recovered if it ends at or under this share of the first loss.
const RECOVERED: f32 = 0.9;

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
    let stopping = Stopping::new(judge);
    with_awake_workers(|| run(encoder, head, inputs, schedule, Some(stopping), observer))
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
    let diverged = |step, symptom| diverged(schedule, step, symptom);
    let blame = |step, error| blame(schedule, step, error);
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
        head.arrange(&mut order);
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
                return Err(failed(schedule, step, format!("the loss became {value}")));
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

    let first = first_loss.unwrap_or_default();
    let last = progress.loss;
    if worst_epoch > RISE_FACTOR * first.abs() + RISE_MARGIN && last > RECOVERED * first {
        return Err(diverged(
            steps,
            format!("the loss rose from {first:.3} to {worst_epoch:.3} and ended at {last:.3}"),
        ));
    }
    learner.restore()?;
    // No later loss would show what the last update did.
    let batch = gather(inputs, &order[..order.len().min(schedule.batch)])?;
    let probe = learner.encoder().encode(batch.view())?;
    if let Some(value) = probe.iter().find(|value| !value.is_finite()) {
        return Err(diverged(steps, format!("an output became {value}")));
    }
    learner.finish()
}

fn diverged(schedule: &Schedule, step: usize, symptom: String) -> Error {
    Error::Diverged {
        step,
        symptom,
        learning_rate: schedule.learning_rate,
    }
}

/// The error for a number that is out of range. Before the first update, the learning rate cannot
/// be at fault.
fn failed(schedule: &Schedule, step: usize, symptom: String) -> Error {
    if step == 1 {
        Error::InputScale { symptom }
    } else {
        diverged(schedule, step, symptom)
    }
}

/// Turns a posterior's refusal of the encoder's output into advice on training.
fn blame(schedule: &Schedule, step: usize, error: Error) -> Error {
    let symptom = match error {
        Error::Posterior(ip_core::Error::Mean { value, .. }) => {
            format!("a latent mean became {value}")
        }
        Error::Posterior(ip_core::Error::Score { value, .. }) => {
            format!("a latent score became {value}")
        }
        Error::Posterior(ip_core::Error::LogVariance { value, .. }) => {
            format!("a log-variance became {value}")
        }
        other => return other,
    };
    failed(schedule, step, symptom)
}

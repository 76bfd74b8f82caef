use std::ops::ControlFlow;

use candle_core::{Tensor, Var};
use ip_prob::Inputs;
use rand::seq::SliceRandom;

use crate::encoder::gather;
use crate::workers::with_awake_workers;
use crate::{Adam, Encoder, Error, Schedule, Stream};

/// A model's part in training: what follows the encoder, and the loss.
pub trait Head: Send {
    /// The scalar loss of a batch, given the encoder's output for the training rows `rows`.
    ///
    /// # Errors
    /// If the output does not fit the head.
    fn loss(&mut self, encoded: &Tensor, rows: &[usize]) -> Result<Tensor, Error>;

    /// Variables of its own, to be trained with the encoder's.
    fn variables(&self) -> Vec<Var> {
        Vec::new()
    }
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
/// stops being finite, or the last epoch's loss is far above the untrained network's.
pub fn train(
    encoder: &dyn Encoder,
    head: &mut dyn Head,
    inputs: &dyn Inputs,
    schedule: &Schedule,
    observer: &mut Observer,
) -> Result<(), Error> {
    schedule.check()?;
    ip_prob::Error::check_count("input columns", encoder.input_width(), inputs.width())?;
    if inputs.row_count() == 0 {
        return Err(Error::NoRows);
    }
    with_awake_workers(|| run(encoder, head, inputs, schedule, observer))
}

fn run(
    encoder: &dyn Encoder,
    head: &mut dyn Head,
    inputs: &dyn Inputs,
    schedule: &Schedule,
    observer: &mut Observer,
) -> Result<(), Error> {
    let diverged = |step, symptom| Error::Diverged { step, symptom, learning_rate: schedule.learning_rate };
    // Before the first update, the learning rate cannot be at fault.
    let failed =
        |step, symptom| if step == 1 { Error::InputScale { symptom } } else { diverged(step, symptom) };
    let (mut order, mut rng) = (Vec::from_iter(0..inputs.row_count()), schedule.rng(Stream::Order));
    let epochs = schedule.epochs_for(order.len());
    let steps = epochs * order.len().div_ceil(schedule.batch);
    let variables = [encoder.variables(), head.variables()].concat();
    let mut adam = Adam::new(variables.clone());
    let (mut progress, mut first_loss) = (Progress { step: 0, steps, epoch: 0, epochs, loss: 0.0 }, None);
    for epoch in 1..=epochs {
        order.shuffle(&mut rng);
        let mut total_loss = 0.0;
        for (rows, batches) in order.chunks(schedule.batch).zip(1u32..) {
            let step = progress.step + 1;
            let encoded = encoder.forward(&gather(inputs, rows, rows.len())?)?;
            let loss = head.loss(&encoded, rows).map_err(|error| match error {
                Error::Posterior(ip_core::Error::Mean { value, .. }) => {
                    failed(step, format!("a latent mean became {value}"))
                }
                Error::Posterior(ip_core::Error::LogVariance { value, .. }) => {
                    failed(step, format!("a log-variance became {value}"))
                }
                other => other,
            })?;
            let value = loss.to_scalar::<f32>()?;
            if !value.is_finite() {
                return Err(failed(step, format!("the loss became {value}")));
            }
            adam.step(&loss.backward()?, schedule.rate_at(progress.step, steps))?;
            first_loss.get_or_insert(value);
            total_loss += f64::from(value);
            progress = Progress { step, epoch, loss: (total_loss / f64::from(batches)) as f32, ..progress };
            if observer(&progress).is_break() {
                return Err(Error::Cancelled { step });
            }
        }
    }
    // The margin allows for a memory, whose first loss is low because it starts nearly empty.
    let (first, last) = (first_loss.unwrap_or_default(), progress.loss);
    if last > 2.0 * first.abs() + 10.0 {
        return Err(diverged(steps, format!("the loss rose from {first:.3} to {last:.3}")));
    }
    for variable in variables {
        if !variable.flatten_all()?.to_vec1::<f32>()?.iter().all(|value| value.is_finite()) {
            return Err(diverged(steps, "a weight stopped being finite".into()));
        }
    }
    Ok(())
}

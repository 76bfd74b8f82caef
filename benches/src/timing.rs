//! Timing a unit of work, or the steps of a fit.

use std::hint::black_box;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use ip_nn::{Observer, Progress};

/// The rows that each step of the paper's recipe adds to the memory.
const BATCH: usize = 64;

/// Steps between the memory's filling and the first timed step.
const SETTLING_STEPS: usize = 20;

/// Does a task's unit of work so many times, and returns how long that took.
pub type Timer<'a> = Box<dyn Fn(usize) -> Result<Duration> + 'a>;

pub fn time<T>(repeats: usize, work: impl Fn() -> Result<T>) -> Result<Duration> {
    let start = Instant::now();
    for _ in 0..repeats {
        black_box(work()?);
    }
    Ok(start.elapsed())
}

/// Times steps of a real fit, from shortly after its memory is full, and then cancels it.
pub fn time_steps<T>(
    memory: usize,
    steps: usize,
    fit: impl FnOnce(&mut Observer) -> Result<T, ip_nn::Error>,
) -> Result<Duration> {
    let warm_up = memory / BATCH + SETTLING_STEPS;
    let mut start = Instant::now();
    let mut elapsed = None;
    let outcome = fit(&mut |progress: &Progress| {
        if progress.step == warm_up {
            start = Instant::now();
        } else if progress.step == warm_up + steps {
            elapsed = Some(start.elapsed());
            return ControlFlow::Break(());
        }
        ControlFlow::Continue(())
    });
    elapsed.with_context(|| format!("training ended early: {:?}", outcome.err()))
}

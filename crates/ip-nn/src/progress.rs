//! Reports from the training loop.

use std::ops::ControlFlow;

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

//! Early stopping.

use crate::encoder::{Encoder, Learner};
use crate::error::Error;
use crate::progress::Progress;

/// How often a run is judged, and how soon it ends.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Patience {
    /// About how many times a whole run is judged.
    pub checks: usize,
    /// Checks in a row that may fail to improve before it ends.
    pub failures: usize,
}

impl Default for Patience {
    fn default() -> Self {
        Self {
            checks: 30,
            failures: 10,
        }
    }
}

/// Gives an encoder's loss on rows that it is not trained on.
pub type Judge<'a> = dyn FnMut(&dyn Encoder) -> Result<f64, Error> + Send + 'a;

pub(crate) struct Stopping<'a, 'j> {
    judge: &'a mut Judge<'j>,
    patience: Patience,
    least_loss: f64,
    failures: usize,
}

impl<'a, 'j> Stopping<'a, 'j> {
    pub fn new(judge: &'a mut Judge<'j>, patience: Patience) -> Self {
        Self {
            judge,
            patience,
            least_loss: f64::INFINITY,
            failures: 0,
        }
    }

    /// Judges the encoder if that is due, and saves it if it is the best yet. Returns whether to stop.
    pub fn is_over(
        &mut self,
        learner: &mut dyn Learner,
        progress: &Progress,
    ) -> Result<bool, Error> {
        // Counted from the end, so that the last step is always judged.
        let steps_left = progress.steps - progress.step;
        if !steps_left.is_multiple_of(progress.steps.div_ceil(self.patience.checks.max(1))) {
            return Ok(false);
        }
        let loss = (self.judge)(learner.encoder())?;
        self.failures += 1;
        if loss <= self.least_loss {
            self.least_loss = loss;
            self.failures = 0;
            learner.save()?;
        }
        Ok(self.failures == self.patience.failures)
    }
}

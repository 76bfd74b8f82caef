//! Early stopping.

use crate::encoder::{Encoder, Learner};
use crate::error::Error;
use crate::progress::Progress;

/// About how many times a run is judged.
const CHECKS: usize = 30;

/// Checks in a row that may fail to improve before a run ends.
const PATIENCE: usize = 10;

/// Gives an encoder's loss on rows that it is not trained on.
pub type Judge<'a> = dyn FnMut(&dyn Encoder) -> Result<f64, Error> + Send + 'a;

pub(crate) struct Stopping<'a, 'j> {
    judge: &'a mut Judge<'j>,
    least_loss: f64,
    failures: usize,
}

impl<'a, 'j> Stopping<'a, 'j> {
    pub fn new(judge: &'a mut Judge<'j>) -> Self {
        Self {
            judge,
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
        if !steps_left.is_multiple_of(
            progress
                .steps
                .div_ceil(crate::tune("CHECKS", CHECKS as f32) as usize),
        ) {
            return Ok(false);
        }
        let loss = (self.judge)(learner.encoder())?;
        self.failures += 1;
        if loss <= self.least_loss * (1.0 + f64::from(crate::tune("TOL", 0.0))) {
            self.least_loss = self.least_loss.min(loss);
            self.failures = 0;
            learner.save()?;
        }
        Ok(self.failures == crate::tune("PATIENCE", PATIENCE as f32) as usize)
    }
}

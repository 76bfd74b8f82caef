//! What a model adds to an encoder in training.

use ndarray::{Array2, ArrayView2};

use crate::error::Error;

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

    /// Lets a head change the order of an epoch's rows, which have just been shuffled.
    fn arrange(&self, _rows: &mut [usize]) {}

    /// Lets a head with weights of its own take its step, after each loss.
    fn update(&mut self, _learning_rate: f32) {}
}

//! The built-in dense network, with a backward pass of its own.
//!
//! candle's autograd copies every gradient and wakes a second pool of spinning threads, which
//! together take longer than a whole step here. This pass skips inputs that are 0, and applies Adam
//! to each block of weights as its gradient is made.

mod encoder;
mod learner;
mod network;

pub use learner::MlpLearner;
pub use network::{Layer, Mlp};

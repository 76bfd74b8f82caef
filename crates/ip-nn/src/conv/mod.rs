//! Convolutional networks, with backward passes of their own.
//!
//! A batch of feature maps is one matrix, with a row for each position of each image and a column
//! for each channel. A convolution is then a sum of matrix products, one for each tap of its
//! window, on rows that are read where they lie. Taps that fall on the padding are never computed.

mod architecture;
mod checkpoint;
mod convolve;
mod correlate;
mod learner;
mod maps;
mod network;
mod norm;
mod patches;
mod pool;
#[cfg(test)]
mod tests;
mod trunk;
mod unit;
mod window;

pub use architecture::{Architecture, Layout};
pub(crate) use architecture::{Plan, Step};
pub(crate) use checkpoint::Resumable;
pub use checkpoint::{Checkpoint, create_private_folder};
pub use network::Network;
pub(crate) use norm::{EPSILON, MOMENTUM};
pub(crate) use patches::IMAGENET;
pub use trunk::Trunk;
pub(crate) use window::Window;

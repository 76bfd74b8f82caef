//! Convolutional networks, with backward passes of their own.
//!
//! A batch of feature maps is one matrix, with a row for each position of each image and a column
//! for each channel. A convolution is then a sum of matrix products, one for each tap of its
//! window, on rows that are read where they lie. Taps that fall on the padding are never computed.
//!
//! Nothing is unfolded. Normalisation, residual and ReLU are applied while a band of rows is in the
//! cache, and so is Adam to a block of weights.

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

pub use network::Network;
pub use trunk::Trunk;

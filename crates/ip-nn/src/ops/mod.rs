//! Differentiable candle ops, each one fused pass forward and one backward. They take
//! single-precision CPU tensors with one row a sample.

mod dense;
mod losses;
mod matmul;
mod posterior;
mod precomputed;

pub use dense::{Activation, dense};
pub use losses::{cross_entropy, log_softmax, regulariser};
pub use posterior::{PosteriorOptions, posterior};

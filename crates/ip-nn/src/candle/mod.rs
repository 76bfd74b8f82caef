//! The bridge to candle: any candle module as an encoder, and indet's kernels as candle ops.

mod adam;
mod encoder;
pub mod ops;
mod tensor;

pub use adam::Adam;
pub use encoder::CandleEncoder;

//! The networks and the posteriors, stated plainly on candle's tensors, and the bridge to a user's
//! own candle code.
//!
//! | Module | What it holds |
//! |---|---|
//! | `layers` | The dense layers, the small CNN and ResNet-50 |
//! | `posterior`, `joint` | The continuous and the discrete posterior |
//! | `placement`, `learner` | A built-in network's weights on a device, and their training |
//! | `encoder`, `adam` | Any candle module as an encoder, and its optimiser |
//! | `pass`, `ops` | The posterior as a layer, and the fused kernels as differentiable ops |
//!
//! A GPU runs this code. So does the processor as [`Device::Candle`](crate::Device::Candle), which
//! is how `tests/device.rs` holds it to the fused kernels: change a network or a posterior in both.
//! Weights and Adam's moments stay on the device. The losses, which are small, and the master copy
//! of a memory stay on the host.

mod adam;
mod encoder;
mod joint;
pub(crate) mod layers;
pub(crate) mod learner;
pub mod ops;
mod pass;
pub(crate) mod placement;
mod posterior;
pub(crate) mod tensor;

pub use adam::Adam;
pub use encoder::CandleEncoder;
pub use joint::{PlacedJointWindow, PlacedTable};
pub use pass::{PosteriorOptions, PosteriorPass};
pub use posterior::PlacedMemory;

#![doc = include_str!("../README.md")]
//!
//! The encoders are [`Mlp`], [`Trunk`] and [`CandleEncoder`]; [`ops`] has differentiable candle ops.
//! [`train`] is the loop, [`softmax`] the baseline, and [`Device`] says where they run.
//!
//! A model is a [`Head`] over an [`Encoder`]. The same seed gives the same weights at any thread
//! count; the number of threads is that of the current rayon pool.

mod adam;
mod candle;
mod conv;
mod device;
mod encoder;
mod error;
mod jitter;
mod keep;
pub mod losses;
mod mlp;
mod posterior;
mod product;
mod schedule;
mod side_by_side;
pub mod softmax;
mod stopping;
mod supervision;
mod training;
mod workers;

pub use candle::{Adam, CandleEncoder, ops};
pub use conv::{Architecture, Checkpoint, Layout, Network, Trunk, create_private_folder};
pub use device::{Device, PlacedJointWindow, PlacedMemory, PlacedTable};
pub use encoder::{
    Chunk, Encoder, Learner, encode_all, gather, map_encoded, map_encoded_rows, predict_encoded,
    stack_rows,
};
pub use error::Error;
pub use keep::{Keep, remember_rows};
pub use mlp::{Layer, Mlp, MlpLearner};
pub use posterior::{Identities, MAX_DRAWS, MAX_LATENT, PosteriorOptions, PosteriorPass, Window};
pub use schedule::{Decay, Rng, Schedule, Stream};
pub use side_by_side::side_by_side;
pub use stopping::Judge;
pub use supervision::{Degree, Supervision, check_dimensions, columns_of};
pub use training::{Head, Loss, Observer, Progress, quietly, train, train_until_best};

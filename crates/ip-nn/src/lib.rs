#![doc = include_str!("../README.md")]
//!
//! The encoders are [`Mlp`], [`Trunk`] and [`CandleEncoder`]; [`ops`] has differentiable candle ops.
//! [`train`] is the loop, [`softmax`] the baseline, and [`Device`] says where they run.
//!
//! A model is a [`Head`] over an [`Encoder`]. The same seed gives the same weights at any thread
//! count; the number of threads is that of the current rayon pool.

mod activation;
mod adam;
mod architecture;
mod candle;
mod checkpoint;
mod conv;
mod device;
mod encoder;
mod error;
mod head;
mod jitter;
mod keep;
mod limits;
pub mod losses;
mod mlp;
mod product;
mod progress;
mod schedule;
mod side_by_side;
pub mod softmax;
mod stopping;
mod supervision;
mod table;
mod training;
mod window;
mod workers;

pub use architecture::{Architecture, Layout};
pub use candle::{
    Adam, CandleEncoder, PlacedJointWindow, PlacedMemory, PlacedTable, PosteriorOptions,
    PosteriorPass, ops,
};
pub use checkpoint::{Checkpoint, create_private_folder};
pub use conv::{Network, Trunk};
pub use device::Device;
pub use encoder::{
    Chunk, Encoder, Learner, encode_all, gather, map_encoded, map_encoded_rows, predict_encoded,
    stack_rows,
};
pub use error::Error;
pub use head::{Head, Loss};
pub use keep::{Keep, remember_rows};
pub use limits::{MAX_DRAWS, MAX_LATENT};
pub use mlp::{Layer, Mlp, MlpLearner};
pub use progress::{Observer, Progress, quietly};
pub use schedule::{Decay, Rng, Schedule, Stream};
pub use side_by_side::side_by_side;
pub use stopping::{Judge, Patience};
pub use supervision::{Degree, Supervision, check_dimensions, columns_of};
pub use table::{Codes, ColumnCoder, Lookups, TableCoder, TableDraft, TableNetwork, TableSettings};
pub use training::{train, train_until_best};
pub use window::{Identities, Window};

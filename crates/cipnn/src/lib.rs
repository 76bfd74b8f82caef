#![doc = include_str!("../README.md")]
//!
//! [`Config::paper`] is the paper's recipe, and [`Config::default`] a more accurate one.
//! [`Config::fit_encoder`] puts the head on any candle encoder; see the `two_encoders` example.
//! [`Config::fit_encoder_validated`] and then [`Config::remember`] add early stopping to that.

mod config;
mod fit;
mod growth;
mod head;
mod kernel_choice;
mod model;
mod runs;
mod sizing;
mod tables;
mod validated;

pub use config::Config;
pub use growth::Growth;
pub use head::Head;
pub use ip_nn::{
    CandleEncoder, Degree, Encoder, Error, Keep, MAX_DRAWS, MAX_LATENT, Progress, Schedule,
    Supervision, quietly,
};
pub use model::{DegreeMemory, Model};
pub use validated::{Rows, Validated};

#![doc = include_str!("../README.md")]
//!
//! An image is a row of values from 0 to 1, of any size and number of channels. The paper's
//! Figure 2 has two set-ups, which swap what a memory's rows vote for:
//!
//! - To look inside a classifier, give its memory to [`Decoder::new`].
//! - To score an auto-encoder, give its memory labels with [`labelled`], and make a `cipnn::Model`.
//!
//! [`Config::fit_vae`] trains the baseline, whose decoder is a network.

mod config;
mod decoder;
mod fit;
mod head;
mod pixels;
mod vae;

pub use config::Config;
pub use decoder::{Decoder, labelled, plane};
pub use fit::{Examples, Model};
pub use head::Head;
pub use ip_nn::{Encoder, Error, Keep, Schedule, quietly};
pub use vae::Vae;

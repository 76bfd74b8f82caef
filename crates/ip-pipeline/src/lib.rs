#![doc = include_str!("../README.md")]

mod auto;
mod auto_encoder;
mod error;
mod explain;
mod file;
mod fit;
mod holdout;
mod map;
mod model;
mod pipeline;
mod reconstruct;
mod schema;
mod vision;

pub use auto::{Auto, AutoConfig, NoveltyScale, Weighing};
pub use error::Error;
pub use explain::{Evidence, Explanation, TrainingRow};
pub use file::FORMAT_VERSION;
pub use fit::{Estimate, HoldOut};
pub use map::Map;
pub use model::{Model, Settings};
pub use pipeline::{Description, Pipeline};
pub use schema::{Column, Compression, Mismatch, MismatchCounter, Schema};
pub use vision::{Album, Embedding, EncoderKind, TrainingImages, Vision};

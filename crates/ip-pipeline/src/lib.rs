#![doc = include_str!("../README.md")]

mod auto;
mod auto_encoder;
mod error;
mod explain;
mod file;
mod findings;
mod fit;
mod fusion;
mod map;
mod model;
mod novelty;
mod pipeline;
mod principal_plane;
mod prior_blend;
mod reconstruct;
mod schema;
mod splitting;
mod vision;

pub use auto::{Auto, AutoConfig, NoveltyScale, Weighing};
pub use error::Error;
pub use explain::{Evidence, Explanation, TrainingRow};
pub use file::FORMAT_VERSION;
pub use findings::{
    Estimate, Findings, Intervals, JudgedOn, Relation, RelationKind, Telltale, Verdict,
};
pub use fit::HoldOut;
pub use fusion::{Fusion, FusionError, FusionRule, Misalignment};
pub use map::Map;
pub use model::{Model, Settings};
pub use pipeline::{Description, Pipeline};
pub use prior_blend::PriorBlend;
pub use schema::{Column, Compression, Mismatch, MismatchCounter, Schema, UsualRange};
pub use splitting::Splitting;
pub use vision::{Album, Embedding, EncoderKind, TrainingImages, Vision};

#![doc = include_str!("../README.md")]

mod album;
mod amounts;
mod background;
mod batch;
mod cell;
mod decisions;
mod description;
pub mod drift;
mod error;
mod features;
mod file;
mod findings;
mod fit;
mod fusion;
mod gaps;
mod identifiers;
mod label_audit;
mod map;
mod member;
mod members;
mod mismatch;
mod model;
mod novel_columns;
mod novelty;
mod options;
mod partitioned;
mod pipeline;
mod pixel_scale;
mod pool;
mod predictor;
mod principal_plane;
mod prior_blend;
mod profile;
mod reading;
mod reasons;
mod recipe;
mod reconstruct;
mod registry;
mod schema;
mod segments;
mod settings;
mod sizes;
mod splitting;
mod tally;
mod task;
mod tensors;
mod traces;
mod training_data;
mod training_images;
mod training_set;
mod value_groups;

pub use album::Album;
pub use amounts::{
    AmountAudit, AmountDescription, AmountEstimate, AmountVerdict, AuditedAmount, Forecast,
    LearnerShare, RegressionConfig, USUAL_COVERAGE,
};
pub use batch::Batch;
pub use cell::Cell;
pub use decisions::{
    Assessment, Decider, DecisionColumn, DecisionError, DecisionRule, Decisions, SetAssessment,
    SetSource,
};
pub use description::{Description, FORMAT_VERSION};
pub use error::Error;
pub use features::{
    Backbone, Embedding, EncoderRequest, ImageEncoder, ImageRecipe, ResNet50, SmallCnn,
};
pub use findings::{
    Estimate, Findings, Intervals, JudgedOn, Relation, RelationKind, Telltale, TimeFinding,
    TimeHandling, Verdict,
};
pub use fusion::{Fusion, FusionError, FusionRule, Misalignment};
pub use identifiers::training_identifiers;
pub use label_audit::{AuditedRow, LabelAudit};
pub use map::Map;
pub use member::{ConfigData, Finish, Member, MemberConfig, Purpose, Shape, Trained, Vote};
pub use members::AutoEncoder;
pub use mismatch::{Mismatch, MismatchCounter};
pub use model::Model;
pub use novel_columns::{NovelCause, NovelColumn};
pub use novelty::NoveltyScale;
pub use options::Options;
pub use partitioned::{FieldStatistics, PartitionError, sampling_rates};
pub use pipeline::Pipeline;
pub use pool::Pool;
pub use predictor::{Predicted, Predictor};
pub use prior_blend::PriorBlend;
pub use reading::read_training_data;
pub use reasons::{
    Contributions, Driver, Drivers, Effect, Evidence, Explainer, Explanation, Neighbourhood,
    REGIONS_A_SIDE, TrainingRow, WordContribution,
};
pub use recipe::{ModelChoice, Recipe};
pub use registry::{Registry, RestoreEncoder};
pub use schema::{Column, Compression, Schema, UsualRange};
pub use segments::{AmountSegment, Segment, weakest_amount_segments, weakest_segments};
pub use settings::Settings;
pub use splitting::Splitting;
pub use task::Task;
pub use tensors::{Element, RestoreError, Tensors};
pub use training_data::TrainingData;
pub use training_images::TrainingImages;
pub use training_set::{Examples, TrainingSet};

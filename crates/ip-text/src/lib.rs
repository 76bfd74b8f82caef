#![doc = include_str!("../README.md")]
//!
//! The same seed gives the same bits at any thread count, and a row's scores do not depend on its
//! batch.
//!
//! | Step | Module |
//! |---|---|
//! | A text becomes tokens, and those become terms | `tokens`, `term`, `terms` |
//! | The terms that a fit keeps, and how freely each may move | `vocabulary`, `design`, `relevance` |
//! | The weights | `targets`, `solver` |
//! | The penalty and the calibration | `fit`, `calibration` |
//! | Scores, novelty and likeness | `model`, `sketch` |
//! | Each word's part in a score | `words` |

mod calibration;
mod design;
mod error;
mod fit;
mod model;
mod relevance;
mod sketch;
mod solver;
mod targets;
mod term;
mod terms;
mod tokens;
mod vocabulary;
mod words;

pub use error::Error;
pub use fit::{Config, CrossValidation, Report, Step, Tuning};
pub use model::Model;
pub use sketch::{SKETCH_WIDTH, Sketch, sketch_distance};
pub use targets::Targets;
pub use terms::{Terms, Wording};
pub use words::{Change, Word, rescale, without_word};

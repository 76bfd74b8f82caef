#![doc = include_str!("../README.md")]
//!
//! The maths is in [`ip_core::joint`].
//!
//! [`Config::paper`] is the recipe of the CIPNN paper's Table 3, and [`Config::default`] a more
//! accurate one, which counts the table again with the final encoder.

mod config;
mod fit;
mod head;
mod model;

pub use config::Config;
pub use head::Head;
pub use ip_nn::{Degree, Encoder, Error, Schedule, Supervision, quietly};
pub use model::{DegreeTable, Model};

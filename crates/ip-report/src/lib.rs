#![doc = include_str!("../README.md")]

mod amount_concerns;
mod amount_facts;
mod concerns;
mod error;
mod facts;
pub mod pictures;
mod report;
mod sections;
pub mod wording;

pub use error::Error;
pub use report::Report;

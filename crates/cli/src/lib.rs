//! What the `indet` command shares with the project's task runner. Programs should depend on
//! `ip-pipeline` or on a model's crate.

pub mod failure;
pub mod interrupt;
pub mod output;
pub mod progress;
pub mod wording;

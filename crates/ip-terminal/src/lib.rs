#![doc = include_str!("../README.md")]

pub mod failure;
pub mod interrupt;
pub mod output;
pub mod progress;
mod usage;
pub mod wording;

//! Parquet and Arrow IPC: one file, or a folder of parts.

#![cfg_attr(
    not(feature = "arrow"),
    expect(dead_code, reason = "they are only recognised")
)]

#[cfg(feature = "arrow")]
mod decoder;
pub(crate) mod file;
pub(crate) mod parts;
#[cfg(feature = "arrow")]
pub(crate) mod rows;
#[cfg(feature = "arrow")]
mod schemas;

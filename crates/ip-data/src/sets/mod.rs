//! Named sets and pretrained weights, and the store that holds them. No reader depends on this.

pub(crate) mod archives;
#[cfg(feature = "download")]
mod download;
mod environment;
pub(crate) mod half;
pub(crate) mod hub;
pub(crate) mod named;
pub(crate) mod sources;
pub(crate) mod store;
pub(crate) mod transfer;
mod unpack;

//! Image files, which are decoded when they are needed.

pub(crate) mod decode;
pub(crate) mod files;
mod jpeg;
pub(crate) mod listing;
pub(crate) mod resize;
pub(crate) mod survey;

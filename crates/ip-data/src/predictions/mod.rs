//! Predictions as CSV.

pub(crate) mod cells;
pub(crate) mod column;
#[cfg(feature = "arrow")]
mod columnar;
mod csv;
pub(crate) mod headings;
pub(crate) mod table;
pub(crate) mod writer;

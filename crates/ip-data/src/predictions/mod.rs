//! Predictions as CSV.

pub(crate) mod cells;
pub(crate) mod headings;
pub(crate) mod writer;

//! Type inference: from cells to a typed table, wherever the cells came from.

#[cfg(feature = "arrow")]
pub(crate) mod arrow;
pub(crate) mod column_names;
pub(crate) mod grid;
pub(crate) mod heading;
pub(crate) mod identifiers;
pub(crate) mod inference;
pub(crate) mod kinds;
pub(crate) mod labels;
pub(crate) mod marks;
pub(crate) mod memory;
pub(crate) mod parser;
pub(crate) mod present;
pub(crate) mod selection;
pub(crate) mod skipped;
mod total_row;
pub(crate) mod wanted;

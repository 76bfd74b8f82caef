//! An encoder for tables, which looks up a learned embedding of each cell.
//!
//! A [`TableCoder`] turns a cell into a code, which is a place in its column's table of embeddings.
//! A category has a row of that table. A number lies between two rows, and gets the straight line
//! between them, so its embedding is a broken line. Either way a cell costs two look-ups, however
//! many categories or pieces its column has. Dense layers follow.

mod blocks;
mod coder;
mod dense;
mod embedding;
mod learner;
mod lookup;
mod network;
mod parameter;
mod screening;
mod settings;
#[cfg(test)]
mod tests;

pub use coder::{Codes, ColumnCoder, TableCoder};
pub use learner::TableDraft;
pub use lookup::Lookups;
pub use network::TableNetwork;
pub use settings::TableSettings;

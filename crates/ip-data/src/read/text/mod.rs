//! Text tables, read in blocks of whole records on every thread.

mod block;
mod blocks;
mod early_layout;
mod integers;
mod layout;
mod records;
pub(crate) mod rows;
mod subheader;

//! Arrays: npy, npz and IDX. Memory is taken as bytes arrive, never on a header's word.

mod element;
mod header;
mod idx;
mod images;
pub(crate) mod memory;
mod npy;
pub(crate) mod open;
mod rows;
mod stream;

//! The kinds of model that indet has. Each file holds all that a pipeline needs of one kind.

mod auto_encoder;
mod bag;
mod dense;
mod discrete;
mod field;
mod networks;
pub(crate) mod posterior;
mod softmax;
mod table_networks;
pub(crate) mod table_parts;
pub(crate) mod text;
pub(crate) mod trees;

pub use auto_encoder::AutoEncoder;
pub(crate) use posterior::remembered_labels;

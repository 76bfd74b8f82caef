#![doc = include_str!("../README.md")]
//!
//! [`read`] reads users' files, and a [`Store`] has the named sets.
//!
//! Downloads need the `download` feature.

mod archives;
mod atomic;
mod dataset;
#[cfg(feature = "download")]
mod download;
mod error;
mod extent;
mod hub;
mod named;
mod names;
mod npz;
mod partial;
mod photos;
mod pixel_scale;
mod predictions;
mod read;
mod sources;
mod store;
mod table;

pub use archives::{ARCHIVES, Archive, CIFAR_10, DOGS_VS_CATS, STL_10};
pub use atomic::{check_writable, is_standard_output, write_atomically};
pub use dataset::{Dataset, Features, ImageShape, NamedLabels};
pub use error::Error;
pub use hub::{Hub, Repository};
pub use named::{MFEAT_VIEWS, NamedSet, Split};
pub use names::match_names;
pub use npz::write_npz;
pub use partial::{PartialPath, abandon_writes, stop_flag};
pub use photos::{Photos, Thumbnail, photo_files};
pub use pixel_scale::{PixelScale, PixelType};
pub use predictions::{
    PredictionColumns, PredictionWriter, guard_cell, label_heading, unguard_cell,
};
pub use read::{
    DecimalMark, Encoding, Format, Known, Note, Roles, Scored, Wanted, is_missing,
    is_named_as_identifier, labels_beside, name_words, quoted, read, read_batches,
    read_predictions, read_predictions_as, some_of,
};
pub use sources::{FASHION_MNIST, MFEAT, MNIST, RESNET50, SOURCES, Source, SourceFile};
pub use store::{Store, Transfer};
pub use table::{SideColumn, SideRole, Table};

//! Data for indet's models: CSV tables, and named sets that are found on disk or downloaded and
//! checked against their checksums on every read.
//!
//! Downloads need the `download` feature.
//!
//! ```no_run
//! let digits = ip_data::Store::from_env()?.load(&"mnist:test".parse()?, &mut |_| {})?;
//! assert_eq!(digits.rows(), 10_000);
//! # Ok::<(), ip_data::Error>(())
//! ```

mod atomic;
mod csv_file;
mod dataset;
#[cfg(feature = "download")]
mod download;
mod error;
mod idx;
mod named;
mod predictions;
mod sources;
mod store;

pub use atomic::{check_writable, write_atomically};
pub use csv_file::{Wanted, read_csv};
pub use dataset::{Dataset, Features, ImageShape, NamedLabels, Table};
pub use error::Error;
pub use named::{MFEAT_VIEWS, NamedSet, Split};
pub use predictions::{PredictionWriter, guard_cell, label_heading, unguard_cell};
pub use sources::{FASHION_MNIST, MFEAT, MNIST, SOURCES, Source, SourceFile};
pub use store::{Store, Transfer};

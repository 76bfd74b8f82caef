//! Users' files: text tables, Parquet and Arrow, workbooks, arrays and folders of photos.
//! `docs/data.md` gives the rules.

pub(crate) mod array;
mod arrivals;
mod bytes;
pub(crate) mod columnar;
mod container;
pub(crate) mod encoding;
pub(crate) mod file;
mod folder;
mod foreign;
pub(crate) mod format;
mod formats;
mod pages;
pub(crate) mod scored;
pub(crate) mod scored_amounts;
mod source;
mod text;
mod workbook;
mod zipped;

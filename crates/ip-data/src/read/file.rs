//! Reading a path, whole or in batches.

use std::path::Path;

use super::bytes::in_file;
use super::container;
use super::folder;
use super::format::Format;
use super::formats;
use super::source::Opened;
use crate::dataset::Dataset;
use crate::error::Error;
use crate::infer::inference::Inference;
use crate::infer::present::present_columns;
use crate::infer::wanted::{Known, Wanted};
use crate::message::note::OnNote;
use crate::message::problem::Problem;
use crate::photos::decode::is_photo;

const NO_WEIGHTS: &str = "images have no columns, so none can hold weights";

/// Reads a whole file, a folder of photos, or standard input for `-`. The kind of file is told by
/// its first bytes.
///
/// # Errors
/// If the file cannot be read, a wanted column is missing, or a cell is not what it must be. The
/// error names the line and the column.
pub fn read(
    path: &Path,
    wanted: Wanted,
    format: &Format,
    note: &mut OnNote,
) -> Result<Dataset, Error> {
    let mut whole = None;
    let mut keep = |data| -> Result<(), Error> {
        whole = Some(data);
        Ok(())
    };
    read_parts(path, wanted, format, true, note, &mut keep)?;
    Ok(whole.expect("one part at least"))
}

/// Gives `each` the rows of a file about a megabyte at a time, at least once. Each batch has its
/// own numbering of classes, categories and skipped rows.
///
/// # Errors
/// As [`read`], or from `each`.
pub fn read_batches<E: From<Error>>(
    path: &Path,
    known: &Known,
    format: &Format,
    note: &mut OnNote,
    each: &mut dyn FnMut(Dataset) -> Result<(), E>,
) -> Result<(), E> {
    read_parts(path, Wanted::Known(known), format, false, note, each)
}

fn read_parts<E: From<Error>>(
    path: &Path,
    wanted: Wanted,
    format: &Format,
    whole: bool,
    note: &mut OnNote,
    each: &mut dyn FnMut(Dataset) -> Result<(), E>,
) -> Result<(), E> {
    let blame = in_file(path);
    let takes_images = wanted.known().is_some_and(|known| known.images);
    if path.is_dir() || (takes_images && is_photo(path)) {
        if format.header.is_some() || format.sheet.is_some() || format.labels.is_some() {
            return Err(blame(Problem::FormatForPhotos).into());
        }
        if wanted.needs_weights() {
            return Err(blame(NO_WEIGHTS.into()).into());
        }
        return folder::read_parts(path, wanted, whole, note, each);
    }
    let file = container::open(path)?;
    let mut npz = None;
    let mut rows = match formats::open(file, &mut npz, path, wanted, format, note)
        .map_err(&blame)?
    {
        Opened::Images(_) if wanted.needs_weights() => return Err(blame(NO_WEIGHTS.into()).into()),
        Opened::Images(images) => return each(*images),
        Opened::Rows(rows) => rows,
    };
    let present = wanted
        .known()
        .and_then(|known| present_columns(known, rows.heading()));
    let wanted = present.as_ref().map_or(wanted, Wanted::Known);
    let rules = format.cell_rules();
    let mut inference = Inference::new(rows.heading(), wanted, &rules, note).map_err(&blame)?;
    loop {
        let batch = rows.read(inference.selection(), whole).map_err(&blame)?;
        let data = inference
            .dataset(batch.grid, batch.is_last, note)
            .map_err(&blame)?;
        each(data)?;
        if batch.is_last {
            return Ok(());
        }
    }
}

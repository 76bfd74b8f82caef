//! Reading a path, whole or in batches.

use std::path::Path;

use super::bytes::in_file;
use super::columnar::parts::PartFolder;
use super::container;
use super::folder;
use super::format::Format;
use super::formats;
use super::source::Opened;
use crate::dataset::Dataset;
use crate::error::Error;
use crate::infer::grid::Grid;
use crate::infer::inference::Inference;
use crate::infer::present::present_columns;
use crate::infer::wanted::{Known, Wanted};
use crate::message::note::OnNote;
use crate::message::problem::Problem;
use crate::photos::decode::is_photo;

/// Refuses to look for a column among images.
fn check_for_images(wanted: Wanted) -> Result<(), Problem> {
    if wanted.needs_weights() {
        return Err("images have no columns, so none can hold weights".into());
    }
    if !wanted.ids().is_empty() {
        return Err("images have no columns, so none can be an identifier".into());
    }
    Ok(())
}

/// Reads a whole file, a folder of photos or of Parquet or Arrow parts, or standard input for `-`.
/// The kind of file is told by its first bytes.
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
/// Unless labels are needed, text from a pipe is given as it arrives: a header that comes alone as
/// a batch without rows, and then each row without waiting for the next.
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
    let holds_photos = path.is_dir() && PartFolder::list(path)?.is_none();
    if holds_photos || (takes_images && is_photo(path)) {
        if format.header.is_some() || format.sheet.is_some() || format.labels.is_some() {
            return Err(blame(Problem::FormatForPhotos).into());
        }
        check_for_images(wanted).map_err(&blame)?;
        return folder::read_parts(path, wanted, whole, note, each);
    }
    let file = container::open(path, !whole && !wanted.needs_labels())?;
    let mut npz = None;
    let mut rows =
        match formats::open(file, &mut npz, path, wanted, format, note).map_err(&blame)? {
            Opened::Images(images) => {
                check_for_images(wanted).map_err(&blame)?;
                return each(*images);
            }
            Opened::Rows(rows) => rows,
        };
    let present = wanted
        .known()
        .and_then(|known| present_columns(known, rows.heading()));
    let wanted = present.as_ref().map_or(wanted, Wanted::Known);
    let rules = format.cell_rules();
    let mut is_first = true;
    if rows.awaits_rows() {
        let header_alone = Inference::new(rows.heading(), wanted, &rules, note)
            .and_then(|mut inference| inference.dataset(Grid::default(), false, note));
        each(header_alone.map_err(&blame)?)?;
        is_first = false;
        rows.wait_for_rows(wanted, format, note).map_err(&blame)?;
    }
    let mut inference = Inference::new(rows.heading(), wanted, &rules, note).map_err(&blame)?;
    loop {
        let batch = rows.read(inference.selection(), whole).map_err(&blame)?;
        let data = inference
            .dataset(batch.grid, batch.is_last, note)
            .map_err(&blame)?;
        let has_records = data.rows() > 0 || !data.skipped_rows().is_empty();
        if std::mem::take(&mut is_first) || has_records {
            each(data)?;
        }
        if batch.is_last {
            return Ok(());
        }
    }
}

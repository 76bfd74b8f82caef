//! An array with its labels, as images or as the rows of a table.

use std::io::Cursor;
use std::path::{Path, PathBuf};

use super::element::Element;
use super::images;
use super::rows::{ArrayLabels, ArrayRows};
use super::stream::Array;
use crate::dataset::{Dataset, Features, NamedLabels};
use crate::infer::heading::MOST_COLUMNS;
use crate::infer::wanted::Wanted;
use crate::message::note::{Note, OnNote};
use crate::message::problem::Problem;
use crate::message::quote::{MOST_NAMES, some_names};
use crate::read::bytes::{Bytes, ZipFile};
use crate::read::container::{self, Container};
use crate::read::format::Format;
use crate::read::source::Opened;

const PIXEL_RANGES: &str = "from -1 to 1 or from 0 to 65,535";

/// An npy or IDX file. Its labels are in the file that `format` names, or lie beside it.
pub(crate) fn open_array(
    bytes: Bytes,
    path: &Path,
    wanted: Wanted,
    format: &Format,
    note: &mut OnNote,
) -> Result<Opened<'static>, Problem> {
    let labels_path = format.labels.clone().or_else(|| labels_beside(path));
    let labels = labels_path.map(|path| read_labels(&path)).transpose()?;
    images_or_rows(Array::open(bytes)?, labels, wanted, note)
}

fn images_or_rows<'a>(
    mut array: Array<'a>,
    labels: Option<ArrayLabels>,
    wanted: Wanted,
    note: &mut OnNote,
) -> Result<Opened<'a>, Problem> {
    check_samples(&array, labels.as_ref())?;
    let takes_images = wanted.known().is_none_or(|known| known.images);
    if takes_images && let Some((shape, channels_last)) = images::shape(&array.shape) {
        let values = images::ImageValues {
            element: array.element,
            bytes: array.take_all()?,
            shape,
        };
        let scale = match wanted.known().and_then(|known| known.pixel_scale) {
            Some(training) => Some(values.scale_for(training, note)?),
            None => values.detect_scale(note),
        };
        if let Some(scale) = scale {
            let features = values.into_features(scale, channels_last);
            let labels = image_labels(labels, wanted)?;
            return Ok(Opened::Images(Box::new(Dataset { features, labels })));
        }
        if !wanted.is_training() {
            return Err(format!("pixels must share one scale, {PIXEL_RANGES}").into());
        }
        note(Note::Other(format!(
            "The values do not share one scale, {PIXEL_RANGES}, \
             so each sample is read as a row of a table."
        )));
        array.values = Box::new(Cursor::new(values.bytes));
    }
    Ok(Opened::Rows(Box::new(ArrayRows::new(array, labels))))
}

fn check_samples(array: &Array, labels: Option<&ArrayLabels>) -> Result<(), Problem> {
    if array.element.is_text() {
        return Err("the array holds text; save numbers, or save the table as CSV".into());
    }
    let samples = array.shape[0];
    if let Some(labels) = labels
        && labels.rows() != samples
    {
        return Err(format!("there are {samples} samples, but {} labels", labels.rows()).into());
    }
    let width = array.width();
    if width > MOST_COLUMNS {
        return Err(format!("a sample has {width} values, but may have {MOST_COLUMNS}").into());
    }
    Ok(())
}

fn image_labels(
    labels: Option<ArrayLabels>,
    wanted: Wanted,
) -> Result<Option<NamedLabels>, Problem> {
    let is_required = match wanted {
        Wanted::All(roles) => !roles.label_optional,
        Wanted::Known(known) => known.labelled,
    };
    match labels {
        Some(labels) => labels.classes(wanted.needs_labels()).map(Some),
        None if is_required => Err(Problem::UnlabelledImages),
        None => Ok(None),
    }
}

/// An IDX or npy file of byte images, and one of their numeric labels.
pub(crate) fn parse_images(images: &[u8], labels: &[u8]) -> Result<(Features, Vec<u32>), Problem> {
    let mut images = Array::open(Box::new(images))?;
    let labels = Array::open(Box::new(labels))?.take_all()?;
    let (shape, channels_last) = images::shape(&images.shape)
        .filter(|_| images.element == Element::BYTE)
        .ok_or("expected images")?;
    let pixels = images::pixels(images.take_all()?, shape, channels_last);
    let labels = labels.into_iter().map(u32::from).collect();
    Ok((Features::Images(shape, pixels), labels))
}

/// The file of labels that lies beside IDX images under a like name, as MNIST's do.
pub fn labels_beside(images: &Path) -> Option<PathBuf> {
    let name = images
        .file_name()?
        .to_str()
        .filter(|name| name.contains("images") && name.contains("idx3"))?;
    let name = name.replace("images", "labels").replace("idx3", "idx1");
    let labels = images.with_file_name(name);
    labels.is_file().then_some(labels)
}

fn read_labels(path: &Path) -> Result<ArrayLabels, Problem> {
    let labels = match container::open(path, false).map_err(|error| error.to_string())? {
        Container::Array(bytes) => Array::open(bytes).and_then(ArrayLabels::read),
        _ => Err("labels must be an npy or IDX array".into()),
    };
    labels.map_err(|problem| format!("{}: {problem}", path.display()).into())
}

/// The array `x` of an npz file. Its labels are in the file that `format` names, or in `y`.
pub(crate) fn open_npz<'a>(
    archive: &'a mut ZipFile,
    wanted: Wanted,
    format: &Format,
    note: &mut OnNote,
) -> Result<Opened<'a>, Problem> {
    let find = |names: [&str; 2]| {
        names
            .into_iter()
            .find_map(|name| archive.index_for_name(name))
    };
    let x = find(["x.npy", "X.npy"]);
    let y = find(["y.npy", "Y.npy"]);
    let Some(x) = x else {
        let names = some_names(&array_names(archive), MOST_NAMES);
        return Err(format!(
            "an npz file must hold the array `x`, and `y` if it has labels, but this holds {names}"
        )
        .into());
    };
    let labels = match (&format.labels, y) {
        (Some(path), _) => Some(read_labels(path)?),
        (None, Some(y)) => {
            let labels = open_entry(archive, y).and_then(ArrayLabels::read);
            Some(labels.map_err(|problem| format!("`y`: {problem}"))?)
        }
        (None, None) => None,
    };
    let array = open_entry(archive, x).map_err(|problem| format!("`x`: {problem}"))?;
    images_or_rows(array, labels, wanted, note)
}

fn open_entry(archive: &mut ZipFile, index: usize) -> Result<Array<'_>, Problem> {
    let entry = archive.by_index(index).map_err(|error| error.to_string())?;
    Array::open(Box::new(entry))
}

fn array_names(archive: &mut ZipFile) -> Vec<String> {
    let mut names = Vec::new();
    for index in 0..archive.len() {
        if let Ok(entry) = archive.by_index_raw(index)
            && let Ok(name) = entry.name()
        {
            names.push(name.trim_end_matches(".npy").into());
        }
    }
    names
}

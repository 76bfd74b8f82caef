//! Arrays: npy, npz and IDX. Memory is taken as bytes arrive, never on a header's word.

mod element;
mod idx;
mod images;
mod npy;
mod rows;

use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};

use ndarray::{ArrayView, IxDyn, ShapeBuilder};
use zip::ZipArchive;

use super::columns::MOST_COLUMNS;
use super::container::{self, Container, Opened, Seekable};
use super::{Format, Known, Note, Problem, Roles, Wanted, quoted, some_of};
use crate::{Dataset, Features};
use element::Element;
use rows::{ArrayLabels, ArrayRows};

const PIXEL_RANGES: &str = "from -1 to 1 or from 0 to 65,535";

struct Header {
    element: Element,
    shape: Vec<usize>,
    column_major: bool,
}

/// An array whose values are still to be read, in row-major order.
pub(super) struct Array<'a> {
    element: Element,
    shape: Vec<usize>,
    values: Box<dyn Read + 'a>,
}

fn take_exactly(bytes: &mut dyn Read, count: usize) -> Result<Vec<u8>, Problem> {
    let mut taken = Vec::new();
    match bytes.take(count as u64).read_to_end(&mut taken) {
        Ok(found) if found == count => Ok(taken),
        Ok(_) => Err("the array is cut short: it holds less than its header says".into()),
        Err(error) => Err(error.to_string()),
    }
}

impl<'a> Array<'a> {
    pub fn open(mut values: Box<dyn Read + 'a>) -> Result<Self, Problem> {
        let start = take_exactly(&mut values, 4)?;
        let Header {
            element,
            shape,
            column_major,
        } = if start == b"\x93NUM" {
            npy::header(&mut values)?
        } else {
            idx::header(&start, &mut values)?
        };
        let size = shape.iter().try_fold(element.size, |size, &length| {
            size.checked_mul(length.max(1))
        });
        if shape.is_empty() || shape[1..].contains(&0) || size.is_none_or(|size| size > 1 << 48) {
            return Err(format!(
                "an array of the shape {shape:?} cannot hold samples"
            ));
        }
        let mut array = Self {
            element,
            shape,
            values,
        };
        if column_major && array.shape.len() > 1 {
            let bytes = array.take_rows(array.shape[0])?;
            // A value's bytes are the axis that changes fastest, before and after.
            let axes = [&[element.size], &array.shape[..]].concat();
            let view = ArrayView::from_shape(IxDyn(&axes).f(), &bytes)
                .map_err(|error| error.to_string())?;
            let order = Vec::from_iter((1..axes.len()).chain([0]));
            array.values = Box::new(Cursor::new(Vec::from_iter(
                view.permuted_axes(order).iter().copied(),
            )));
        }
        Ok(array)
    }

    /// The values in a row.
    fn width(&self) -> usize {
        self.shape[1..].iter().product()
    }

    fn take_rows(&mut self, rows: usize) -> Result<Vec<u8>, Problem> {
        let count = rows * self.width() * self.element.size;
        take_exactly(&mut self.values, count)
    }

    /// Reading to the end also has an archive check its sum.
    fn check_end(&mut self) -> Result<(), Problem> {
        match self.values.read(&mut [0]) {
            Ok(0) => Ok(()),
            Ok(_) => Err("the file holds more than its header says".into()),
            Err(error) => Err(error.to_string()),
        }
    }

    fn take_all(&mut self) -> Result<Vec<u8>, Problem> {
        let bytes = self.take_rows(self.shape[0])?;
        self.check_end().map(|()| bytes)
    }

    pub fn into_data(
        mut self,
        labels: Option<ArrayLabels>,
        wanted: Wanted,
        note: &mut Note,
    ) -> Result<Opened<'a>, Problem> {
        if self.element.is_text() {
            return Err("the array holds text; save numbers, or save the table as CSV".into());
        }
        if let Some(count) = labels
            .as_ref()
            .map(ArrayLabels::rows)
            .filter(|&count| count != self.shape[0])
        {
            return Err(format!(
                "there are {} samples, but {count} labels",
                self.shape[0]
            ));
        }
        if self.width() > MOST_COLUMNS {
            return Err(format!(
                "a sample has {} values, but may have {MOST_COLUMNS}",
                self.width()
            ));
        }
        let takes_images = !matches!(wanted, Wanted::Known(Known { images: false, .. }));
        if let Some((shape, channels_last)) = images::shape(&self.shape).filter(|_| takes_images) {
            let values = images::Values {
                element: self.element,
                bytes: self.take_all()?,
                shape,
            };
            let scale = match wanted {
                Wanted::Known(Known {
                    pixel_scale: Some(training),
                    ..
                }) => Some(values.scale_for(*training, note)?),
                _ => values.detect_scale(note),
            };
            if let Some(scale) = scale {
                let features = values.into_features(scale, channels_last);
                return Ok(Opened::Images(Box::new(image_data(
                    features, labels, wanted,
                )?)));
            }
            if matches!(wanted, Wanted::Known(_)) {
                return Err(format!("pixels must share one scale, {PIXEL_RANGES}"));
            }
            note(format!(
                "The values do not share one scale, {PIXEL_RANGES}, so each sample is read as a row of a table."
            ));
            self.values = Box::new(Cursor::new(values.bytes));
        }
        Ok(Opened::Rows(Box::new(ArrayRows::new(self, labels))))
    }
}

fn image_data(
    features: Features,
    labels: Option<ArrayLabels>,
    wanted: Wanted,
) -> Result<Dataset, Problem> {
    match (wanted, &labels) {
        (
            Wanted::All(Roles {
                label_optional: false,
                ..
            })
            | Wanted::Known(Known { labelled: true, .. }),
            None,
        ) => Err(
            "the images have no labels; put `y` in the npz file, or give --labels a file of them"
                .into(),
        ),
        _ => Ok(Dataset {
            features,
            labels: labels
                .map(|labels| labels.classes(wanted.needs_labels()))
                .transpose()?,
        }),
    }
}

/// An IDX or npy file of byte images, and one of their numeric labels.
pub(crate) fn parse_images(images: &[u8], labels: &[u8]) -> Result<(Features, Vec<u32>), Problem> {
    let mut images = Array::open(Box::new(images))?;
    let labels = Array::open(Box::new(labels))?.take_all()?;
    let (shape, channels_last) = images::shape(&images.shape)
        .filter(|_| images.element == Element::BYTE)
        .ok_or("expected images")?;
    Ok((
        Features::Images(
            shape,
            images::pixels(images.take_all()?, shape, channels_last),
        ),
        labels.into_iter().map(u32::from).collect(),
    ))
}

/// The file of labels that lies beside IDX images under a like name, as MNIST's do.
pub fn labels_beside(images: &Path) -> Option<PathBuf> {
    let name = images
        .file_name()?
        .to_str()
        .filter(|name| name.contains("images") && name.contains("idx3"))?;
    Some(images.with_file_name(name.replace("images", "labels").replace("idx3", "idx1")))
        .filter(|path| path.is_file())
}

pub(super) fn read_labels(path: &Path) -> Result<ArrayLabels, Problem> {
    let labels = match container::open(path).map_err(|error| error.to_string())? {
        Container::Array(Some(bytes)) => Array::open(bytes).and_then(ArrayLabels::read),
        _ => Err("labels must be an npy or IDX array".into()),
    };
    labels.map_err(|problem| format!("{}: {problem}", path.display()))
}

pub(super) fn open_npz<'a>(
    archive: &'a mut ZipArchive<Box<dyn Seekable>>,
    wanted: Wanted,
    format: &Format,
    note: &mut Note,
) -> Result<Opened<'a>, Problem> {
    let find = |names: [&str; 2]| {
        names
            .into_iter()
            .find_map(|name| archive.index_for_name(name))
    };
    let (Some(x), y) = (find(["x.npy", "X.npy"]), find(["y.npy", "Y.npy"])) else {
        let names = some_of(
            (0..archive.len()).filter_map(|index| {
                Some(quoted(
                    archive
                        .by_index_raw(index)
                        .ok()?
                        .name()
                        .ok()?
                        .trim_end_matches(".npy"),
                ))
            }),
            8,
        );
        return Err(format!(
            "an npz file must hold the array `x`, and `y` if it has labels, but this holds {names}"
        ));
    };
    fn entry<'a>(
        archive: &'a mut ZipArchive<Box<dyn Seekable>>,
        index: usize,
    ) -> Result<Array<'a>, Problem> {
        Array::open(Box::new(
            archive.by_index(index).map_err(|error| error.to_string())?,
        ))
    }
    let labels = match (&format.labels, y) {
        (Some(path), _) => Some(read_labels(path)?),
        (None, Some(y)) => Some(
            entry(archive, y)
                .and_then(ArrayLabels::read)
                .map_err(|problem| format!("`y`: {problem}"))?,
        ),
        (None, None) => None,
    };
    entry(archive, x)
        .map_err(|problem| format!("`x`: {problem}"))?
        .into_data(labels, wanted, note)
}

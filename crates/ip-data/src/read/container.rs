//! What kind of file it is, whatever it is called.

use std::fs::File;
use std::io::{self, BufReader, Cursor, Read, Seek};
use std::path::Path;

use zip::ZipArchive;

use super::array::{self, Array};
use super::grid::Rows;
use super::text::TextRows;
use super::zipped::{self, Archive, Contents};
use super::{Format, Note, Problem, Wanted, foreign, workbook};
use crate::{Dataset, Error};

/// Enough to see past the comments at the top of an ARFF file.
const PEEKED_BYTES: u64 = 64 << 10;

pub(super) type Bytes = Box<dyn Read + Send>;

pub(super) trait Seekable: Read + Seek {}

impl<T: Read + Seek> Seekable for T {}

pub(super) enum Container {
    Text(Option<Bytes>),
    Array(Option<Bytes>),
    Workbook(Option<Archive>),
    Arrays(Archive),
}

pub(super) enum Opened<'a> {
    Rows(Box<dyn Rows + 'a>),
    Images(Box<Dataset>),
}

pub(super) fn shown(path: &Path) -> &Path {
    if path == Path::new("-") {
        Path::new("standard input")
    } else {
        path
    }
}

/// The first bytes, and a reader that still gives them.
fn peek(mut bytes: Bytes) -> io::Result<(Vec<u8>, Bytes)> {
    let mut start = Vec::new();
    bytes.by_ref().take(PEEKED_BYTES).read_to_end(&mut start)?;
    Ok((start.clone(), Box::new(Cursor::new(start).chain(bytes))))
}

pub(super) fn open(path: &Path) -> Result<Container, Error> {
    if path == Path::new("-") {
        return identify(Box::new(io::stdin()), None, path, false);
    }
    open_file(File::open(path).map_err(Error::io(path))?, path, false)
}

fn open_file(file: File, path: &Path, was_zipped: bool) -> Result<Container, Error> {
    let is_seekable = file.metadata().is_ok_and(|metadata| metadata.is_file());
    let seekable = is_seekable
        .then(|| file.try_clone())
        .transpose()
        .map_err(Error::io(path))?;
    identify(Box::new(file), seekable, path, was_zipped)
}

/// `seekable` holds the same bytes, if they can be read in any order.
fn identify(
    bytes: Bytes,
    mut seekable: Option<File>,
    path: &Path,
    was_zipped: bool,
) -> Result<Container, Error> {
    let failed = || Error::io(shown(path));
    let refuse = super::malformed(path);
    let (mut start, mut bytes) = peek(bytes).map_err(failed())?;
    if start.starts_with(b"\x1F\x8B") {
        (start, bytes) =
            peek(Box::new(flate2::read::MultiGzDecoder::new(bytes))).map_err(failed())?;
        seekable = None;
    }
    match start[..] {
        [0x93, b'N', b'U', b'M', b'P', b'Y', ..] | [0, 0, 0x08..=0x0E, ..] => {
            Ok(Container::Array(Some(bytes)))
        }
        [b'P', b'K', 3, 4, ..] => {
            let file: Box<dyn Seekable> = match seekable {
                Some(file) => Box::new(BufReader::new(file)),
                None => {
                    let mut all = Vec::new();
                    bytes.read_to_end(&mut all).map_err(failed())?;
                    Box::new(Cursor::new(all))
                }
            };
            let mut archive = ZipArchive::new(file).map_err(|error| refuse(error.to_string()))?;
            match zipped::contents(&mut archive).map_err(&refuse)? {
                Contents::Workbook => Ok(Container::Workbook(Some(archive))),
                Contents::Arrays => Ok(Container::Arrays(archive)),
                Contents::Table(_) if was_zipped => Err(refuse(
                    "this is a zip archive within another; unpack it".into(),
                )),
                Contents::Table(file) => open_file(file, path, true),
            }
        }
        _ => match foreign::refusal(&start) {
            Some(problem) => Err(refuse(problem)),
            None => Ok(Container::Text(Some(bytes))),
        },
    }
}

impl Container {
    /// May be called once.
    pub fn contents(
        &mut self,
        path: &Path,
        wanted: Wanted,
        format: &Format,
        note: &mut Note,
    ) -> Result<Opened<'_>, Problem> {
        if format.labels.is_some() && !matches!(self, Self::Array(_) | Self::Arrays(_)) {
            return Err("--labels applies to arrays; a table holds its labels in a column".into());
        }
        if format.sheet.is_some() && !matches!(self, Self::Workbook(_)) {
            return Err("--sheet applies to xlsx workbooks only".into());
        }
        let rows = match self {
            Self::Text(bytes) => TextRows::open(bytes.take().expect("once"), wanted, format, note)?,
            Self::Workbook(archive) => {
                // A sheet of one column is a page of notes, unless a model needs no more.
                let needs_one_column =
                    matches!(wanted, Wanted::Known(known) if known.columns.len() == 1);
                let least_columns = if needs_one_column { 1 } else { 2 };
                let archive = archive.take().expect("once");
                let sheet = workbook::read(archive, format.sheet.as_deref(), least_columns, note)?;
                TextRows::of_sheet(sheet, wanted, format, note)?
            }
            Self::Array(bytes) => {
                let labels = format.labels.clone().or_else(|| array::labels_beside(path));
                let labels = labels.map(|path| array::read_labels(&path)).transpose()?;
                return Array::open(bytes.take().expect("once"))?.into_data(labels, wanted, note);
            }
            Self::Arrays(archive) => return array::open_npz(archive, wanted, format, note),
        };
        Ok(Opened::Rows(Box::new(rows)))
    }
}

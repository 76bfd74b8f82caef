//! What kind of file it is, whatever it is called.

use std::fs::File;
use std::io::{self, BufReader, Cursor, Read};
use std::path::Path;

use zip::ZipArchive;

use super::arrivals::read_once;
use super::bytes::{Bytes, Seekable, ZipFile, in_file, shown};
use super::columnar::file::{ColumnarFile, Layout, STREAM_SIGNATURE};
use super::columnar::parts::{Columnar, PartFolder};
use super::foreign;
use super::zipped::{self, Contents};
use crate::error::Error;

/// Enough to see past the comments at the top of an ARFF file.
const PEEKED_BYTES: usize = 64 << 10;

const GZIP_SIGNATURE: &[u8] = b"\x1F\x8B";

/// An open file, by its kind.
pub(crate) enum Container {
    /// If it `is_live`, its writer may wait for an answer to each row.
    Text {
        bytes: Bytes,
        is_live: bool,
    },
    Array(Bytes),
    Workbook(ZipFile),
    Arrays(ZipFile),
    Columnar(Columnar),
}

/// The first bytes, and a reader that still gives them. Of a live stream, it waits only for a line
/// or for the signature of gzip or Arrow.
fn peek(mut bytes: Bytes, is_live: bool) -> io::Result<(Vec<u8>, Bytes)> {
    let mut start = Vec::new();
    let mut buffer = vec![0; PEEKED_BYTES];
    while start.len() < PEEKED_BYTES {
        let chunk = read_once(&mut bytes, &mut buffer[start.len()..])?;
        start.extend_from_slice(chunk);
        let has_line = memchr::memchr2(b'\n', b'\r', chunk).is_some();
        let is_binary = start.starts_with(GZIP_SIGNATURE) || start.starts_with(STREAM_SIGNATURE);
        if chunk.is_empty() || (is_live && (has_line || is_binary)) {
            break;
        }
    }
    Ok((start.clone(), Box::new(Cursor::new(start).chain(bytes))))
}

fn is_regular(file: &File) -> bool {
    file.metadata().is_ok_and(|metadata| metadata.is_file())
}

/// If the reader `answers_rows` as they arrive, a pipe or a terminal is live.
pub(crate) fn open(path: &Path, answers_rows: bool) -> Result<Container, Error> {
    if path == Path::new("-") {
        let is_stored = same_file::Handle::stdin().is_ok_and(|input| is_regular(input.as_file()));
        return identify(
            Box::new(io::stdin()),
            None,
            path,
            false,
            answers_rows && !is_stored,
        );
    }
    if let Some(folder) = PartFolder::list(path)? {
        return Ok(Container::Columnar(Columnar::Folder(folder)));
    }
    open_file(
        File::open(path).map_err(Error::io(path))?,
        path,
        false,
        answers_rows,
    )
}

fn open_file(
    file: File,
    path: &Path,
    was_zipped: bool,
    answers_rows: bool,
) -> Result<Container, Error> {
    let is_stored = is_regular(&file);
    let seekable = is_stored
        .then(|| file.try_clone())
        .transpose()
        .map_err(Error::io(path))?;
    identify(
        Box::new(file),
        seekable,
        path,
        was_zipped,
        answers_rows && !is_stored,
    )
}

/// `seekable` holds the same bytes, if they can be read in any order.
fn identify(
    bytes: Bytes,
    mut seekable: Option<File>,
    path: &Path,
    was_zipped: bool,
    is_live: bool,
) -> Result<Container, Error> {
    let failed = || Error::io(shown(path));
    let refuse = in_file(path);
    let (mut start, mut bytes) = peek(bytes, is_live).map_err(failed())?;
    if start.starts_with(GZIP_SIGNATURE) {
        let unpacked = flate2::read::MultiGzDecoder::new(bytes);
        (start, bytes) = peek(Box::new(unpacked), is_live).map_err(failed())?;
        seekable = None;
    }
    if let Some(layout) = Layout::of(&start) {
        let file = ColumnarFile::new(layout, bytes, seekable).map_err(failed())?;
        return Ok(Container::Columnar(Columnar::File(file)));
    }
    match start[..] {
        [0x93, b'N', b'U', b'M', b'P', b'Y', ..] | [0, 0, 0x08..=0x0E, ..] => {
            Ok(Container::Array(bytes))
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
            let mut archive =
                ZipArchive::new(file).map_err(|error| refuse(error.to_string().into()))?;
            match zipped::contents(&mut archive).map_err(&refuse)? {
                Contents::Workbook => Ok(Container::Workbook(archive)),
                Contents::Arrays => Ok(Container::Arrays(archive)),
                Contents::Table(_) if was_zipped => Err(refuse(
                    "this is a zip archive within another; unpack it".into(),
                )),
                Contents::Table(file) => open_file(file, path, true, false),
            }
        }
        _ => match foreign::refusal(&start) {
            Some(problem) => Err(refuse(problem.into())),
            None => Ok(Container::Text { bytes, is_live }),
        },
    }
}

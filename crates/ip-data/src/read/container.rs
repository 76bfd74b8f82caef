//! What kind of file it is, whatever it is called.

use std::fs::File;
use std::io::{self, BufReader, Cursor, Read};
use std::path::Path;

use zip::ZipArchive;

use super::bytes::{Bytes, Seekable, ZipFile, in_file, shown};
use super::foreign;
use super::zipped::{self, Contents};
use crate::error::Error;

/// Enough to see past the comments at the top of an ARFF file.
const PEEKED_BYTES: u64 = 64 << 10;

const GZIP_SIGNATURE: &[u8] = b"\x1F\x8B";

/// An open file, by its kind.
pub(crate) enum Container {
    Text(Bytes),
    Array(Bytes),
    Workbook(ZipFile),
    Arrays(ZipFile),
}

/// The first bytes, and a reader that still gives them.
fn peek(mut bytes: Bytes) -> io::Result<(Vec<u8>, Bytes)> {
    let mut start = Vec::new();
    bytes.by_ref().take(PEEKED_BYTES).read_to_end(&mut start)?;
    Ok((start.clone(), Box::new(Cursor::new(start).chain(bytes))))
}

pub(crate) fn open(path: &Path) -> Result<Container, Error> {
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
    let refuse = in_file(path);
    let (mut start, mut bytes) = peek(bytes).map_err(failed())?;
    if start.starts_with(GZIP_SIGNATURE) {
        let unpacked = flate2::read::MultiGzDecoder::new(bytes);
        (start, bytes) = peek(Box::new(unpacked)).map_err(failed())?;
        seekable = None;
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
                Contents::Table(file) => open_file(file, path, true),
            }
        }
        _ => match foreign::refusal(&start) {
            Some(problem) => Err(refuse(problem.into())),
            None => Ok(Container::Text(bytes)),
        },
    }
}

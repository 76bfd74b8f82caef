//! Where a file's bytes come from, and what it is called in a message.

use std::io::{Read, Seek};
use std::path::Path;

use zip::ZipArchive;

use crate::error::Error;
use crate::message::problem::Problem;

pub(crate) type Bytes = Box<dyn Read + Send>;

pub(crate) trait Seekable: Read + Seek {}

impl<T: Read + Seek> Seekable for T {}

pub(crate) type ZipFile = ZipArchive<Box<dyn Seekable>>;

/// The path for a message, in which `-` is spelt out.
pub(crate) fn shown(path: &Path) -> &Path {
    if path == Path::new("-") {
        Path::new("standard input")
    } else {
        path
    }
}

/// Names the file in a problem.
pub(crate) fn in_file(path: &Path) -> impl Fn(Problem) -> Error {
    move |problem| Error::malformed(shown(path), problem)
}

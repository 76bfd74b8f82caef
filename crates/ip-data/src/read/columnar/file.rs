//! An open file of Parquet or Arrow.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::Path;

use crate::read::bytes::Bytes;

/// Every message of an Arrow stream starts so.
pub(crate) const STREAM_SIGNATURE: &[u8] = b"\xFF\xFF\xFF\xFF";

const SIGNATURE_BYTES: u64 = 8;

#[derive(Clone, Copy)]
pub(crate) enum Layout {
    Parquet,
    ArrowFile,
    ArrowStream,
}

impl Layout {
    /// That of a file that starts with these bytes.
    pub fn of(start: &[u8]) -> Option<Self> {
        match start {
            // A table could start with the name `PAR1`, but a separator or a letter would follow.
            [b'P', b'A', b'R', b'1', next, ..]
                if !next.is_ascii_graphic() && !next.is_ascii_whitespace() =>
            {
                Some(Self::Parquet)
            }
            _ if start.starts_with(b"ARROW1\0") => Some(Self::ArrowFile),
            _ if start.starts_with(STREAM_SIGNATURE) => Some(Self::ArrowStream),
            _ => None,
        }
    }
}

pub(crate) enum ColumnarFile {
    Parquet(File),
    Arrow(File),
    Stream(Bytes),
}

impl ColumnarFile {
    /// `seekable` holds the same bytes, if they can be read in any order.
    pub fn new(layout: Layout, bytes: Bytes, seekable: Option<File>) -> io::Result<Self> {
        Ok(match layout {
            Layout::Parquet => Self::Parquet(stored(bytes, seekable)?),
            Layout::ArrowFile => Self::Arrow(stored(bytes, seekable)?),
            Layout::ArrowStream => Self::Stream(bytes),
        })
    }

    /// None if the file is of another kind.
    pub fn open(path: &Path) -> io::Result<Option<Self>> {
        let mut file = File::open(path)?;
        let mut start = Vec::new();
        (&file).take(SIGNATURE_BYTES).read_to_end(&mut start)?;
        file.rewind()?;
        let open = |layout| Self::new(layout, Box::new(file.try_clone()?), Some(file));
        Layout::of(&start).map(open).transpose()
    }
}

/// These files have their index at the end, so a pipe is first copied to a temporary file.
fn stored(mut bytes: Bytes, seekable: Option<File>) -> io::Result<File> {
    if let Some(file) = seekable {
        return Ok(file);
    }
    let mut file = tempfile::tempfile()?;
    io::copy(&mut bytes, &mut file)?;
    Ok(file)
}

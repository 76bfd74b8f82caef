use std::path::{Path, PathBuf};

/// Why data cannot be found, read or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message describes its variant and fields")]
pub enum Error {
    #[error("{}: {cause}", path.display())]
    Io {
        path: PathBuf,
        cause: std::io::Error,
    },
    #[error("{}: {problem}", path.display())]
    Malformed { path: PathBuf, problem: String },
    #[error("{} is truncated or corrupt: {problem}. Replace it, or delete it to have it downloaded again", path.display())]
    Corrupt { path: PathBuf, problem: String },
    #[error(
        "there is no named set `{name}`. Write NAME:train or NAME:test, where NAME is one of {known}"
    )]
    UnknownSet { name: String, known: String },
    #[error(
        "{set} is missing {files}, and {why}.\nGet the files from {address} and put them in {}, \
         or run `cargo xtask data {set} --from FOLDER` in a checkout.{hint}",
        folder.display()
    )]
    Missing {
        set: &'static str,
        files: String,
        why: Box<str>,
        address: Box<str>,
        folder: PathBuf,
        hint: Box<str>,
    },
    #[error(
        "{set} is missing, and {why}.\nUnpack {address} in {}, or run `cargo xtask data {set} --from ARCHIVE` in a checkout.",
        folder.display()
    )]
    MissingArchive {
        set: &'static str,
        why: String,
        address: String,
        folder: PathBuf,
    },
    #[error("this user has no cache folder; set INDET_DATA to a folder for data sets")]
    NoCacheFolder,
}

impl Error {
    /// Names the file in an I/O error.
    pub fn io(path: &Path) -> impl FnOnce(std::io::Error) -> Self {
        move |cause| Self::Io {
            path: path.into(),
            cause,
        }
    }
}

//! The crate's one error.

use std::fmt;
use std::path::{Path, PathBuf};

use crate::message::problem::Problem;
use crate::message::wording::{FieldNames, Wording};

/// Why data cannot be found, read or written.
#[derive(Debug)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant describes its fields")]
pub enum Error {
    /// The system could not read or write `path`.
    Io {
        path: PathBuf,
        cause: std::io::Error,
    },
    /// The data at `path` has a `problem`.
    Malformed { path: PathBuf, problem: Problem },
    /// Columns in memory have a problem.
    Columns(Problem),
    /// A file of a named set is not the published one.
    Corrupt { path: PathBuf, problem: String },
    /// The `name` is none of the `known` sets.
    UnknownSet { name: String, known: String },
    /// A `set` lacks some `files`, which belong in `folder`. `why` tells why they were not
    /// downloaded from `address`.
    Missing {
        set: &'static str,
        files: String,
        why: Box<str>,
        address: Box<str>,
        folder: PathBuf,
        debian_package: Option<&'static str>,
    },
    /// A `set` that comes as an archive is not in `folder`. `why` tells why it was not downloaded
    /// from `address`.
    MissingArchive {
        set: &'static str,
        why: String,
        address: String,
        folder: PathBuf,
    },
    /// There is no folder for the user's store.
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

    pub(crate) fn malformed(path: impl Into<PathBuf>, problem: impl Into<Problem>) -> Self {
        Self::Malformed {
            path: path.into(),
            problem: problem.into(),
        }
    }

    /// The error and what to do about it, in a front end's words.
    pub fn worded(&self, wording: &dyn Wording) -> String {
        match self {
            Self::Io { path, cause } => format!("{}: {cause}", path.display()),
            Self::Malformed { path, problem } => {
                format!("{}: {}", path.display(), problem.worded(wording))
            }
            Self::Columns(problem) => problem.worded(wording),
            Self::Corrupt { path, problem } => format!(
                "{} is truncated or corrupt: {problem}. \
                 Replace it, or delete it to have it downloaded again",
                path.display()
            ),
            Self::UnknownSet { name, known } => format!(
                "there is no named set `{name}`. \
                 Write NAME:train or NAME:test, where NAME is one of {known}"
            ),
            Self::Missing {
                set,
                files,
                why,
                address,
                folder,
                debian_package,
            } => {
                let message = format!(
                    "{set} is missing {files}, and {why}.\n\
                     Get the files from {address} and put them in {}, or {}.",
                    folder.display(),
                    wording.import_files(set)
                );
                match debian_package {
                    Some(name) => {
                        format!("{message} On Debian, `apt install {name}` also supplies them.")
                    }
                    None => message,
                }
            }
            Self::MissingArchive {
                set,
                why,
                address,
                folder,
            } => format!(
                "{set} is missing, and {why}.\nUnpack {address} in {}, or {}.",
                folder.display(),
                wording.import_archive(set)
            ),
            Self::NoCacheFolder => {
                "this user has no cache folder; set INDET_DATA to a folder for data sets".into()
            }
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.worded(&FieldNames))
    }
}

impl std::error::Error for Error {}

//! A folder that holds one table in several files, as Spark writes it.

use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::file::ColumnarFile;
use crate::error::Error;
use crate::photos::decode::is_photo;

/// A file with such an ending is a part even if it is too damaged to show that.
const ENDINGS: [&str; 6] = ["parquet", "pq", "arrow", "arrows", "feather", "ipc"];

/// Hive's name for the folder of the rows whose key is missing.
const MISSING_KEY: &str = "__HIVE_DEFAULT_PARTITION__";

/// A table in Parquet or Arrow.
pub(crate) enum Columnar {
    File(ColumnarFile),
    Folder(PartFolder),
}

pub(crate) struct PartFolder {
    pub root: PathBuf,
    /// Paths within the root, in natural order. There is one at least.
    pub parts: Vec<PathBuf>,
    /// Files of other kinds.
    pub others: Vec<PathBuf>,
}

/// What a folder named `name=value` says of every row below it.
pub(super) struct Key {
    pub name: String,
    pub value: String,
}

impl PartFolder {
    /// None unless `root` is a folder with Parquet or Arrow files and no photo.
    pub fn list(root: &Path) -> Result<Option<Self>, Error> {
        if !root.is_dir() {
            return Ok(None);
        }
        let mut parts = Vec::new();
        let mut others = Vec::new();
        let mut failure = None;
        let entries = WalkDir::new(root).min_depth(1).follow_links(true);
        for entry in entries
            .into_iter()
            .filter_entry(|entry| !is_bookkeeping(entry))
        {
            let path = match entry {
                Ok(entry) if entry.file_type().is_file() => entry.into_path(),
                Ok(_) => continue,
                Err(error) => {
                    let path = error.path().unwrap_or(root).to_owned();
                    failure = Some(Error::io(&path)(error.into()));
                    continue;
                }
            };
            if is_photo(&path) {
                return Ok(None);
            }
            let list = if is_part(&path) {
                &mut parts
            } else {
                &mut others
            };
            list.push(path.strip_prefix(root).unwrap_or(&path).to_owned());
        }
        if parts.is_empty() {
            return Ok(None);
        }
        if let Some(error) = failure {
            return Err(error);
        }
        if root.join("_delta_log").exists() {
            let problem = "this is a Delta table, whose files may hold deleted rows; write it as plain Parquet";
            return Err(Error::malformed(root, problem));
        }
        parts.sort_by_cached_key(|part| (natural_key(part), part.clone()));
        others.sort();
        Ok(Some(Self {
            root: root.into(),
            parts,
            others,
        }))
    }
}

/// The Parquet or Arrow files of a folder that is read as one table. Any other path has none.
pub fn part_files(folder: &Path) -> Vec<PathBuf> {
    let listed = PartFolder::list(folder).ok().flatten();
    let parts = listed.into_iter().flat_map(|listed| listed.parts);
    parts.map(|part| folder.join(part)).collect()
}

/// Such as `_SUCCESS`, `_temporary` and `.part-0.crc`.
fn is_bookkeeping(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    name.starts_with('.') || (name.starts_with('_') && !name.contains('='))
}

fn is_part(path: &Path) -> bool {
    let has_ending = |ending: &&str| {
        path.extension()
            .is_some_and(|own| own.eq_ignore_ascii_case(ending))
    };
    ENDINGS.iter().any(has_ending) || matches!(ColumnarFile::open(path), Ok(Some(_)))
}

/// Puts `part-2` before `part-10`: a longer run of digits is a larger number.
fn natural_key(path: &Path) -> Vec<(usize, Vec<u8>)> {
    let bytes = path.as_os_str().as_encoded_bytes();
    let runs = bytes.chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit());
    let key = |run: &[u8]| {
        let zeros = run.iter().take_while(|&&byte| byte == b'0').count();
        (run.len() - zeros, run[zeros..].to_vec())
    };
    runs.map(key).collect()
}

/// The keys among a part's folders.
pub(super) fn keys(part: &Path) -> Vec<Key> {
    let key = |folder: &std::ffi::OsStr| {
        let (name, value) = folder.to_str()?.split_once('=')?;
        Some(Key {
            name: unescaped(name),
            value: unescaped(if value == MISSING_KEY { "" } else { value }),
        })
    };
    part.parent()
        .into_iter()
        .flatten()
        .filter_map(key)
        .collect()
}

fn unescaped(text: &str) -> String {
    percent_encoding::percent_decode_str(text)
        .decode_utf8_lossy()
        .into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_in_names_sort_by_value() {
        let sorted = [
            "m=2/part-0",
            "m=2/part-9",
            "m=2/part-010",
            "m=10/a",
            "m=10/b",
        ];
        let mut names = sorted;
        names.reverse();
        names.sort_by_key(|name| natural_key(Path::new(name)));
        assert_eq!(names, sorted);
    }
}

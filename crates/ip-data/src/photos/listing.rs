//! Finding the files below a folder.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::decode;
use super::files::Photos;
use crate::error::Error;
use crate::image_shape::ImageShape;

const MOST_FILES: usize = 5_000_000;

/// Every file below `root` in the order of their names, none of them decoded yet.
pub(crate) fn list(root: &Path) -> Result<Photos, Error> {
    let usual = ImageShape {
        channels: 3,
        height: 1,
        width: 1,
    };
    let mut photos = Photos {
        root: root.into(),
        files: Vec::new(),
        usual,
        deep_scale: None,
        skipped: Vec::new(),
    };
    if root.is_file() {
        let files = root.file_name().into_iter().map(PathBuf::from).collect();
        return Ok(Photos {
            root: root.parent().unwrap_or(root).into(),
            files,
            ..photos
        });
    }
    std::fs::read_dir(root).map_err(Error::io(root))?;
    let inside = |path: &Path| path.strip_prefix(root).unwrap_or(path).to_owned();
    let mut entries = WalkDir::new(root)
        .min_depth(1)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter();
    while let Some(entry) = entries.next() {
        match entry {
            Err(error) => {
                let why = match error.io_error() {
                    Some(cause) => format!("it cannot be opened ({cause})"),
                    None => "it is a link in a loop".into(),
                };
                photos
                    .skipped
                    .push((inside(error.path().unwrap_or(root)), why));
            }
            Ok(entry) if entry.file_type().is_file() => photos.files.push(inside(entry.path())),
            Ok(entry) if !entry.file_type().is_dir() => photos
                .skipped
                .push((inside(entry.path()), "not a file".into())),

            Ok(entry) if entry.file_name().to_str().is_some_and(is_hidden) => {
                photos
                    .skipped
                    .push((inside(entry.path()), "a hidden folder".into()));
                entries.skip_current_dir();
            }
            Ok(_) => {}
        }
        if photos.files.len() > MOST_FILES {
            return Err(Error::malformed(
                root,
                format!("it holds over {MOST_FILES} files"),
            ));
        }
    }
    Ok(photos)
}

/// The files below a folder that begin as images do.
pub fn photo_files(folder: &Path) -> Vec<PathBuf> {
    let files = list(folder)
        .into_iter()
        .flat_map(|photos| photos.files)
        .map(|file| folder.join(file));
    files.filter(|path| decode::is_photo(path)).collect()
}

/// Programs keep copies and previews in folders of such names, which would pass for a class.
fn is_hidden(name: &str) -> bool {
    name.starts_with('.') || ["__MACOSX", "@eaDir"].contains(&name)
}

//! What a zip archive holds.

use std::fs::File;
use std::io::{self, Seek};

use super::bytes::ZipFile;
use crate::message::problem::Problem;
use crate::message::quote::{quoted, some_of};

pub(crate) enum Contents {
    Workbook,
    Arrays,
    /// One file, unpacked into a temporary one without a name.
    Table(File),
}

pub(crate) fn contents(archive: &mut ZipFile) -> Result<Contents, Problem> {
    if archive.index_for_name("[Content_Types].xml").is_some() {
        return Ok(Contents::Workbook);
    }
    if archive.index_for_name("META-INF/manifest.xml").is_some() {
        return Err("this is an OpenDocument file; save it as xlsx or CSV".into());
    }
    let mut files = Vec::new();
    for index in 0..archive.len() {
        let entry = archive
            .by_index_raw(index)
            .map_err(|error| error.to_string())?;
        let name = entry.name().map_err(|error| error.to_string())?;
        if !entry.is_dir() && !is_companion(&name) {
            files.push((index, name.to_string()));
        }
    }
    match &files[..] {
        _ if files.iter().any(|(_, name)| name.ends_with(".npy")) => Ok(Contents::Arrays),
        [] => Err("this zip archive holds no table".into()),
        [(index, name)] => {
            let file =
                unpack(archive, *index).map_err(|error| format!("{}: {error}", quoted(name)))?;
            Ok(Contents::Table(file))
        }
        _ => Err(format!(
            "this zip archive holds {}; unpack it, and give the table or the folder of photos",
            some_of(files.iter().map(|(_, name)| quoted(name)), 6)
        )
        .into()),
    }
}

/// Whether a file only comes along with a table, as a system's own files and a description do.
fn is_companion(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path).to_lowercase();
    let stem = name.split('.').next().unwrap_or_default();
    path.starts_with("__MACOSX/")
        || ["", "readme", "license", "licence", "thumbs"].contains(&stem)
        || [".md", ".pdf", ".names"]
            .iter()
            .any(|ending| name.ends_with(ending))
}

fn unpack(archive: &mut ZipFile, index: usize) -> io::Result<File> {
    let mut file = tempfile::tempfile()?;
    io::copy(&mut archive.by_index(index)?, &mut file)?;
    file.rewind()?;
    Ok(file)
}

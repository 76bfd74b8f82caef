//! Users' files, read as a program would read them.

mod arrays;
mod cells;
mod containers;
mod dates;
mod free_text;
mod identifiers;
mod kinds;
mod memory;
mod pixel_scales;
mod respelling;
mod scored;
mod sides;
mod text;
mod weights;
mod workbook;

use std::io::{Cursor, Write};

use ip_data::{Dataset, Features, Format, Known, Roles, Table, Wanted};

fn with_file<T>(
    bytes: impl AsRef<[u8]>,
    read: impl FnOnce(&std::path::Path) -> Result<T, ip_data::Error>,
) -> Result<T, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    read(file.path()).map_err(|error| error.to_string().split_once(": ").unwrap().1.into())
}

/// The data and the notes.
fn read(
    bytes: impl AsRef<[u8]>,
    wanted: Wanted,
    format: &Format,
) -> Result<(Dataset, String), String> {
    let mut notes = String::new();
    let data = with_file(bytes, |path| {
        ip_data::read(path, wanted, format, &mut |note| {
            notes += &format!("{note}\n")
        })
    })?;
    Ok((data, notes))
}

fn labelled(label: &str) -> Roles {
    Roles {
        label: Some(label.into()),
        ..Roles::default()
    }
}

fn fit(bytes: impl AsRef<[u8]>, label: &str) -> Result<Dataset, String> {
    read(bytes, Wanted::All(&labelled(label)), &Format::default()).map(|(data, _)| data)
}

fn known(names: &[&str], label: &str) -> Known {
    Known {
        columns: names.iter().map(|&name| (name.into(), false)).collect(),
        label: label.into(),
        ..Known::default()
    }
}

fn predict(bytes: impl AsRef<[u8]>, known: &Known) -> Result<Dataset, String> {
    read(bytes, Wanted::Known(known), &Format::default()).map(|(data, _)| data)
}

fn table(data: Dataset) -> Table {
    let Features::Table(table) = data.features else {
        panic!("a table")
    };
    table
}

fn zipped(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in entries {
        archive
            .start_file(*name, zip::write::SimpleFileOptions::default())
            .unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

fn gzipped(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

#[track_caller]
fn assert_fails<T: std::fmt::Debug>(result: Result<T, String>, expected: &str) {
    let message = result.unwrap_err();
    assert!(message.contains(expected), "{message}");
}

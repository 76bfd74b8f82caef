//! Which of a workbook's sheets is read.

use std::io::{Read, SeekFrom};

use calamine::{Reader, SheetType, SheetVisible, Xlsx};

use super::sheet::{self, Options, Sheet};
use crate::message::note::{Note, OnNote};
use crate::message::problem::Problem;
use crate::message::quote::quoted;
use crate::read::bytes::ZipFile;

/// A sheet may be this many times the file's size as text, and as a grid. A few far-flung cells,
/// or one long string that many cells share, could otherwise stand for terabytes.
const MOST_GROWTH: u64 = 200;
const ALWAYS_ALLOWED: u64 = 4 << 20;

/// The sheet that is `wanted`, or else the first visible one with `least_columns`. If none has that
/// many, it is the first that holds anything.
pub(crate) fn read(
    mut archive: ZipFile,
    wanted: Option<&str>,
    least_columns: u64,
    note: &mut OnNote,
) -> Result<Sheet, Problem> {
    let is_uncalculated = asks_for_calculation(&mut archive);
    let mut file = archive.into_inner();
    let size = file
        .seek(SeekFrom::End(0))
        .map_err(|error| error.to_string())?;
    file.rewind().map_err(|error| error.to_string())?;
    let options = Options {
        limit: ALWAYS_ALLOWED + MOST_GROWTH * size,
        is_uncalculated,
    };
    let mut workbook =
        Xlsx::new(file).map_err(|error| format!("this is not a sound xlsx workbook: {error}"))?;
    let listed = Vec::from_iter(
        workbook
            .sheets_metadata()
            .iter()
            .filter(|sheet| sheet.typ == SheetType::WorkSheet)
            .cloned(),
    );
    let names = || Vec::from_iter(listed.iter().map(|entry| entry.name.clone()));
    let mut chosen = None;
    for entry in &listed {
        let is_candidate = match wanted {
            Some(name) => name.to_lowercase() == entry.name.to_lowercase(),
            None => entry.visible == SheetVisible::Visible,
        };
        if !is_candidate {
            continue;
        }
        let sheet = sheet::read(&mut workbook, &entry.name, options)
            .map_err(|problem| format!("sheet {}: {problem}", quoted(&entry.name)))?;
        if wanted.is_some() {
            return Ok(sheet);
        }
        if sheet.width >= least_columns {
            chosen = Some((entry, sheet));
            break;
        }
        if chosen.is_none() && sheet.width > 0 {
            chosen = Some((entry, sheet));
        }
    }
    let Some((entry, sheet)) = chosen else {
        return Err(match wanted {
            Some(name) => Problem::NoSuchSheet {
                name: name.into(),
                sheets: names(),
            },
            None => "every sheet is empty".into(),
        });
    };
    if listed.len() > 1 {
        note(Note::ChoseSheet {
            sheet: entry.name.clone(),
            sheets: names(),
        });
    }
    Ok(sheet)
}

/// Whether the workbook was written by a library that leaves its formulas to whoever opens it.
fn asks_for_calculation(archive: &mut ZipFile) -> bool {
    const MOST_BYTES: u64 = 1 << 20;
    let mut settings = String::new();
    let Ok(entry) = archive.by_name("xl/workbook.xml") else {
        return false;
    };
    entry.take(MOST_BYTES).read_to_string(&mut settings).is_ok()
        && settings.contains("fullCalcOnLoad=\"1\"")
}

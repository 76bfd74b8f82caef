//! The reader of each kind of file.

use std::path::Path;

use super::bytes::ZipFile;
use super::container::Container;
use super::format::Format;
use super::source::Opened;
use crate::infer::wanted::Wanted;
use crate::message::note::OnNote;
use crate::message::problem::Problem;
use crate::read::array::open::{open_array, open_npz};
use crate::read::text::rows::TextRows;
use crate::read::workbook::choice;

/// Starts to read a file. An npz archive stays in `npz` while its rows are read.
pub(crate) fn open<'a>(
    container: Container,
    npz: &'a mut Option<ZipFile>,
    path: &Path,
    wanted: Wanted,
    format: &Format,
    note: &mut OnNote,
) -> Result<Opened<'a>, Problem> {
    if format.labels.is_some() && !matches!(container, Container::Array(_) | Container::Arrays(_)) {
        return Err(Problem::LabelsFileForTable);
    }
    if format.sheet.is_some() && !matches!(container, Container::Workbook(_)) {
        return Err(Problem::SheetWithoutWorkbook);
    }
    match container {
        Container::Text { bytes, is_live } => {
            let rows = TextRows::open(bytes, is_live, wanted, format, note)?;
            Ok(Opened::Rows(Box::new(rows)))
        }
        Container::Workbook(archive) => {
            // A sheet of one column is a page of notes, unless a model needs no more.
            let needs_one_column = wanted
                .known()
                .is_some_and(|known| known.sources().count() == 1);
            let least_columns = if needs_one_column { 1 } else { 2 };
            let sheet = choice::read(archive, format.sheet.as_deref(), least_columns, note)?;
            let rows = TextRows::of_sheet(sheet, wanted, format, note)?;
            Ok(Opened::Rows(Box::new(rows)))
        }
        Container::Columnar(_) if format.header == Some(false) => Err(
            "Parquet and Arrow always name their columns, so they cannot be read without a header"
                .into(),
        ),
        #[cfg(feature = "arrow")]
        Container::Columnar(table) => {
            let rows = super::columnar::rows::ColumnarRows::open(table, wanted, note)?;
            Ok(Opened::Rows(Box::new(rows)))
        }
        #[cfg(not(feature = "arrow"))]
        Container::Columnar(_table) => {
            Err("Parquet and Arrow need the feature `arrow` of ip-data".into())
        }
        Container::Array(bytes) => open_array(bytes, path, wanted, format, note),
        Container::Arrays(archive) => open_npz(npz.insert(archive), wanted, format, note),
    }
}

//! A file of results in any format, batch by batch.

use std::fmt;
use std::io::{self, Write};
use std::path::Path;

use super::column::{ExtraColumn, OutputRecord};
#[cfg(feature = "arrow")]
use super::columnar::{self, Encoder};
use super::csv;

/// How a table of results is written.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[non_exhaustive]
pub enum OutputFormat {
    /// Comma-separated text.
    #[default]
    Csv,
    /// Parquet, compressed with Snappy.
    #[cfg(feature = "arrow")]
    Parquet,
    /// An Arrow IPC file, which is also Feather 2.
    #[cfg(feature = "arrow")]
    Arrow,
}

impl OutputFormat {
    /// The format that a file's name asks for. Any unknown ending is CSV.
    pub fn of(path: &Path) -> Self {
        let ending = path.extension().unwrap_or_default().to_ascii_lowercase();
        match ending.to_str() {
            #[cfg(feature = "arrow")]
            Some("parquet" | "pq") => Self::Parquet,
            #[cfg(feature = "arrow")]
            Some("arrow" | "feather" | "ipc") => Self::Arrow,
            _ => Self::Csv,
        }
    }
}

/// Writes a column `row` and any others. The file is complete after [`TableWriter::finish`].
pub struct TableWriter<W> {
    out: W,
    format: OutputFormat,
    has_header: bool,
    /// It starts with the first batch, which shows the columns.
    #[cfg(feature = "arrow")]
    encoder: Option<Encoder>,
}

impl<W> fmt::Debug for TableWriter<W> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let mut shown = formatter.debug_struct("TableWriter");
        shown.field("format", &self.format).finish_non_exhaustive()
    }
}

impl<W: Write> TableWriter<W> {
    /// A writer that has written nothing yet.
    pub fn new(out: W, format: OutputFormat) -> Self {
        Self {
            out,
            format,
            has_header: false,
            #[cfg(feature = "arrow")]
            encoder: None,
        }
    }

    /// Writes the next records. There must be one batch at least, and all with the same columns.
    ///
    /// # Errors
    /// If writing fails.
    ///
    /// # Panics
    /// If a column lacks a record's row.
    pub fn write(&mut self, records: &[OutputRecord], columns: &[ExtraColumn]) -> io::Result<()> {
        #[cfg(feature = "arrow")]
        if self.format != OutputFormat::Csv {
            let batch = columnar::batch(records, columns)?;
            let encoder = match &mut self.encoder {
                Some(encoder) => encoder,
                none if self.format == OutputFormat::Parquet => {
                    none.insert(Encoder::parquet(batch.schema())?)
                }
                none => none.insert(Encoder::arrow(&batch.schema())?),
            };
            return encoder.write(&mut self.out, &batch);
        }
        if !std::mem::replace(&mut self.has_header, true) {
            csv::write_header(&mut self.out, columns)?;
        }
        csv::write_lines(&mut self.out, records, columns)
    }

    /// Passes on all the CSV that has been written, for a reader who is waiting for it.
    ///
    /// # Errors
    /// If writing fails.
    pub fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }

    /// Ends the file. Parquet and Arrow cannot be read without that.
    ///
    /// # Errors
    /// If writing fails.
    pub fn finish(mut self) -> io::Result<()> {
        #[cfg(feature = "arrow")]
        if let Some(encoder) = self.encoder.take() {
            encoder.finish(&mut self.out)?;
        }
        self.flush()
    }
}

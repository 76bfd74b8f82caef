//! Results as Parquet or as an Arrow file.

use std::error::Error;
use std::io::{self, Write};
use std::sync::Arc;

use arrow_array::{ArrayRef, BooleanArray, Float64Array, Int64Array, RecordBatch, StringArray};
use arrow_ipc::writer::FileWriter;
use arrow_schema::{DataType, SchemaRef};
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;
use rayon::prelude::*;

use super::column::{Cells, ExtraColumn, NUMBER_HEADING, OutputRecord};

/// A row group is held in memory until it has this many rows or bytes.
const MOST_GROUP_ROWS: usize = 1 << 18;
const MOST_GROUP_BYTES: usize = 64 << 20;

/// Each writes to a buffer, which is emptied after every batch.
pub(super) enum Encoder {
    Parquet(Box<ArrowWriter<Vec<u8>>>),
    Arrow(Box<FileWriter<Vec<u8>>>),
}

fn failed(error: impl Error + Send + Sync + 'static) -> io::Error {
    io::Error::other(error)
}

impl Encoder {
    pub fn parquet(schema: SchemaRef) -> io::Result<Self> {
        let mut properties = WriterProperties::builder()
            .set_compression(Compression::SNAPPY)
            .set_max_row_group_row_count(Some(MOST_GROUP_ROWS))
            .set_max_row_group_bytes(Some(MOST_GROUP_BYTES));
        // The numbers seldom repeat.
        for field in schema.fields() {
            let is_text = *field.data_type() == DataType::Utf8;
            properties =
                properties.set_column_dictionary_enabled(field.name().as_str().into(), is_text);
        }
        let writer = ArrowWriter::try_new(Vec::new(), schema, Some(properties.build()));
        Ok(Self::Parquet(Box::new(writer.map_err(failed)?)))
    }

    pub fn arrow(schema: &SchemaRef) -> io::Result<Self> {
        let writer = FileWriter::try_new(Vec::new(), schema).map_err(failed)?;
        Ok(Self::Arrow(Box::new(writer)))
    }

    pub fn write(&mut self, mut out: impl Write, batch: &RecordBatch) -> io::Result<()> {
        let encoded = match self {
            Self::Parquet(writer) => {
                writer.write(batch).map_err(failed)?;
                writer.inner_mut()
            }
            Self::Arrow(writer) => {
                writer.write(batch).map_err(failed)?;
                writer.get_mut()
            }
        };
        out.write_all(&std::mem::take(encoded))
    }

    pub fn finish(self, mut out: impl Write) -> io::Result<()> {
        let rest = match self {
            Self::Parquet(writer) => writer.into_inner().map_err(failed)?,
            Self::Arrow(writer) => writer.into_inner().map_err(failed)?,
        };
        out.write_all(&rest)
    }
}

pub(super) fn batch(records: &[OutputRecord], columns: &[ExtraColumn]) -> io::Result<RecordBatch> {
    let numbers = records.iter().map(|record| record.number as i64);
    let numbers: ArrayRef = Arc::new(Int64Array::from_iter_values(numbers));
    let mut named = vec![(NUMBER_HEADING, numbers, false)];
    let nullable = |column: &ExtraColumn| array(records, &column.cells);
    let arrays: Vec<ArrayRef> = columns.par_iter().map(nullable).collect();
    for (column, array) in columns.iter().zip(arrays) {
        named.push((&column.name, array, true));
    }
    RecordBatch::try_from_iter_with_nullable(named).map_err(failed)
}

fn array(records: &[OutputRecord], cells: &Cells) -> ArrayRef {
    let rows = records.iter().map(|record| record.row);
    match cells {
        Cells::Text(texts) => {
            let text = |row: Option<usize>| Some(texts.get(row?)).filter(|text| !text.is_empty());
            Arc::new(StringArray::from_iter(rows.map(text)))
        }
        Cells::Integers(texts) => {
            let integer = |row: Option<usize>| texts.get(row?).parse::<i64>().ok();
            Arc::new(Int64Array::from_iter(rows.map(integer)))
        }
        Cells::Numbers(numbers) => {
            let number = |row: Option<usize>| Some(numbers[row?]).filter(|number| !number.is_nan());
            Arc::new(Float64Array::from_iter(rows.map(number)))
        }
        Cells::Probabilities(logs) => Arc::new(Float64Array::from_iter(
            rows.map(|row| Some(probability(logs[row?]))),
        )),
        Cells::Flags(flags) => Arc::new(BooleanArray::from_iter(rows.map(|row| flags[row?]))),
    }
}

/// One that is too small for a double stays above 0, so that its logarithm stays finite.
fn probability(log: f64) -> f64 {
    if log == f64::NEG_INFINITY {
        0.0
    } else {
        log.exp().max(f64::MIN_POSITIVE)
    }
}

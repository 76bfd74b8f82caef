//! The schema and the batches of one file.

use std::fmt::Display;
use std::fs::File;
use std::io::BufReader;
use std::panic::{self, AssertUnwindSafe};

use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_ipc::reader::{FileReader, StreamReader};
use arrow_schema::SchemaRef;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use parquet::basic::Compression;

use super::file::ColumnarFile;
use crate::read::bytes::Bytes;

const PARQUET: &str = "Parquet";
const ARROW: &str = "Arrow";

/// A file whose schema has been read.
pub(super) enum Decoder {
    Parquet(Box<ParquetRecordBatchReaderBuilder<File>>),
    Arrow(File, SchemaRef),
    Stream(Box<StreamReader<BufReader<Bytes>>>),
}

pub(super) struct Batches {
    reader: Box<dyn RecordBatchReader>,
    /// The place in the file of each column of a batch, in rising order.
    pub places: Vec<usize>,
    format: &'static str,
}

/// Runs a step of a decoder. Should damage make it panic, that is an error too.
fn decode<T, E: Display>(step: impl FnOnce() -> Result<T, E>) -> Result<T, String> {
    match panic::catch_unwind(AssertUnwindSafe(step)) {
        Ok(result) => result.map_err(|error| error.to_string()),
        Err(_) => Err("it cannot be decoded".into()),
    }
}

fn damaged(format: &'static str) -> impl Fn(String) -> String {
    move |cause| {
        let cause = cause.replace(char::is_control, " ");
        format!("this {format} file is damaged or cut short ({cause})")
    }
}

impl Decoder {
    pub fn new(file: ColumnarFile) -> Result<Self, String> {
        Ok(match file {
            ColumnarFile::Parquet(file) => {
                let builder = decode(|| ParquetRecordBatchReaderBuilder::try_new(file));
                let builder = builder.map_err(damaged(PARQUET))?;
                check_compression(&builder)?;
                Self::Parquet(Box::new(builder))
            }
            ColumnarFile::Arrow(file) => {
                let reader = decode(|| FileReader::try_new_buffered(&file, None));
                let schema = reader.map_err(damaged(ARROW))?.schema();
                Self::Arrow(file, schema)
            }
            ColumnarFile::Stream(bytes) => {
                let reader = decode(|| StreamReader::try_new_buffered(bytes, None));
                Self::Stream(Box::new(reader.map_err(damaged(ARROW))?))
            }
        })
    }

    pub fn schema(&self) -> SchemaRef {
        match self {
            Self::Parquet(builder) => builder.schema().clone(),
            Self::Arrow(_, schema) => schema.clone(),
            Self::Stream(reader) => reader.schema(),
        }
    }

    /// Starts on the columns at these places, at least. Parquet comes `batch_rows` at a time, and
    /// Arrow as it was written.
    pub fn start(self, mut places: Vec<usize>, batch_rows: usize) -> Result<Batches, String> {
        places.sort_unstable();
        places.dedup();
        let mut format = ARROW;
        let reader: Box<dyn RecordBatchReader> = match self {
            Self::Parquet(builder) => {
                format = PARQUET;
                let mask = ProjectionMask::roots(builder.parquet_schema(), places.clone());
                let builder = builder.with_projection(mask).with_batch_size(batch_rows);
                Box::new(decode(|| builder.build()).map_err(damaged(format))?)
            }
            Self::Arrow(file, _) => {
                let reader = decode(|| FileReader::try_new_buffered(file, Some(places.clone())));
                Box::new(reader.map_err(damaged(format))?)
            }
            Self::Stream(reader) => {
                places = (0..reader.schema().fields().len()).collect();
                reader
            }
        };
        Ok(Batches {
            reader,
            places,
            format,
        })
    }
}

impl Batches {
    pub fn next(&mut self) -> Result<Option<RecordBatch>, String> {
        decode(|| self.reader.next().transpose()).map_err(damaged(self.format))
    }
}

fn check_compression(builder: &ParquetRecordBatchReaderBuilder<File>) -> Result<(), String> {
    let groups = builder.metadata().row_groups().iter();
    for chunk in groups.flat_map(|group| group.columns()) {
        if matches!(
            chunk.compression(),
            Compression::BROTLI(_) | Compression::LZO
        ) {
            return Err("this Parquet file is compressed with Brotli or LZO; write it with snappy, zstd, gzip or lz4".into());
        }
    }
    Ok(())
}

//! A data frame, and any columns beside it, as one stream of Arrow batches.

use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use arrow_array::ffi_stream::{FFI_ArrowArrayStream, RecordBatchStreamReader};
use arrow_array::{
    ArrayRef, BooleanArray, DictionaryArray, Float32Array, Float64Array, Int64Array,
    LargeStringArray, RecordBatch, RecordBatchReader, TimestampMicrosecondArray,
};
use arrow_schema::{ArrowError, Field, Schema, SchemaRef};
use ndarray::s;
use numpy::{Element, PyArray1, PyArrayMethods};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use crate::error::value_error;

/// NumPy's columns are copied this many values at a time, so that they are never held twice.
const BATCH_VALUES: usize = 1 << 20;
const LEAST_BATCH_ROWS: usize = 1024;

/// NumPy's `NaT`.
const NO_TIME: i64 = i64::MIN;

/// A table that has `__arrow_c_stream__`. It can be read once.
#[pyclass(frozen, module = "indet._indet")]
pub struct Stream {
    #[pyo3(get)]
    names: Vec<String>,
    reader: Mutex<Option<RecordBatchStreamReader>>,
}

#[pymethods]
impl Stream {
    #[new]
    #[allow(unsafe_code, reason = "Arrow's C interface is a raw pointer")]
    fn new(capsule: &Bound<PyCapsule>) -> PyResult<Self> {
        let pointer = capsule.pointer_checked(Some(c"arrow_array_stream"))?;
        // SAFETY: a capsule of that name holds a valid stream. This moves it out and leaves a
        // released one, which the capsule's destructor skips.
        let stream = unsafe { FFI_ArrowArrayStream::from_raw(pointer.as_ptr().cast()) };
        let reader = RecordBatchStreamReader::try_new(stream)
            .map_err(|error| PyTypeError::new_err(format!("X is not a table: {error}")))?;
        let schema = reader.schema();
        let names = schema.fields().iter().map(|field| field.name().clone());
        Ok(Self {
            names: names.collect(),
            reader: Mutex::new(Some(reader)),
        })
    }
}

impl Stream {
    fn take(&self) -> PyResult<RecordBatchStreamReader> {
        let mut reader = self.reader.lock().unwrap_or_else(PoisonError::into_inner);
        let reader = reader.take();
        reader.ok_or_else(|| value_error("the stream has been read already"))
    }
}

/// A column that NumPy holds. Text and categories are indices of names, and -1 where missing.
#[derive(FromPyObject)]
pub enum Column {
    Doubles(Py<PyArray1<f64>>),
    Singles(Py<PyArray1<f32>>),
    Integers(Py<PyArray1<i64>>),
    Booleans(Py<PyArray1<bool>>),
    Times {
        microseconds: Py<PyArray1<i64>>,
    },
    Text {
        codes: Py<PyArray1<i64>>,
        texts: Vec<String>,
    },
    Categories {
        codes: Py<PyArray1<i64>>,
        #[pyo3(from_py_with = string_array)]
        categories: ArrayRef,
    },
}

fn string_array(names: &Bound<PyAny>) -> PyResult<ArrayRef> {
    let names: Vec<String> = names.extract()?;
    Ok(Arc::new(LargeStringArray::from(names)))
}

/// Those of `rows` that the array has.
fn copy<T: Element + Copy>(py: Python, array: &Py<PyArray1<T>>, rows: &Range<usize>) -> Vec<T> {
    let array = array.bind(py).readonly();
    let values = array.as_array();
    let rows = rows.start.min(values.len())..rows.end.min(values.len());
    values.slice(s![rows]).to_vec()
}

impl Column {
    fn part(&self, py: Python, rows: &Range<usize>) -> Result<ArrayRef, ArrowError> {
        Ok(match self {
            Self::Doubles(values) => Arc::new(Float64Array::from(copy(py, values, rows))),
            Self::Singles(values) => Arc::new(Float32Array::from(copy(py, values, rows))),
            Self::Integers(values) => Arc::new(Int64Array::from(copy(py, values, rows))),
            Self::Booleans(values) => Arc::new(BooleanArray::from(copy(py, values, rows))),
            Self::Times { microseconds } => {
                let times = copy(py, microseconds, rows).into_iter();
                let times = times.map(|time| (time != NO_TIME).then_some(time));
                Arc::new(TimestampMicrosecondArray::from_iter(times))
            }
            Self::Text { codes, texts } => {
                let text = |code| texts.get(usize::try_from(code).ok()?);
                let cells = copy(py, codes, rows).into_iter().map(text);
                Arc::new(LargeStringArray::from_iter(cells))
            }
            Self::Categories { codes, categories } => {
                let keys = copy(py, codes, rows).into_iter();
                let keys = Int64Array::from_iter(keys.map(|code| (code >= 0).then_some(code)));
                Arc::new(DictionaryArray::try_new(keys, Arc::clone(categories))?)
            }
        })
    }
}

/// The stream's columns, if there is a stream, and then NumPy's.
pub struct Batches {
    schema: SchemaRef,
    stream: Option<RecordBatchStreamReader>,
    columns: Vec<Column>,
    /// The length of each of `columns`.
    rows: usize,
    done: usize,
}

impl Batches {
    pub fn new(
        py: Python,
        names: Vec<String>,
        stream: Option<&Stream>,
        columns: Vec<Column>,
        rows: usize,
    ) -> PyResult<Self> {
        let stream = stream.map(Stream::take).transpose()?;
        let mut types = Vec::new();
        if let Some(stream) = &stream {
            let schema = stream.schema();
            types.extend(schema.fields().iter().map(|it| it.data_type().clone()));
        }
        for column in &columns {
            let empty = column.part(py, &(0..0)).map_err(value_error)?;
            types.push(empty.data_type().clone());
        }
        let fields = names.into_iter().zip(types);
        let fields = fields.map(|(name, data_type)| Field::new(name, data_type, true));
        Ok(Self {
            schema: Arc::new(Schema::new(Vec::from_iter(fields))),
            stream,
            columns,
            rows,
            done: 0,
        })
    }

    fn next_batch(&mut self) -> Result<Option<RecordBatch>, ArrowError> {
        let mut arrays = Vec::new();
        let count = match &mut self.stream {
            Some(stream) => {
                let Some(batch) = stream.next().transpose()? else {
                    return self.check_rows(self.done == self.rows).map(|()| None);
                };
                arrays.extend_from_slice(batch.columns());
                batch.num_rows()
            }
            None if self.done == self.rows => return Ok(None),
            None => {
                let batch_rows = BATCH_VALUES / self.columns.len().max(1);
                batch_rows.max(LEAST_BATCH_ROWS).min(self.rows - self.done)
            }
        };
        let rows = self.done..self.done + count;
        self.done = rows.end;
        self.check_rows(self.done <= self.rows)?;
        let parts = Python::try_attach(|py| {
            let parts = self.columns.iter().map(|column| column.part(py, &rows));
            parts.collect::<Result<Vec<_>, _>>()
        });
        let ended = || ArrowError::ComputeError("Python has ended".into());
        arrays.extend(parts.ok_or_else(ended)??);
        RecordBatch::try_new(self.schema(), arrays).map(Some)
    }

    /// A stream need not know its length before it is read.
    fn check_rows(&self, lengths_agree: bool) -> Result<(), ArrowError> {
        if lengths_agree || self.columns.is_empty() {
            return Ok(());
        }
        let problem = format!("y has {} rows, but X has another number", self.rows);
        Err(ArrowError::InvalidArgumentError(problem))
    }
}

impl Iterator for Batches {
    type Item = Result<RecordBatch, ArrowError>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_batch().transpose()
    }
}

impl RecordBatchReader for Batches {
    fn schema(&self) -> SchemaRef {
        Arc::clone(&self.schema)
    }
}

//! Rows that have been read.

use std::sync::Arc;

use ip_data::{Dataset, Features, Note, Table, Values};
use ndarray::{Array2, ArrayView2, Axis};
use numpy::PyReadonlyArray2;
use pyo3::prelude::*;

use crate::error::Keywords;

#[derive(FromPyObject)]
pub enum Numbers<'py> {
    Doubles(PyReadonlyArray2<'py, f64>),
    Singles(PyReadonlyArray2<'py, f32>),
}

impl Numbers<'_> {
    /// A table of the columns at these places, which skips type inference.
    pub fn table(&self, py: Python, names: Vec<String>, places: &[usize]) -> Features {
        let values: Values = match self {
            Self::Doubles(array) => columns_at(py, array.as_array(), places).into(),
            Self::Singles(array) => columns_at(py, array.as_array(), places).into(),
        };
        Features::Table(Table::of_numbers(names, values))
    }
}

fn columns_at<T: Copy + Default + Send + Sync>(
    py: Python,
    array: ArrayView2<T>,
    places: &[usize],
) -> Array2<T> {
    py.detach(|| {
        let mut cells = Vec::with_capacity(array.nrows() * places.len());
        for row in array.axis_iter(Axis(0)) {
            cells.extend(places.iter().map(|&place| row[place]));
        }
        Array2::from_shape_vec((array.nrows(), places.len()), cells).expect("whole rows")
    })
}

/// A dataset, with what its reader had to say.
#[pyclass(frozen, module = "indet._indet")]
pub struct Data {
    pub dataset: Arc<Dataset>,
    pub notes: Vec<Note>,
}

impl Data {
    pub fn new(dataset: Dataset, notes: Vec<Note>) -> Self {
        Self {
            dataset: Arc::new(dataset),
            notes,
        }
    }
}

#[pymethods]
impl Data {
    #[getter]
    fn rows(&self) -> usize {
        self.dataset.rows()
    }

    /// What was left out or assumed.
    fn warnings(&self) -> Vec<String> {
        let is_notable = |note: &&Note| !matches!(note, Note::PixelScale(_));
        let notable = self.notes.iter().filter(is_notable);
        notable.map(|note| note.worded(&Keywords)).collect()
    }

    /// The place of each row in what was read, where some may have been left out.
    fn records(&self) -> Vec<usize> {
        let rows = 0..self.dataset.rows();
        rows.map(|row| self.dataset.record_of(row)).collect()
    }

    /// For each class, the place of a row of it in what was read.
    fn class_records(&self) -> Vec<usize> {
        let labels = self.dataset.labels.iter();
        let by_class = labels.flat_map(|named| named.labels.rows_by_class());
        let record = |rows: Vec<usize>| Some(self.dataset.record_of(*rows.first()?));
        by_class.filter_map(record).collect()
    }
}

//! Reading frames and arrays by the rules for files.

use std::sync::Arc;

use ip_data::{CellRules, Dataset, DateOrder, DecimalMark, Features, Known, Roles, Task, Wanted};
use ip_pipeline::Splitting;
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use serde::Deserialize;

use crate::batches::{Batches, Column, Stream};
use crate::data::Data;
use crate::error::{exception, value_error};
use crate::model::Model;
use crate::{keywords, threads};

#[derive(Deserialize, Default, PartialEq)]
#[serde(rename_all = "lowercase")]
enum BadCells {
    #[default]
    Error,
    Missing,
}

/// The keywords that say how columns are read.
#[derive(Deserialize, Default)]
#[serde(default)]
struct Keywords {
    label: Option<String>,
    task: Option<Task>,
    weight: Option<String>,
    groups: Vec<String>,
    time: Option<String>,
    id: Vec<String>,
    ignore: Vec<String>,
    numeric: Vec<String>,
    categorical: Vec<String>,
    text: Vec<String>,
    missing: Option<Vec<String>>,
    bad_cells: BadCells,
    decimal: Option<DecimalMark>,
    date_order: Option<DateOrder>,
    /// The number of columns, if they have no names of their own.
    positions: Option<usize>,
    columns_optional: bool,
}

impl Keywords {
    fn rules(&self) -> CellRules {
        CellRules {
            bad_cells_missing: self.bad_cells == BadCells::Missing,
            missing: self.missing.clone(),
            decimal_mark: self.decimal,
            date_order: self.date_order,
        }
    }

    fn roles(&self) -> Roles {
        Roles {
            task: Some(self.task.unwrap_or(Task::Classes)),
            label: self.label.clone(),
            label_optional: self.label.is_none(),
            ignore: self.ignore.clone(),
            numeric: self.numeric.clone(),
            categorical: self.categorical.clone(),
            text: self.text.clone(),
            ids: self.id.clone(),
            groups: self.groups.clone(),
            time: self.time.clone(),
            weight: self.weight.clone(),
        }
    }

    /// Only `y` is a label: a column of X that has the label's name is not.
    fn labelling(&self, known: Known) -> Known {
        Known {
            label: self.label.clone().unwrap_or_else(|| NO_COLUMN.into()),
            labelled: self.label.is_some(),
            weight: self.weight.clone(),
            weight_optional: false,
            columns_optional: self.columns_optional,
            ..known
        }
    }
}

const NO_COLUMN: &str = "(no label)";

/// Whose columns the rows must have: a fitted model's, or those of training rows.
#[derive(FromPyObject)]
pub enum Like<'py> {
    Model(Bound<'py, Model>),
    Data(Bound<'py, Data>),
}

struct Request {
    keywords: Keywords,
    /// None for training rows.
    known: Option<Known>,
}

impl Request {
    fn wanted<'a>(&'a self, roles: &'a Roles) -> Wanted<'a> {
        let known = self.known.as_ref();
        known.map_or(Wanted::All(roles), Wanted::Known)
    }

    fn read(&self, batches: Batches, wanted: Wanted) -> PyResult<Data> {
        let mut notes = Vec::new();
        let rules = self.keywords.rules();
        let mut dataset = ip_data::from_arrow(batches, wanted, &rules, &mut |it| notes.push(it))
            .map_err(exception)?;
        if let Features::Table(table) = &mut dataset.features {
            table.positions = self.keywords.positions;
        }
        Ok(Data::new(dataset, notes))
    }

    /// `beside` has the labels and any weights.
    fn label_images(&self, images: Features, beside: Batches) -> PyResult<Dataset> {
        let known = self.keywords.labelling(Known::default());
        let labelled = self.read(beside, Wanted::Known(&known))?.dataset;
        let labels = Arc::unwrap_or_clone(labelled).labels;
        if labels.as_ref().map(|named| named.labels.rows()) != Some(images.inputs().row_count()) {
            return Err(value_error(
                "every image needs a label and a weight above 0; leave the others out",
            ));
        }
        Ok(Dataset {
            features: images,
            labels,
        })
    }
}

/// How rows are to be read.
#[pyclass(frozen, module = "indet._indet")]
pub struct Reading(Arc<Request>);

#[pymethods]
impl Reading {
    #[new]
    fn new(py: Python, keywords: &str, like: Option<Like>, threads: usize) -> PyResult<Self> {
        let keywords: Keywords = keywords::parse(keywords)?;
        let known = match like {
            None => None,
            Some(Like::Model(model)) => Some(model.get().pipeline.known(false)),
            Some(Like::Data(training)) => {
                let training = &training.get().dataset;
                let columns = || Splitting::validation_columns(training).map_err(exception);
                Some(threads::detached(py, threads, columns)?)
            }
        };
        let known = known.map(|known| keywords.labelling(known));
        Ok(Self(Arc::new(Request { keywords, known })))
    }

    /// `names` are those of the stream's columns and then of the others. Each has `rows` rows.
    fn table(
        &self,
        py: Python,
        names: Vec<String>,
        stream: Option<Bound<Stream>>,
        columns: Vec<Column>,
        rows: Option<usize>,
        threads: usize,
    ) -> PyResult<Data> {
        let rows = rows.unwrap_or(usize::MAX);
        let batches = Batches::new(py, names, stream.as_ref().map(Bound::get), columns, rows)?;
        let request = Arc::clone(&self.0);
        threads::for_rows(py, rows, threads, move || {
            request.read(batches, request.wanted(&request.keywords.roles()))
        })
    }

    /// None if the values are not those of images. `columns` are the labels and any weights.
    fn images(
        &self,
        py: Python,
        array: ImageArray,
        names: Vec<String>,
        columns: Vec<Column>,
        threads: usize,
    ) -> PyResult<Option<Data>> {
        let ImageArray(bytes, element, axes) = array;
        let bytes = bytes.as_slice()?;
        let bytes = py.detach(|| bytes.to_vec());
        let rows = axes.first().copied().unwrap_or_default();
        let beside = Batches::new(py, names, None, columns, rows)?;
        let request = Arc::clone(&self.0);
        let work = move || {
            let roles = Roles::default();
            let wanted = request.wanted(&roles);
            let mut notes = Vec::new();
            let mut note = |note| notes.push(note);
            let images = ip_data::images_from_array(bytes, &element, &axes, wanted, &mut note);
            let Some(features) = images.map_err(exception)? else {
                return Ok(None);
            };
            let dataset = match request.keywords.label {
                Some(_) => request.label_images(features, beside)?,
                None => Dataset {
                    features,
                    labels: None,
                },
            };
            Ok(Some(Data::new(dataset, notes)))
        };
        threads::interruptible(py, threads, work, || Ok(()))
    }
}

/// An array's bytes, NumPy's name for its type, and its shape.
#[derive(FromPyObject)]
pub struct ImageArray<'py>(PyReadonlyArray1<'py, u8>, String, Vec<usize>);

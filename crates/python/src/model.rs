//! A fitted model. Classes are in its own order, and nested results are JSON.

use std::path::PathBuf;
use std::sync::Arc;

use ip_data::{Dataset, Note, Store};
use ip_nn::Device;
use ip_pipeline::drift::Monitor;
use ip_pipeline::{DecisionRule, Embedding, Error, Pipeline, TrainingData};
use ndarray::Array2;
use numpy::{IntoPyArray, PyArray1, PyArray2};
use pyo3::prelude::*;
use pyo3::types::PyType;
use serde::Deserialize;
use serde_json::json;

use crate::data::{Data, Numbers};
use crate::error::{exception, value_error};
use crate::explainer::LazyExplainer;
use crate::keywords::to_json;
use crate::threads;

#[derive(Deserialize, Default, Clone, Copy)]
#[serde(rename_all = "lowercase")]
pub enum DeviceName {
    #[default]
    Cpu,
    Cuda,
}

impl From<DeviceName> for Device {
    fn from(name: DeviceName) -> Self {
        match name {
            DeviceName::Cpu => Self::Cpu,
            DeviceName::Cuda => Self::Cuda,
        }
    }
}

/// A frozen encoder's features are cached where the command line caches them.
pub fn embedding(read_only: bool) -> Embedding {
    Embedding {
        cache: Store::from_env().ok().map(|store| store.feature_cache()),
        read_only,
        progress: None,
    }
}

fn rule(json: &str) -> PyResult<DecisionRule> {
    serde_json::from_str(json).map_err(value_error)
}

fn training_data(
    pipeline: &Pipeline,
    training: Option<Arc<Dataset>>,
) -> PyResult<Option<TrainingData<'_>>> {
    let Some(rows) = training else {
        return Ok(pipeline.album().map(TrainingData::Album));
    };
    let found = pipeline.find_training_data(Arc::unwrap_or_clone(rows));
    found.map(Some).map_err(exception)
}

#[pyclass(frozen, module = "indet._indet")]
pub struct Model {
    pub pipeline: Arc<Pipeline>,
    explainer: Arc<LazyExplainer>,
}

impl Model {
    pub fn new(pipeline: Pipeline) -> Self {
        let pipeline = Arc::new(pipeline.with_embedding(embedding(true)));
        Self {
            explainer: Arc::new(LazyExplainer::new(Arc::clone(&pipeline))),
            pipeline,
        }
    }

    /// For predictions, which on a few rows of a table are too quick to be worth a thread.
    fn ask_quickly<T: Send + 'static>(
        &self,
        data: &Bound<Data>,
        threads: usize,
        question: impl FnOnce(&Pipeline, &Dataset) -> Result<T, Error> + Send + 'static,
    ) -> PyResult<T> {
        let ask =
            move |pipeline: &Pipeline, rows: &Dataset| question(pipeline, rows).map_err(exception);
        if self.pipeline.encoder().is_some() {
            return self.ask(data, threads, ask);
        }
        let pipeline = Arc::clone(&self.pipeline);
        let rows = Arc::clone(&data.get().dataset);
        threads::for_rows(data.py(), rows.rows(), threads, move || {
            ask(&pipeline, &rows)
        })
    }

    fn ask<T: Send + 'static>(
        &self,
        data: &Bound<Data>,
        threads: usize,
        question: impl FnOnce(&Pipeline, &Dataset) -> PyResult<T> + Send + 'static,
    ) -> PyResult<T> {
        let pipeline = Arc::clone(&self.pipeline);
        let rows = Arc::clone(&data.get().dataset);
        let work = move || question(&pipeline, &rows);
        threads::interruptible(data.py(), threads, work, || Ok(()))
    }
}

type Vector<'py> = Bound<'py, PyArray1<f64>>;
type Matrix<'py> = Bound<'py, PyArray2<f64>>;

#[pymethods]
impl Model {
    /// From a model file's contents, as in a pickle.
    #[new]
    fn from_bytes(py: Python, bytes: &[u8]) -> PyResult<Self> {
        threads::detached(py, 1, || Pipeline::from_bytes(bytes).map_err(exception)).map(Self::new)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyType>, (Vec<u8>,))> {
        let bytes = threads::detached(py, 1, || Ok(self.pipeline.to_bytes()))?;
        Ok((py.get_type::<Self>(), (bytes,)))
    }

    #[staticmethod]
    fn open(py: Python, path: PathBuf, device: &str, threads: usize) -> PyResult<Self> {
        let device: DeviceName = serde_json::from_value(device.into())
            .map_err(|error| value_error(format_args!("`device=`: {error}")))?;
        let open = || Pipeline::open(path)?.on(device.into());
        threads::detached(py, threads, || open().map_err(exception)).map(Self::new)
    }

    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        threads::detached(py, 1, || self.pipeline.save(path).map_err(exception))
    }

    #[getter]
    fn name(&self) -> &str {
        self.pipeline.settings().name()
    }

    fn description(&self) -> PyResult<String> {
        to_json(self.pipeline.description())
    }

    /// The rows of an array whose columns at `places` are the model's, and all hold numbers.
    fn numbers(&self, py: Python, array: Numbers, places: Vec<usize>) -> Data {
        let columns = self.pipeline.description().schema.columns().iter();
        let names = columns.map(|column| column.name.clone()).collect();
        let dataset = Dataset {
            features: array.table(py, names, &places),
            labels: None,
        };
        Data::new(dataset, Vec::new())
    }

    fn log_probabilities<'py>(
        &self,
        data: &Bound<'py, Data>,
        threads: usize,
    ) -> PyResult<Matrix<'py>> {
        let logs = self.ask_quickly(data, threads, |pipeline, rows| {
            let logs = pipeline.log_probabilities(&rows.features)?;
            Ok(logs.view().to_owned())
        })?;
        Ok(logs.into_pyarray(data.py()))
    }

    fn novelty<'py>(&self, data: &Bound<'py, Data>, threads: usize) -> PyResult<Vector<'py>> {
        let novelty = self.ask_quickly(data, threads, |pipeline, rows| {
            Ok(match pipeline.description().amounts {
                Some(_) => pipeline.forecast(&rows.features)?.novelty,
                None => pipeline.predict(&rows.features)?.novelty,
            })
        })?;
        Ok(novelty.into_pyarray(data.py()))
    }

    fn means<'py>(&self, data: &Bound<'py, Data>, threads: usize) -> PyResult<Vector<'py>> {
        let ask = |pipeline: &Pipeline, rows: &Dataset| pipeline.means(&rows.features);
        let means = self.ask_quickly(data, threads, ask)?;
        Ok(means.into_pyarray(data.py()))
    }

    fn intervals<'py>(
        &self,
        data: &Bound<'py, Data>,
        coverage: f64,
        threads: usize,
    ) -> PyResult<Matrix<'py>> {
        let intervals = self.ask_quickly(data, threads, move |pipeline, rows| {
            Ok(pipeline.forecast(&rows.features)?.intervals(coverage)?)
        })?;
        Ok(Array2::from(intervals).into_pyarray(data.py()))
    }

    fn quantiles<'py>(
        &self,
        data: &Bound<'py, Data>,
        levels: Vec<f64>,
        threads: usize,
    ) -> PyResult<Matrix<'py>> {
        let quantiles = self.ask_quickly(data, threads, move |pipeline, rows| {
            Ok(pipeline.forecast(&rows.features)?.quantiles(&levels)?)
        })?;
        Ok(quantiles.into_pyarray(data.py()))
    }

    fn evaluate_amounts(
        &self,
        data: &Bound<Data>,
        coverage: f64,
        threads: usize,
    ) -> PyResult<String> {
        self.ask(data, threads, move |pipeline, rows| {
            let scores = pipeline.evaluate_amounts(rows, coverage);
            to_json(&scores.map_err(exception)?)
        })
    }

    fn decide(&self, data: &Bound<Data>, rule_json: &str, threads: usize) -> PyResult<String> {
        let decider = self.pipeline.decider(&rule(rule_json)?);
        let decider = decider.map_err(value_error)?;
        self.ask(data, threads, move |pipeline, rows| {
            let logs = pipeline.log_probabilities(&rows.features);
            to_json(&decider.decide(&logs.map_err(exception)?))
        })
    }

    /// Each row's strongest reasons for its prediction, or under costs for its decision.
    fn reasons(
        &self,
        data: &Bound<Data>,
        count: usize,
        rule_json: &str,
        threads: usize,
    ) -> PyResult<String> {
        let rule = rule(rule_json)?;
        let needs_decider = !self.pipeline.predicts_amounts() || !rule.costs.is_empty();
        let decider = needs_decider.then(|| self.pipeline.decider(&rule));
        let decider = decider.transpose().map_err(value_error)?;
        let explainer = Arc::clone(&self.explainer);
        let reasons = move |pipeline: &Pipeline, rows: &Dataset| -> Result<_, Error> {
            let explainer = explainer.get()?;
            let contributions = match decider {
                Some(decider) => {
                    let classes = decider.choices(&pipeline.log_probabilities(&rows.features)?);
                    explainer.contributions(&rows.features, &classes)?
                }
                None => explainer.contributions_to_means(&rows.features)?,
            };
            Ok(explainer.strongest(&rows.features, &contributions, count))
        };
        self.ask(data, threads, move |pipeline, rows| {
            to_json(&reasons(pipeline, rows).map_err(exception)?)
        })
    }

    fn drivers(&self, data: &Bound<Data>, threads: usize) -> PyResult<String> {
        let explainer = Arc::clone(&self.explainer);
        self.ask(data, threads, move |_, rows| {
            let explainer = explainer.get().map_err(exception)?;
            to_json(&explainer.drivers(&rows.features).map_err(exception)?)
        })
    }

    fn explain(
        &self,
        data: &Bound<Data>,
        row: usize,
        count: usize,
        training: Option<Bound<Data>>,
        threads: usize,
    ) -> PyResult<String> {
        let training = training.map(|rows| Arc::clone(&rows.get().dataset));
        let explainer = Arc::clone(&self.explainer);
        self.ask(data, threads, move |pipeline, rows| {
            let features = rows.features.select(&[row]);
            let explainer = explainer.get().map_err(exception)?;
            let mut explanation = explainer.explain(&features, 0, count).map_err(exception)?;
            if let Some(training) = training_data(pipeline, training)? {
                training.complete(&mut explanation).map_err(exception)?;
            }
            let novel_columns = pipeline.novel_columns(&features, 0).map_err(exception)?;
            let mut found = json!(explanation);
            found["novel_columns"] = json!(novel_columns);
            Ok(found.to_string())
        })
    }

    fn drift(&self, data: &Bound<Data>, threads: usize) -> PyResult<String> {
        let notes = data.get().notes.clone();
        self.ask(data, threads, move |pipeline, rows| {
            let mut monitor = Monitor::new(pipeline);
            for note in &notes {
                if let Note::BadCellsMissing(cells) = note {
                    monitor.add_bad_cells(cells);
                }
            }
            monitor.add(&rows.features).map_err(exception)?;
            to_json(&monitor.report().map_err(exception)?)
        })
    }

    fn report(
        &self,
        data: &Bound<Data>,
        title: String,
        rule_json: &str,
        training: Option<Bound<Data>>,
        threads: usize,
    ) -> PyResult<String> {
        let rule = rule(rule_json)?;
        let training = training.map(|rows| Arc::clone(&rows.get().dataset));
        self.ask(data, threads, move |pipeline, data| {
            let training = training_data(pipeline, training)?;
            let report = ip_report::Report {
                title: &title,
                pipeline,
                data,
                training: training.as_ref(),
                rule,
            };
            report.html().map_err(value_error)
        })
    }
}

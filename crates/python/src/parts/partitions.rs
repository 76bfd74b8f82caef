//! Fitting on partitions.

use std::sync::Arc;

use ip_pipeline::{FieldStatistics, Splitting};
use pyo3::prelude::*;

use crate::data::Data;
use crate::error::{exception, value_error};
use crate::keywords::to_json;
use crate::model::Model;
use crate::threads;
use crate::training::Training;

#[pyfunction]
pub fn sampling_rates(class_rows: Vec<usize>, sample_rows: usize) -> Vec<f64> {
    ip_pipeline::sampling_rates(&class_rows, sample_rows)
}

#[pyfunction]
pub fn check_mergeable(training: &Bound<Training>) -> PyResult<()> {
    training.get().recipe().check_mergeable().map_err(exception)
}

/// The statistics of the rows so far. They travel as JSON.
#[pyclass(module = "indet._indet.parts")]
#[derive(Default)]
pub struct Total {
    statistics: Option<FieldStatistics>,
}

impl Total {
    fn add(&mut self, part: FieldStatistics) -> PyResult<()> {
        match &mut self.statistics {
            Some(total) => total.merge(&part).map_err(exception)?,
            None => self.statistics = Some(part),
        }
        Ok(())
    }
}

#[pymethods]
impl Total {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    /// It uses one thread, as Spark runs a task on each core.
    fn add_rows(&mut self, draft: &Bound<Model>, data: &Bound<Data>) -> PyResult<()> {
        let pipeline = &draft.get().pipeline;
        let rows = &data.get().dataset;
        let summarise = || pipeline.summarise(rows).map_err(exception);
        self.add(threads::detached(draft.py(), 1, summarise)?)
    }

    fn add_json(&mut self, json: &str) -> PyResult<()> {
        let part: Option<FieldStatistics> = serde_json::from_str(json).map_err(value_error)?;
        part.map_or(Ok(()), |part| self.add(part))
    }

    fn json(&self) -> PyResult<String> {
        to_json(&self.statistics)
    }

    /// The model of these rows, with the draft's annotation.
    fn fit(
        &self,
        training: &Bound<Training>,
        draft: &Bound<Model>,
        sample: &Bound<Data>,
        independent_rows: bool,
        threads: usize,
    ) -> PyResult<Model> {
        let statistics = self.statistics.clone();
        let statistics = statistics.ok_or_else(|| value_error("there are no rows to train on"))?;
        let recipe = training.get().recipe();
        let annotation = draft.get().pipeline.description().annotation.clone();
        let sample = Arc::clone(&sample.get().dataset);
        let work = move || {
            let splitting = Splitting {
                independent_rows,
                ..Splitting::default()
            };
            let fitted = recipe.fit_merged(&sample, splitting, &statistics);
            fitted.map_err(exception)
        };
        let pipeline = threads::interruptible(draft.py(), threads, work, || Ok(()))?;
        Ok(Model::new(
            pipeline.with_annotation(annotation.unwrap_or_default()),
        ))
    }
}

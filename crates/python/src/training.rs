//! Fitting and auditing, with progress and Ctrl-C.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use ip_data::{Dataset, Store};
use ip_nn::{Observer, Progress};
use ip_pipeline::{
    Backbone, Error, ImageRecipe, ModelChoice, Options, Recipe, ResNet50, SmallCnn, Splitting,
};
use pyo3::prelude::*;
use serde::Deserialize;

use crate::data::Data;
use crate::error::{exception, value_error};
use crate::model::{DeviceName, Model, embedding};
use crate::{keywords, threads};

#[derive(Deserialize, Default, PartialEq)]
#[serde(rename_all = "lowercase")]
enum RecipeName {
    #[default]
    Default,
    Paper,
}

#[derive(Deserialize, Default, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Encoder {
    #[default]
    Mlp,
    Cnn,
    Resnet50,
}

/// The keywords that say what to fit.
#[derive(Deserialize, Default)]
#[serde(default)]
struct Keywords {
    model: Option<String>,
    recipe: RecipeName,
    seed: u64,
    false_alarms: Option<f64>,
    independent_rows: bool,
    encoder: Encoder,
    fine_tune: bool,
    weights: Option<PathBuf>,
    image_size: Option<usize>,
    thumbnails: bool,
    device: DeviceName,
    #[serde(flatten)]
    options: Options,
}

impl Keywords {
    /// `weights` are ResNet-50's. A recipe can be checked without them.
    fn recipe(&self, weights: Vec<u8>) -> Recipe {
        let encoder: Option<Arc<dyn Backbone>> = match self.encoder {
            Encoder::Mlp => None,
            Encoder::Cnn => Some(Arc::new(SmallCnn)),
            Encoder::Resnet50 => Some(Arc::new(ResNet50 {
                weights: weights.into(),
                fine_tune: self.fine_tune,
            })),
        };
        let model = self.model.clone();
        Recipe {
            model: model.map_or(ModelChoice::Best, ModelChoice::Named),
            paper: self.recipe == RecipeName::Paper,
            trains_on_every_row: false,
            seed: Some(self.seed),
            false_alarms: self.false_alarms,
            options: self.options.clone(),
            images: ImageRecipe {
                encoder,
                image_size: self.image_size,
                thumbnails: self.thumbnails,
                checkpoints: Store::from_env().ok().map(|store| store.checkpoints()),
                embedding: embedding(false),
            },
            device: self.device.into(),
        }
    }

    fn weights_for(&self, data: &Dataset) -> Result<Vec<u8>, ip_data::Error> {
        if self.encoder != Encoder::Resnet50 || data.features.image_shape().is_none() {
            return Ok(Vec::new());
        }
        match &self.weights {
            Some(path) => std::fs::read(path).map_err(ip_data::Error::io(path)),
            None => Store::from_env()?.resnet50_weights(&mut |_| {}),
        }
    }
}

/// What a run and the thread that waits for it tell each other.
#[derive(Default)]
struct Status {
    latest: Mutex<Option<Progress>>,
    is_cancelled: AtomicBool,
}

impl Status {
    fn observe(&self, progress: &Progress) -> ControlFlow<()> {
        *self.latest.lock().unwrap_or_else(PoisonError::into_inner) = Some(*progress);
        if self.is_cancelled.load(Ordering::Relaxed) {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    }

    fn latest(&self) -> Option<Progress> {
        *self.latest.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The rows of a run. `groups` and `times` are for images, as a table holds its own.
#[derive(FromPyObject)]
pub struct Rows {
    data: Py<Data>,
    validation: Option<Py<Data>>,
    groups: Option<Vec<u32>>,
    times: Option<Vec<f64>>,
}

/// A recipe that has been checked.
#[pyclass(frozen, module = "indet._indet")]
pub struct Training {
    keywords: Arc<Keywords>,
    threads: usize,
    #[pyo3(get)]
    needs_labels: bool,
}

#[pymethods]
impl Training {
    #[new]
    fn new(keywords: &str, threads: usize) -> PyResult<Self> {
        let keywords: Keywords = keywords::parse(keywords)?;
        let is_resnet = keywords.encoder == Encoder::Resnet50;
        if !is_resnet && (keywords.fine_tune || keywords.weights.is_some()) {
            return Err(value_error(
                "`fine_tune=` and `weights=` need `encoder=\"resnet50\"`",
            ));
        }
        let recipe = keywords.recipe(Vec::new());
        recipe.device.check().map_err(exception)?;
        let settings = recipe.settings(false).map_err(exception)?;
        Ok(Self {
            keywords: Arc::new(keywords),
            threads,
            needs_labels: settings.needs_labels(),
        })
    }

    /// The model keeps `annotation`, which is JSON.
    fn fit(&self, rows: Rows, annotation: &str, show: &Bound<PyAny>) -> PyResult<Model> {
        let annotation = serde_json::from_str(annotation).map_err(value_error)?;
        let pipeline = self.run(rows, show, Recipe::fit_with)?;
        pipeline.delete_checkpoint();
        Ok(Model::new(pipeline.with_annotation(annotation)))
    }

    fn audit(&self, rows: Rows, show: &Bound<PyAny>) -> PyResult<String> {
        if rows.data.get().dataset.amounts().is_some() {
            return keywords::to_json(&self.run(rows, show, Recipe::audit_amounts)?);
        }
        keywords::to_json(&self.run(rows, show, Recipe::audit_with)?)
    }
}

impl Training {
    /// The recipe for a table.
    pub fn recipe(&self) -> Recipe {
        self.keywords.recipe(Vec::new())
    }

    /// Calls `show` with the step and the steps now and then, or with zeros before the first.
    fn run<T: Send + 'static>(
        &self,
        rows: Rows,
        show: &Bound<PyAny>,
        train: fn(&Recipe, &Dataset, Splitting, &mut Observer) -> Result<T, Error>,
    ) -> PyResult<T> {
        let status = Arc::new(Status::default());
        let observed = Arc::clone(&status);
        let keywords = Arc::clone(&self.keywords);
        let Rows {
            data,
            validation,
            groups,
            times,
        } = rows;
        let data = Arc::clone(&data.get().dataset);
        let validation = validation.map(|rows| Arc::clone(&rows.get().dataset));
        let work = move || {
            let recipe = keywords.recipe(keywords.weights_for(&data).map_err(exception)?);
            let splitting = Splitting {
                groups: groups.as_deref(),
                times: times.as_deref(),
                validation: validation.as_deref(),
                independent_rows: keywords.independent_rows,
            };
            let mut observer = |progress: &Progress| observed.observe(progress);
            train(&recipe, &data, splitting, &mut observer).map_err(exception)
        };
        let tick = || {
            let steps = status.latest().map(|at| (at.step, at.steps));
            show.call1(steps.unwrap_or_default()).map(drop)
        };
        let result = threads::interruptible(show.py(), self.threads, work, tick);
        // After Ctrl-C the run is still going, and ends at its next step.
        status.is_cancelled.store(true, Ordering::Relaxed);
        result
    }
}

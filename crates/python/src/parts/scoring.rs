//! The columns of `indet predict`, for a batch of Spark's.

use ip_data::{OutputFormat, PredictionColumns, PredictionWriter};
use ip_pipeline::{DecisionRule, Predictor};
use pyo3::prelude::*;

use crate::data::Data;
use crate::error::{exception, value_error};
use crate::model::Model;
use crate::threads;

/// An Arrow file with one row for each record of `data`, or without data the columns alone. It uses
/// one thread, as Spark runs a task on each core.
#[pyfunction]
pub fn prediction_columns(
    model: &Bound<Model>,
    data: Option<Bound<Data>>,
    rule_json: &str,
) -> PyResult<Vec<u8>> {
    let pipeline = &model.get().pipeline;
    let description = pipeline.description();
    let rule: DecisionRule = serde_json::from_str(rule_json).map_err(value_error)?;
    let predictor = if pipeline.predicts_amounts() && rule.costs.is_empty() {
        Predictor::of_amounts(pipeline, rule.coverage, &[]).map_err(exception)?
    } else {
        Predictor::of_classes(pipeline, pipeline.decider(&rule).map_err(value_error)?)
    };
    let rows = data.as_ref().map(|data| &*data.get().dataset);
    threads::detached(model.py(), 1, || {
        let no_rows = description.schema.no_rows();
        let predicted = predictor.predict(rows.map_or(&no_rows, |rows| &rows.features));
        let predicted = predicted.map_err(exception)?;
        let columns = PredictionColumns {
            novelty: Some((&predicted.novelty, description.novelty_threshold)),
            extra: &predicted.extra,
            skipped_rows: rows.map_or_default(|rows| rows.skipped_rows()),
            ..PredictionColumns::default()
        };
        let mut file = Vec::new();
        let mut writer =
            PredictionWriter::with_format(&mut file, &description.classes, OutputFormat::Arrow);
        predicted.write(&mut writer, columns)?;
        writer.finish()?;
        Ok(file)
    })
}

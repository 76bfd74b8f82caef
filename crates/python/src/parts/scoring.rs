//! The columns of `indet predict`, for a batch of Spark's.

use ip_data::{ExtraColumn, OutputFormat, PredictionColumns, PredictionWriter};
use ip_pipeline::{DecisionColumn, DecisionRule};
use ip_prob::Predictions;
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
    let decider = pipeline.decider(&rule).map_err(value_error)?;
    let rows = data.as_ref().map(|data| &*data.get().dataset);
    threads::detached(model.py(), 1, || {
        let predicted = match rows {
            Some(rows) => pipeline.predict(&rows.features).map_err(exception)?,
            None => Predictions::concatenate(description.classes.len(), Vec::new()),
        };
        let logs = &predicted.log_probabilities;
        let as_extra = |column: DecisionColumn| ExtraColumn::text(column.name, column.cells);
        let extra = Vec::from_iter(decider.columns(logs).into_iter().map(as_extra));
        let columns = PredictionColumns {
            novelty: Some((&predicted.novelty, description.novelty_threshold)),
            extra: &extra,
            skipped_rows: rows.map_or_default(|rows| rows.skipped_rows()),
            ..PredictionColumns::default()
        };
        let mut file = Vec::new();
        let mut writer =
            PredictionWriter::with_format(&mut file, &description.classes, OutputFormat::Arrow);
        writer.write(logs, columns)?;
        writer.finish()?;
        Ok(file)
    })
}

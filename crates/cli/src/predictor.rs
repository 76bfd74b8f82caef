//! The columns that `predict` writes for a batch, whether of classes or of amounts.

use std::io::{self, Write};

use anyhow::Result;
use ip_data::{
    ExtraColumn, Features, INTERVAL_HEADINGS, PredictionColumns, PredictionWriter, quantile_heading,
};
use ip_pipeline::{Decider, DecisionColumn, Error, Explainer, Pipeline};
use ip_prob::LogProbabilities;
use ip_terminal::failure::Usage;

use crate::decisions::DecisionOptions;
use crate::reasons;

pub struct Predictor<'a> {
    pipeline: &'a Pipeline,
    request: Request,
    /// With the number of reasons a row.
    explainer: Option<(Explainer<'a>, usize)>,
}

enum Request {
    Classes(Decider),
    Amounts {
        coverage: Option<f64>,
        levels: Vec<f64>,
    },
}

pub struct Predicted {
    pub outputs: Outputs,
    pub novelty: Vec<f64>,
    pub extra: Vec<ExtraColumn>,
}

pub enum Outputs {
    Classes(LogProbabilities),
    Amounts(Vec<f64>),
}

impl Outputs {
    pub fn write(
        &self,
        writer: &mut PredictionWriter<impl Write>,
        columns: PredictionColumns,
    ) -> io::Result<()> {
        match self {
            Self::Classes(logs) => writer.write(logs, columns),
            Self::Amounts(means) => writer.write_amounts(means, columns),
        }
    }
}

impl<'a> Predictor<'a> {
    /// Checks the options against the model.
    pub fn new(
        pipeline: &'a Pipeline,
        decisions: &DecisionOptions,
        quantiles: &[f64],
        reasons: usize,
    ) -> Result<Self> {
        let request = if pipeline.predicts_amounts() {
            ip_pipeline::check_levels(quantiles)?;
            let mut levels = quantiles.to_vec();
            levels.sort_by(f64::total_cmp);
            levels.dedup();
            let coverage = decisions.coverage_of_amounts()?;
            Request::Amounts { coverage, levels }
        } else if quantiles.is_empty() {
            Request::Classes(decisions.decider(pipeline)?)
        } else {
            return Err(Usage("--quantiles applies to amounts, not to classes".into()).into());
        };
        let explainer = (reasons > 0).then(|| pipeline.explainer()).transpose()?;
        Ok(Self {
            pipeline,
            request,
            explainer: explainer.map(|explainer| (explainer, reasons)),
        })
    }

    pub fn predict(&self, features: &Features) -> Result<Predicted, Error> {
        match &self.request {
            Request::Classes(decider) => self.classes(features, decider),
            Request::Amounts { coverage, levels } => self.amounts(features, *coverage, levels),
        }
    }

    fn classes(&self, features: &Features, decider: &Decider) -> Result<Predicted, Error> {
        let predicted = self.pipeline.predict(features)?;
        let logs = predicted.log_probabilities;
        let as_extra = |column: DecisionColumn| ExtraColumn::text(column.name, column.cells);
        let mut extra = Vec::from_iter(decider.columns(&logs).into_iter().map(as_extra));
        if let Some((explainer, count)) = &self.explainer {
            let found = explainer.contributions(features, &decider.choices(&logs))?;
            extra.extend(reasons::columns(explainer, features, &found, *count));
        }
        Ok(Predicted {
            outputs: Outputs::Classes(logs),
            novelty: predicted.novelty,
            extra,
        })
    }

    fn amounts(
        &self,
        features: &Features,
        coverage: Option<f64>,
        levels: &[f64],
    ) -> Result<Predicted, Error> {
        let forecast = self.pipeline.forecast(features)?;
        let mut extra = Vec::new();
        if let Some(coverage) = coverage {
            let intervals = forecast.intervals(coverage)?;
            for (end, heading) in INTERVAL_HEADINGS.into_iter().enumerate() {
                let ends = intervals.iter().map(|interval| interval[end]);
                extra.push(ExtraColumn::numbers(heading, ends));
            }
        }
        if !levels.is_empty() {
            for (&level, own) in levels.iter().zip(forecast.quantiles(levels)?.columns()) {
                extra.push(ExtraColumn::numbers(quantile_heading(level), own.to_vec()));
            }
        }
        if let Some((explainer, count)) = &self.explainer {
            let found = explainer.contributions_to_means(features)?;
            extra.extend(reasons::columns(explainer, features, &found, *count));
        }
        Ok(Predicted {
            outputs: Outputs::Amounts(forecast.means()),
            novelty: forecast.novelty,
            extra,
        })
    }
}

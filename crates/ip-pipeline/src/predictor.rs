//! The columns of a file of predictions, whether of classes or of amounts.

use std::io::{self, Write};

use ip_data::{
    ExtraColumn, Features, INTERVAL_HEADINGS, PredictionColumns, PredictionWriter, quantile_heading,
};
use ip_prob::LogProbabilities;

use crate::amounts::check_levels;
use crate::decisions::{Decider, DecisionColumn};
use crate::error::Error;
use crate::pipeline::Pipeline;
use crate::reasons::{self, Explainer};

/// Works out what a [`PredictionWriter`] writes, batch by batch.
#[derive(Debug)]
pub struct Predictor<'a> {
    pipeline: &'a Pipeline,
    request: Request,
    /// With the number of reasons a row.
    explainer: Option<(Explainer<'a>, usize)>,
}

#[derive(Debug)]
enum Request {
    Classes(Decider),
    Amounts {
        coverage: Option<f64>,
        levels: Vec<f64>,
    },
}

/// One batch's predictions.
#[derive(Debug)]
pub struct Predicted {
    outputs: Outputs,
    /// Each row's novelty.
    pub novelty: Vec<f64>,
    /// The columns that were asked for.
    pub extra: Vec<ExtraColumn>,
}

#[derive(Debug)]
enum Outputs {
    Classes(LogProbabilities),
    Amounts(Vec<f64>),
}

impl Predicted {
    /// Writes its probabilities or means, with these other columns.
    ///
    /// # Errors
    /// If writing fails.
    pub fn write(
        &self,
        writer: &mut PredictionWriter<impl Write>,
        columns: PredictionColumns,
    ) -> io::Result<()> {
        match &self.outputs {
            Outputs::Classes(logs) => writer.write(logs, columns),
            Outputs::Amounts(means) => writer.write_amounts(means, columns),
        }
    }
}

impl<'a> Predictor<'a> {
    /// For a model of classes, with any decisions and sets of its decider.
    pub fn of_classes(pipeline: &'a Pipeline, decider: Decider) -> Self {
        Self {
            pipeline,
            request: Request::Classes(decider),
            explainer: None,
        }
    }

    /// For a model of amounts, with any intervals of this coverage and quantiles at these levels.
    ///
    /// # Errors
    /// If the coverage or a level is impossible.
    pub fn of_amounts(
        pipeline: &'a Pipeline,
        coverage: Option<f64>,
        levels: &[f64],
    ) -> Result<Self, Error> {
        coverage.map(ip_eval::check_coverage).transpose()?;
        check_levels(levels)?;
        let mut levels = levels.to_vec();
        levels.sort_by(f64::total_cmp);
        levels.dedup();
        Ok(Self {
            pipeline,
            request: Request::Amounts { coverage, levels },
            explainer: None,
        })
    }

    /// Adds so many reasons for each row.
    ///
    /// # Errors
    /// As [`Pipeline::explainer`].
    pub fn with_reasons(mut self, count: usize) -> Result<Self, Error> {
        if count > 0 {
            self.explainer = Some((self.pipeline.explainer()?, count));
        }
        Ok(self)
    }

    /// Predicts one batch.
    ///
    /// # Errors
    /// As [`Pipeline::predict`].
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
            extra.extend(reasons::table::columns(explainer, features, &found, *count));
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
            extra.extend(reasons::table::columns(explainer, features, &found, *count));
        }
        Ok(Predicted {
            outputs: Outputs::Amounts(forecast.means()),
            novelty: forecast.novelty,
            extra,
        })
    }
}

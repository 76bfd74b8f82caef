use anyhow::Result;
use clap::Args;
use ip_data::{Dataset, Known};
use ip_eval::Outcomes;
use ip_pipeline::{Pipeline, USUAL_COVERAGE};
use ip_terminal::failure::Usage;

use crate::amount_scores::print_amount_scores;
use crate::decisions::DecisionOptions;
use crate::scores::print_scores;
use crate::source::{Data, SavedModel};

#[derive(Args)]
pub struct Evaluate {
    #[command(flatten)]
    model: SavedModel,

    #[command(flatten)]
    data: Data,

    /// A column that says how much each row counts; 0 leaves a row out
    #[arg(long, value_name = "COL")]
    weight: Option<String>,

    /// Print JSON, with fractions for percentages
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    decisions: DecisionOptions,
}

impl Evaluate {
    pub fn run(&self, offline: bool) -> Result<()> {
        let pipeline = self.model.open()?;
        match &pipeline.description().amounts {
            Some(amounts) => self.score_amounts(&pipeline, amounts.mean, offline),
            None => self.score_classes(&pipeline, offline),
        }
    }

    fn load(&self, pipeline: &Pipeline, offline: bool) -> Result<Dataset> {
        if self.weight.is_some() && self.data.file().is_none() {
            return Err(Usage("--weight applies to files, not to named sets".into()).into());
        }
        let known = Known {
            weight: self.weight.clone(),
            ..pipeline.known(true)
        };
        self.data.load_known(pipeline, &known, offline)
    }

    fn score_amounts(&self, pipeline: &Pipeline, training_mean: f64, offline: bool) -> Result<()> {
        let coverage = self.decisions.coverage_of_amounts()?;
        let data = self.load(pipeline, offline)?;
        let summary = pipeline.evaluate_amounts(&data, coverage.unwrap_or(USUAL_COVERAGE));
        let summary = summary.map_err(|error| self.data.blame(error))?;
        let truth = pipeline.truth(&data)?;
        print_amount_scores(&summary, &truth, Some(training_mean), self.json)
    }

    fn score_classes(&self, pipeline: &Pipeline, offline: bool) -> Result<()> {
        let decider = self.decisions.decider(pipeline)?;
        let data = self.load(pipeline, offline)?;
        let predicted = pipeline
            .log_probabilities(&data.features)
            .map_err(|error| self.data.blame(error))?;
        let truth = pipeline.truth(&data)?;
        let classes = &pipeline.description().classes;
        let outcomes =
            Outcomes::new(&predicted, &truth).map_err(|error| self.data.blame(error.into()))?;
        let assessment = pipeline.assess(&outcomes, &decider)?;
        print_scores(&outcomes, &truth, &assessment, classes, self.json)
    }
}

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use ip_data::{AnyScored, Scored, ScoredAmounts};
use ip_eval::{AmountOutcomes, AmountSummary};
use ip_pipeline::{Assessment, DecisionError, SetSource};
use ip_terminal::failure::Usage;
use ip_terminal::output::note;
use ip_terminal::wording::data_note;

use crate::amount_scores::print_amount_scores;
use crate::decisions::{DecisionOptions, worded};
use crate::scores::print_scores;
use crate::source::TableOptions;

#[derive(Args)]
pub struct Score {
    /// A table with a column p_<class> for each class, or a column `prediction` of amounts, from any tool, or - for standard input
    #[arg(value_name = "PREDICTIONS.csv")]
    file: PathBuf,

    /// The column of true classes or amounts
    #[arg(long, value_name = "COL", default_value = "label")]
    label: String,

    /// Print JSON, with fractions for percentages
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    decisions: DecisionOptions,

    #[command(flatten)]
    table: TableOptions,
}

impl Score {
    pub fn run(&self) -> Result<()> {
        let format = self.table.format();
        match ip_data::read_any_predictions(&self.file, &self.label, &format, &mut data_note)? {
            AnyScored::Classes(scored) => self.score_classes(&scored),
            AnyScored::Amounts(scored) => self.score_amounts(&scored),
        }
    }

    fn score_amounts(&self, scored: &ScoredAmounts) -> Result<()> {
        let target = self.decisions.coverage_of_amounts()?;
        if target.is_some() && scored.intervals.is_none() {
            let problem = "--coverage needs the columns `low` and `high`, which the file lacks";
            return Err(Usage(problem.into()).into());
        }
        let outcomes = AmountOutcomes::new(&scored.means, &scored.truth)
            .with_context(|| self.file.display().to_string())?;
        let intervals = scored.intervals.as_ref();
        let has_quantiles = !scored.quantiles.is_empty();
        let summary = AmountSummary {
            crps: has_quantiles.then(|| outcomes.crps_of_quantiles(&scored.quantiles)),
            intervals: intervals.map(|intervals| outcomes.interval_scores(intervals, target)),
            ..outcomes.summary()
        };
        print_amount_scores(&summary, &scored.truth, None, self.json)
    }

    fn score_classes(&self, scored: &Scored) -> Result<()> {
        let truth = scored
            .labels
            .as_ref()
            .expect("labels were required")
            .among(&scored.classes)?;
        let outcomes = ip_eval::Outcomes::new(&scored.log_probabilities, &truth)
            .with_context(|| self.file.display().to_string())?;
        let assessment = Assessment::of_file(scored, &outcomes, &self.decisions.rule())
            .map_err(|error| self.blame(error))?;
        if assessment.sets.as_ref().map(|sets| sets.source) == Some(SetSource::CrossFitted) {
            note(
                "The file has no column `set`, so sets were calibrated on its own rows, each tenth on the others. \
                 Their coverage is near the target by design; judge the predictions by the sets' size.",
            );
        }
        print_scores(&outcomes, &truth, &assessment, &scored.classes, self.json)
    }

    fn blame(&self, error: DecisionError) -> anyhow::Error {
        match error {
            DecisionError::UnknownClassInSet { .. } => {
                anyhow::Error::from(error).context(self.file.display().to_string())
            }
            _ => worded(error),
        }
    }
}

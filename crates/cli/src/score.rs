use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use ip_pipeline::{Assessment, DecisionError, SetSource};
use ip_terminal::output::note;
use ip_terminal::wording::data_note;

use crate::decisions::{DecisionOptions, worded};
use crate::scores::print_scores;
use crate::source::TableOptions;

#[derive(Args)]
pub struct Score {
    /// A table with a column p_<class> for each class, from any tool, or - for standard input
    #[arg(value_name = "PREDICTIONS.csv")]
    file: PathBuf,

    /// The column of true classes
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
        let scored = ip_data::read_predictions_as(
            &self.file,
            Some(&self.label),
            true,
            &format,
            &mut data_note,
        )?;
        let truth = scored
            .labels
            .as_ref()
            .expect("labels were required")
            .among(&scored.classes)?;
        let outcomes = ip_eval::Outcomes::new(&scored.log_probabilities, &truth)
            .with_context(|| self.file.display().to_string())?;
        let assessment = Assessment::of_file(&scored, &outcomes, &self.decisions.rule())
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

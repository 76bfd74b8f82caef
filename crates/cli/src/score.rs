use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use ip_terminal::wording::data_note;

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
            .expect("labels were required")
            .among(&scored.classes)?;
        let outcomes = ip_eval::Outcomes::new(&scored.log_probabilities, &truth)
            .with_context(|| self.file.display().to_string())?;
        print_scores(&outcomes, &truth, &scored.classes, self.json)
    }
}

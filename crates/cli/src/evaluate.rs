use anyhow::Result;
use clap::Args;
use ip_eval::Outcomes;

use crate::scores::print_scores;
use crate::source::{Data, SavedModel};

#[derive(Args)]
pub struct Evaluate {
    #[command(flatten)]
    model: SavedModel,

    #[command(flatten)]
    data: Data,

    /// Print JSON, with fractions for percentages
    #[arg(long)]
    json: bool,
}

impl Evaluate {
    pub fn run(&self, offline: bool) -> Result<()> {
        let pipeline = self.model.open()?;
        let data = self.data.load_for(&pipeline, true, offline)?;
        let predicted = pipeline
            .log_probabilities(&data.features)
            .map_err(|error| self.data.blame(error))?;
        let truth = pipeline.truth(&data)?;
        let classes = &pipeline.description().classes;
        let outcomes =
            Outcomes::new(&predicted, &truth).map_err(|error| self.data.blame(error.into()))?;
        print_scores(&outcomes, &truth, classes, self.json)
    }
}

use anyhow::Result;
use clap::Args;

use crate::source::{Data, SavedModel};
use indet::output::{print_fields, print_json};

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
        let summary = self.model.open()?.evaluate(&self.data.load(offline)?)?;
        if self.json {
            return print_json(&summary);
        }
        let percent = |name: &str, fraction: f64| (name.into(), format!("{:.2}%", 100.0 * fraction));
        print_fields(&[
            ("rows".into(), summary.rows.to_string()),
            percent("accuracy", summary.accuracy),
            percent("probability accuracy", summary.probability_accuracy),
        ])
    }
}

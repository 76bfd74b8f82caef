use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use ip_data::{PredictionWriter, label_heading};

use crate::source::{Data, SavedModel};
use indet::output::{check_output, note, write_to};

#[derive(Args)]
pub struct Predict {
    #[command(flatten)]
    model: SavedModel,

    #[command(flatten)]
    data: Data,

    /// Where to write the CSV [default: standard output]
    #[arg(short, long, value_name = "OUT.csv")]
    output: Option<PathBuf>,
}

impl Predict {
    pub fn run(&self, offline: bool) -> Result<()> {
        if let Some(output) = &self.output {
            check_output(output, [&*self.model.path].into_iter().chain(self.data.file()))?;
        }
        let pipeline = self.model.open()?;
        let data = self.data.load_for(&pipeline, false, offline)?;
        let predictions = pipeline.predict(&data.features).map_err(|error| self.data.blame(error))?;
        let label = data.labels.as_ref().map(|named| &*named.column);
        if let Some(label) = label.filter(|label| label_heading(label) != *label) {
            note(format_args!("The label column `{label}` is written as `{}`.", label_heading(label)));
        }
        write_to(self.output.as_deref(), |out| {
            Ok(PredictionWriter::new(out, &pipeline.description().classes, label)?
                .write(&predictions, data.labels.as_ref())?)
        })
    }
}

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use ip_data::Dataset;
use ip_pipeline::Pipeline;

use crate::source::{Data, SavedModel};
use indet::output::{check_output, write_to};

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
            check_output(output, [&*self.model.path])?;
        }
        let (pipeline, data) = (self.model.open()?, self.data.load(offline)?);
        write_to(self.output.as_deref(), |out| write_predictions(&pipeline, &data, out))
    }
}

fn write_predictions(pipeline: &Pipeline, data: &Dataset, out: &mut dyn Write) -> Result<()> {
    let (predictions, classes) = (pipeline.predict(&data.features)?, &pipeline.description().classes);
    let mut writer =
        ip_data::PredictionWriter::new(out, classes, data.labels.as_ref().map(|named| &*named.column))?;
    writer.write(&predictions, data.labels.as_ref())?;
    Ok(())
}

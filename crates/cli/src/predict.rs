use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use ip_data::{PredictionColumns, PredictionWriter, label_heading, quoted, some_of};
use ip_terminal::output::{note, write_to};

use crate::source::{Data, SavedModel};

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
            self.model.check_output(output, &self.data)?;
        }
        // A stream of new photos would fill the cache for nothing.
        let pipeline = self
            .model
            .open()?
            .with_embedding(crate::encoder::embedding(true));
        let mut is_first = true;
        let description = pipeline.description();
        let mut records = 0;
        let mut empty_rows = Vec::new();
        write_to(self.output.as_deref(), |out| {
            let mut writer = PredictionWriter::new(out, &description.classes);
            self.data.for_each_batch(&pipeline, offline, |batch| {
                let label = batch.labels.as_ref().map(|named| &*named.column);
                if let Some(label) = label
                    .filter(|label| std::mem::take(&mut is_first) && label_heading(label) != *label)
                {
                    note(format_args!(
                        "The label column {} is written as {}.",
                        quoted(label),
                        quoted(&label_heading(label))
                    ));
                }
                empty_rows.extend(batch.skipped_rows().iter().map(|row| records + row + 1));
                records += batch.rows() + batch.skipped_rows().len();
                let predicted = pipeline
                    .predict(&batch.features)
                    .map_err(|error| self.data.blame(error))?;
                let columns = PredictionColumns {
                    photos: batch.features.photos(),
                    novelty: Some((&predicted.novelty, description.novelty_threshold)),
                    labels: batch.labels.as_ref(),
                    skipped_rows: batch.skipped_rows(),
                };
                Ok(writer.write(&predicted.log_probabilities, columns)?)
            })
        })?;
        if !empty_rows.is_empty() {
            note(format_args!(
                "No prediction for {} empty record(s): row {}.",
                empty_rows.len(),
                some_of(empty_rows.iter().map(usize::to_string), 6)
            ));
        }
        Ok(())
    }
}

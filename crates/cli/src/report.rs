use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;
use ip_terminal::output::write_to;

use crate::decisions::DecisionOptions;
use crate::source::{Data, IdOption, SavedModel};
use crate::training::{self, TrainingOption};

#[derive(Args)]
pub struct Report {
    #[command(flatten)]
    model: SavedModel,

    #[command(flatten)]
    data: Data,

    #[command(flatten)]
    ids: IdOption,

    #[command(flatten)]
    training: TrainingOption,

    /// Where to write the page
    #[arg(short, long, value_name = "REPORT.html")]
    output: PathBuf,

    #[command(flatten)]
    decisions: DecisionOptions,
}

impl Report {
    pub fn run(&self, offline: bool) -> Result<()> {
        self.model.check_output(&self.output, &self.data)?;
        self.training.check_output(&self.output)?;
        let pipeline = self.model.open()?;
        if pipeline.predicts_amounts() {
            self.decisions.coverage_of_amounts()?;
        } else {
            self.decisions.decider(&pipeline)?;
        }
        let training = self.training.open(&pipeline, &self.data, offline)?;
        let data = self.data.with_ids(&self.ids);
        let data = data.load_for(&pipeline, false, offline)?;
        training::note_if_lacking(training.as_ref(), &pipeline, &data);
        // Names alone: the page is for sharing, and a path may say more than its owner wants.
        let model = file_name(&self.model.path);
        let file = file_name(Path::new(&self.data.to_string()));
        let report = ip_report::Report {
            title: &format!("{model} on {file}"),
            pipeline: &pipeline,
            data: &data,
            training: training.as_ref(),
            rule: self.decisions.rule(),
        };
        let html = report.html().with_context(|| self.data.to_string())?;
        write_to(
            Some(&self.output),
            |out| Ok(out.write_all(html.as_bytes())?),
        )
    }
}

fn file_name(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default();
    name.to_string_lossy().into_owned()
}

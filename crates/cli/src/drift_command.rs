use anyhow::Result;
use clap::Args;
use ip_data::{Wanted, quoted};
use ip_pipeline::drift::{Monitor, Report};
use ip_terminal::output::{note, print, print_json};
use ip_terminal::wording::data_note;

use crate::source::{Data, SavedModel};

#[derive(Args)]
pub struct Drift {
    #[command(flatten)]
    model: SavedModel,

    #[command(flatten)]
    data: Data,

    /// Print JSON, with every column and with fractions for percentages
    #[arg(long)]
    json: bool,
}

impl Drift {
    pub fn run(&self, offline: bool) -> Result<()> {
        // A stream of new photos would fill the cache for nothing.
        let embedding = crate::encoder::embedding(true);
        let pipeline = self.model.open()?.with_embedding(embedding);
        let mut monitor = Monitor::new(&pipeline);
        let added = match self.data.file() {
            Some(path) => monitor.add_file(path, &self.data.format(), &mut data_note),
            None => {
                let data = self
                    .data
                    .load(Wanted::Known(&pipeline.known(false)), offline)?;
                monitor.add(&data.features)
            }
        };
        let report = match added.and_then(|()| monitor.report()) {
            Ok(report) => report,
            // A reader's error names the file itself.
            Err(ip_pipeline::Error::Data(error)) => return Err(error.into()),
            Err(error) => return Err(self.data.blame(error)),
        };
        note_limits(&report);
        if self.json {
            print_json(&report)
        } else {
            print(lines(&report).join("\n"))
        }
    }
}

fn note_limits(report: &Report) {
    if !report.has_profile {
        note(
            "This model is too old to know its training rows' distributions, so scales, shares, \
             predictions and the novelty rate are not compared. Fit it again for those.",
        );
    }
    for column in &report.columns {
        if column.text_cells > 0 && !column.drifted {
            note(format_args!(
                "In {}, {} cell(s) that are no numbers count as missing.",
                quoted(&column.column),
                column.text_cells
            ));
        }
    }
}

fn lines(report: &Report) -> Vec<String> {
    let drifted = report.drifted_columns();
    let rows = report.rows;
    let mut lines = vec![match (drifted.len(), report.columns.len()) {
        (_, 0) => format!("Compared {rows} row(s) with the training rows."),
        (0, all) => format!("None of {all} column(s) has drifted, in {rows} row(s)."),
        (some, all) => format!("{some} of {all} column(s) drifted, in {rows} row(s):"),
    }];
    lines.extend(drifted.iter().map(|column| format!("  {column}")));
    lines.extend(report.predictions.iter().map(ToString::to_string));
    lines.extend(report.novelty.iter().map(ToString::to_string));
    lines
}

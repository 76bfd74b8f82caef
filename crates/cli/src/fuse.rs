use std::path::PathBuf;

use anyhow::{Result, anyhow, bail};
use clap::Args;
use ip_data::{OutputFormat, PredictionColumns, PredictionWriter, Scored, quoted, some_of};
use ip_pipeline::{Fusion, FusionError, FusionRule, Misalignment};
use ip_terminal::failure::Usage;
use ip_terminal::output::{check_output, note, write_to};

use crate::source::TableOptions;

/// The most classes that an error lists.
const CLASSES_IN_AN_ERROR: usize = 12;

/// The most classes whose fitted share is shown.
const SHARES_SHOWN: usize = 20;

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub struct Fuse {
    /// Two or more tables of predictions for the same rows
    #[arg(value_name = "PREDICTIONS.csv", num_args = 2.., required = true)]
    files: Vec<PathBuf>,

    /// The coupling: 0 for independent models, and below 0 the more they have in common
    #[arg(long, value_name = "K", required_unless_present = "label")]
    kappa: Option<f64>,

    /// Each class's share of the rows that the models were trained on, such as a=0.7,b=0.3
    #[arg(
        long,
        value_name = "SHARES",
        required_unless_present = "label",
        allow_hyphen_values = true
    )]
    prior: Option<String>,

    /// A column of true classes, which may have gaps. Kappa and the prior are fitted to it unless given
    #[arg(long, value_name = "COL")]
    label: Option<String>,

    /// Where to write the CSV, or Parquet or Arrow if it ends in .parquet or .arrow [default: standard output]
    #[arg(short, long, value_name = "OUT.csv")]
    output: Option<PathBuf>,

    #[command(flatten)]
    table: TableOptions,
}

impl Fuse {
    pub fn run(&self) -> Result<()> {
        if let Some(output) = &self.output {
            let parts = self.files.iter().flat_map(|path| ip_data::part_files(path));
            check_output(output, self.files.iter().cloned().chain(parts))?;
        }
        let format = self.table.format();
        let read = |path: &PathBuf| {
            ip_data::read_predictions_as(
                path,
                self.label.as_deref(),
                false,
                &format,
                &mut ip_terminal::wording::data_note,
            )
        };
        let tables = self.files.iter().map(read).collect::<Result<Vec<_>, _>>()?;
        let worded = |error| self.word(error, &tables);

        let fusion = Fusion::new(&tables).map_err(worded)?;
        if let Some(label) = &self.label
            && fusion.labels().is_none()
        {
            bail!("no file has the column {}", quoted(label));
        }
        let prior = self.prior.as_deref().map(parse_prior);
        let prior = prior.transpose().map_err(worded)?;
        let rule = fusion.fit(self.kappa, prior.as_deref()).map_err(worded)?;
        if self.kappa.is_none() || self.prior.is_none() {
            note_fitted(&fusion, &rule);
        }

        let fused = fusion.apply(&rule).map_err(worded)?;
        let columns = PredictionColumns {
            labels: fusion.labels(),
            skipped_rows: &tables[0].skipped_rows,
            ..Default::default()
        };
        let format = self.output.as_deref().map_or_default(OutputFormat::of);
        write_to(self.output.as_deref(), |out| {
            let mut writer = PredictionWriter::with_format(out, fusion.classes(), format);
            writer.write(&fused, columns)?;
            Ok(writer.finish()?)
        })
    }

    /// The error in terms of this command's files and options.
    fn word(&self, error: FusionError, tables: &[Scored]) -> anyhow::Error {
        let path = |table: usize| self.files[table].display();
        let classes = |table: usize| {
            let names = tables[table].classes.iter().map(|class| quoted(class));
            some_of(names, CLASSES_IN_AN_ERROR)
        };
        match error {
            FusionError::Misaligned { table, difference } => {
                let first = path(0);
                let problem = match difference {
                    Misalignment::RowCount { expected, found } => {
                        format!("it has {found} rows, but {first} has {expected}")
                    }
                    Misalignment::SkippedRows => {
                        format!("its rows without a prediction are not those of {first}")
                    }
                    Misalignment::RowOrder { row } => format!(
                        "its column `row` departs from that of {first} at data row {}; \
                         put the rows in one order",
                        row + 1
                    ),
                    Misalignment::Classes => format!(
                        "its classes are {}, but those of {first} are {}",
                        classes(table),
                        classes(0)
                    ),
                };
                anyhow!("{}: {problem}", path(table))
            }
            FusionError::LabelsDiffer {
                row,
                tables,
                labels,
            } => anyhow!(
                "data row {} is labelled {} in {} but {} in {}; \
                 the files must hold the same rows in the same order",
                row + 1,
                quoted(&labels[1]),
                path(tables[1]),
                quoted(&labels[0]),
                path(tables[0])
            ),
            FusionError::UnknownLabel { row, label } => anyhow!(
                "data row {} has the label {}, for which there is no column of probabilities",
                row + 1,
                quoted(&label)
            ),
            FusionError::NoLabelledRows => {
                anyhow!("no row has a label to fit on; give --kappa and --prior")
            }
            FusionError::InvalidPrior => anyhow!(Usage(format!(
                "--prior must give CLASS=SHARE once for each of {}, \
                 with shares above 0 that sum to 1",
                classes(0)
            ))),
            other => other.into(),
        }
    }
}

fn note_fitted(fusion: &Fusion, rule: &FusionRule) {
    let total: f64 = rule.prior.iter().sum();
    let shares = fusion
        .classes()
        .iter()
        .zip(&rule.prior)
        .map(|(class, weight)| format!("{} {:.4}", quoted(class), weight / total));
    note(format_args!(
        "Fitted on {} labelled rows: kappa {}, prior {}.",
        fusion.labelled_rows().len(),
        rule.kappa,
        some_of(shares, SHARES_SHOWN)
    ));
}

/// Reads `a=0.7,b=0.3`. A class's name may hold `=` or a comma, so a pair ends only at `=` and a
/// number.
fn parse_prior(text: &str) -> Result<Vec<(String, f64)>, FusionError> {
    let mut shares = Vec::new();
    let mut pair = String::new();
    for piece in text.split(',') {
        pair += piece;
        if let Some((name, share)) = pair.rsplit_once('=')
            && let Ok(share) = share.trim().parse()
        {
            shares.push((name.trim().to_owned(), share));
            pair.clear();
        } else {
            pair.push(',');
        }
    }
    if pair.is_empty() {
        Ok(shares)
    } else {
        Err(FusionError::InvalidPrior)
    }
}

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use coupled::bayes;
use indet::failure::Usage;
use indet::output::{check_output, note, write_to};
use ip_data::{
    NamedLabels, PredictionColumns, PredictionWriter, Scored, match_names, quoted, some_of,
};
use ip_prob::{Labels, LogProbabilities};
use ndarray::Axis;

use crate::source::TableOptions;

/// The most labelled rows that kappa is fitted on.
const FITTED_ROWS: usize = 20_000;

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

    /// Where to write the CSV [default: standard output]
    #[arg(short, long, value_name = "OUT.csv")]
    output: Option<PathBuf>,

    #[command(flatten)]
    table: TableOptions,
}

impl Fuse {
    pub fn run(&self) -> Result<()> {
        if let Some(output) = &self.output {
            check_output(output, self.files.iter().map(PathBuf::as_path))?;
        }
        let format = self.table.format();
        let read = |path: &PathBuf| {
            ip_data::read_predictions_as(
                path,
                self.label.as_deref(),
                false,
                &format,
                &mut indet::wording::data_note,
            )
        };
        let files = self.files.iter().map(read).collect::<Result<Vec<_>, _>>()?;
        let aligned = self.files.iter().zip(&files).map(|(path, file)| {
            align(file, &files[0], &self.files[0]).with_context(|| path.display().to_string())
        });
        let models = aligned.collect::<Result<Vec<_>>>()?;
        let classes = &files[0].classes;
        let labels = self.labels(&files)?;
        let (rows, truth) = labelled_rows(labels, classes)?;
        ensure!(
            !rows.is_empty() || (self.prior.is_some() && self.kappa.is_some()),
            "no row has a label to fit on; give --kappa and --prior"
        );

        let prior = match &self.prior {
            Some(text) => parse_prior(text, classes)?,
            // A class that no labelled row has counts as half a row.
            None => truth
                .rows_by_class()
                .iter()
                .map(|rows| (rows.len() as f64).max(0.5))
                .collect(),
        };
        let kappa = self
            .kappa
            .map_or_else(|| fit_kappa(&models, &prior, &rows, &truth), Ok)?;
        if self.kappa.is_none() || self.prior.is_none() {
            let total: f64 = prior.iter().sum();
            let shares = classes
                .iter()
                .zip(&prior)
                .map(|(class, share)| format!("{} {:.4}", quoted(class), share / total));
            note(format_args!(
                "Fitted on {} labelled rows: kappa {kappa}, prior {}.",
                rows.len(),
                some_of(shares, 20)
            ));
        }
        let fused = bayes::fuse(&Vec::from_iter(&models), &prior, kappa)?;
        let columns = PredictionColumns {
            labels,
            skipped_rows: &files[0].skipped_rows,
            ..Default::default()
        };
        write_to(self.output.as_deref(), |out| {
            Ok(PredictionWriter::new(out, classes).write(&fused, columns)?)
        })
    }

    /// The label column of the first file that has it. The others' must agree with it.
    fn labels<'a>(&self, files: &'a [Scored]) -> Result<Option<&'a NamedLabels>> {
        let mut columns = self
            .files
            .iter()
            .zip(files)
            .filter_map(|(path, file)| Some((path, file.labels.as_ref()?)));
        let Some((first_path, first)) = columns.next() else {
            return self.label.as_ref().map_or(Ok(None), |label| {
                bail!("no file has the column {}", quoted(label))
            });
        };
        let name = |named: &'a NamedLabels, row: usize| {
            &named.classes[named.labels.indices()[row] as usize]
        };
        for (path, other) in columns {
            let as_first = other.among(&first.classes)?;
            let differs = |&row: &usize| {
                as_first.indices()[row] != first.labels.indices()[row]
                    && !name(first, row).is_empty()
                    && !name(other, row).is_empty()
            };
            if let Some(row) = (0..as_first.rows()).find(differs) {
                let [here, there] = [other, first].map(|named| quoted(name(named, row)));
                bail!(
                    "data row {} is labelled {here} in {} but {there} in {}; the files must hold the same rows in the same order",
                    row + 1,
                    path.display(),
                    first_path.display()
                );
            }
        }
        Ok(Some(first))
    }
}

/// A file's probabilities with the first file's order of classes.
fn align(file: &Scored, first: &Scored, first_path: &Path) -> Result<LogProbabilities> {
    let rows = file.log_probabilities.rows();
    let expected = first.log_probabilities.rows();
    let first_path = first_path.display();
    ensure!(
        rows == expected,
        "it has {rows} rows, but {first_path} has {expected}"
    );
    let have_other_gaps = !file.skipped_rows.is_empty()
        && !first.skipped_rows.is_empty()
        && file.skipped_rows != first.skipped_rows;
    ensure!(
        !have_other_gaps,
        "its rows without a prediction are not those of {first_path}"
    );
    if let (Some(own), Some(theirs)) = (&file.row_numbers, &first.row_numbers) {
        // One tool may count from 0 and another from 1.
        let moved = (0..rows).find(|&row| own[row] - own[0] != theirs[row] - theirs[0]);
        moved.map_or(Ok(()), |row| bail!("its column `row` departs from that of {first_path} at data row {}; put the rows in one order", row + 1))?;
    }
    let places: Option<Vec<usize>> = match_names(&first.classes, &file.classes)
        .into_iter()
        .collect();
    let distinct = |places: &Vec<usize>| {
        std::collections::BTreeSet::from_iter(places).len() == file.classes.len()
            && places.len() == file.classes.len()
    };
    let names = |scored: &Scored| some_of(scored.classes.iter().map(|class| quoted(class)), 12);
    let places = places.filter(distinct).with_context(|| {
        format!(
            "its classes are {}, but those of {first_path} are {}",
            names(file),
            names(first)
        )
    })?;
    Ok(LogProbabilities::from_scores(
        file.log_probabilities.view().select(Axis(1), &places),
    )?)
}

/// The rows that have a label, and their classes.
fn labelled_rows(labels: Option<&NamedLabels>, classes: &[String]) -> Result<(Vec<usize>, Labels)> {
    let mut rows = Vec::new();
    let mut indices = Vec::new();
    if let Some(named) = labels {
        let places = match_names(&named.classes, classes);
        for (row, &class) in named
            .labels
            .indices()
            .iter()
            .enumerate()
            .filter(|(_, class)| !named.classes[**class as usize].is_empty())
        {
            let unknown = || {
                format!(
                    "data row {} has the label {}, for which there is no column of probabilities",
                    row + 1,
                    quoted(&named.classes[class as usize])
                )
            };
            indices.push(places[class as usize].with_context(unknown)? as u32);
            rows.push(row);
        }
    }
    Ok((rows, Labels::new(indices, classes.len())?))
}

fn fit_kappa(
    models: &[LogProbabilities],
    prior: &[f64],
    rows: &[usize],
    truth: &Labels,
) -> Result<f64> {
    let sample = Vec::from_iter((0..rows.len()).step_by(rows.len().div_ceil(FITTED_ROWS)));
    let rows = Vec::from_iter(sample.iter().map(|&place| rows[place]));
    let parts = Vec::from_iter(models.iter().map(|model| model.select(&rows)));
    Ok(bayes::fit_kappa(
        &Vec::from_iter(&parts),
        prior,
        &truth.select(&sample),
    )?)
}

/// `a=0.7,b=0.3`. A class's name may hold `=` or a comma: a pair ends only at `=` and a number.
fn parse_prior(text: &str, classes: &[String]) -> Result<Vec<f64>, Usage> {
    let mut names = Vec::new();
    let mut shares = Vec::new();
    let mut pair = String::new();
    for piece in text.split(',') {
        pair += piece;
        match pair.rsplit_once('=').and_then(|(name, share)| {
            Some((name.trim().to_owned(), share.trim().parse::<f64>().ok()?))
        }) {
            Some((name, share)) => {
                names.push(name);
                shares.push(share);
                pair.clear();
            }
            None => pair.push(','),
        }
    }
    let prior: Option<Vec<f64>> = match_names(classes, &names)
        .into_iter()
        .map(|place| Some(shares[place?]))
        .collect();
    let is_sound = |prior: &Vec<f64>| {
        pair.is_empty()
            && names.len() == classes.len()
            && prior.iter().all(|&share| share > 0.0)
            && (prior.iter().sum::<f64>() - 1.0).abs() < 0.02
    };
    prior.filter(is_sound).ok_or_else(|| {
        Usage(format!(
            "--prior must give CLASS=SHARE once for each of {}, with shares above 0 that sum to 1",
            some_of(classes.iter().map(|class| quoted(class)), 12)
        ))
    })
}

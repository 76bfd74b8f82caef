//! Predictions as CSV.

use std::borrow::Cow;
use std::fmt::Write as _;
use std::io::{self, Write};
use std::ops::Range;

use ip_prob::LogProbabilities;
use rayon::prelude::*;

use crate::dataset::NamedLabels;
use crate::photos::files::Photos;
use crate::table::record_of;

/// Rows that one thread turns into text at a time.
const TASK_ROWS: usize = 1024;

/// Keeps a spreadsheet from running a cell as a formula, by putting an apostrophe first. Numbers
/// are left alone. [`unguard_cell`] undoes it.
pub fn guard_cell(text: &str) -> Cow<'_, str> {
    if needs_guard(text) {
        format!("'{text}").into()
    } else {
        text.into()
    }
}

/// The text that [`guard_cell`] was given.
pub fn unguard_cell(cell: &str) -> &str {
    cell.strip_prefix('\'')
        .filter(|text| needs_guard(text))
        .unwrap_or(cell)
}

/// Text that only looks guarded is guarded too, so that the guard can be undone.
fn needs_guard(text: &str) -> bool {
    let bare = text.trim_start_matches('\'');
    let number = bare.parse().is_ok_and(f64::is_finite);
    !number
        && (bare.starts_with(['\t', '\r']) || bare.trim_start().starts_with(['=', '+', '-', '@']))
}

/// Text as one guarded and quoted CSV cell.
pub fn cell(text: &str) -> String {
    let text = guard_cell(text);
    // Semicolons and tabs separate cells in some spreadsheets.
    if text.contains([',', ';', '\t', '"', '\n', '\r']) {
        format!("\"{}\"", text.replace('"', "\"\""))
    } else {
        text.into()
    }
}

fn cells(texts: &[String]) -> Vec<String> {
    texts.iter().map(|text| cell(text)).collect()
}

/// Writes a probability in full, even one too small for a double.
fn push_probability(line: &mut String, log_probability: f64) {
    let probability = log_probability.exp();
    if probability.is_normal() || log_probability == f64::NEG_INFINITY {
        line.push_str(ryu::Buffer::new().format(probability));
    } else {
        let decades = log_probability / std::f64::consts::LN_10;
        let exponent = decades.floor();
        let mantissa = 10f64.powf(decades - exponent);
        let _ = write!(line, "{mantissa:.12}e{exponent:.0}");
    }
}

/// What the label column is called among predictions: its own name, unless that could be taken
/// for one of theirs.
pub fn label_heading(label: &str) -> Cow<'_, str> {
    let lower = label.to_lowercase();
    if ["row", "prediction", "novelty", "is_novel"].contains(&&*lower) || lower.starts_with("p_") {
        format!("true_{label}").into()
    } else {
        label.into()
    }
}

/// What is written besides the probabilities.
#[derive(Debug, Clone, Copy, Default)]
pub struct PredictionColumns<'a> {
    /// The photos that the rows are, for a column `file`.
    pub photos: Option<&'a Photos>,
    /// Each row's novelty, and the threshold above which it is novel if there is one.
    pub novelty: Option<(&'a [f64], Option<f64>)>,
    /// The true classes.
    pub labels: Option<&'a NamedLabels>,
    /// As in [`Table::skipped_rows`](crate::Table::skipped_rows). Each gets a line with its number alone.
    pub skipped_rows: &'a [usize],
}

/// Writes `row`, `prediction`, one `p_<class>` a class, and any further columns, batch by batch.
#[derive(Debug)]
pub struct PredictionWriter<W> {
    out: W,
    classes: Vec<String>,
    /// The number of records so far, or none until the header is written.
    records: Option<usize>,
}

impl<W: Write> PredictionWriter<W> {
    /// A writer for these classes.
    pub fn new(out: W, classes: &[String]) -> Self {
        Self {
            out,
            classes: classes.into(),
            records: None,
        }
    }

    /// The header's cells.
    fn names(&self, columns: PredictionColumns) -> Vec<String> {
        let mut names = vec!["row".to_owned()];
        if columns.photos.is_some() {
            names.push("file".into());
        }
        names.push("prediction".into());
        names.extend(self.classes.iter().map(|class| format!("p_{class}")));
        if columns.novelty.is_some() {
            names.extend(["novelty".into(), "is_novel".into()]);
        }
        if let Some(named) = columns.labels {
            names.push(label_heading(&named.column).into_owned());
        }
        cells(&names)
    }

    /// Writes the next rows, after the header if they are the first. Every batch must have the
    /// same columns.
    ///
    /// # Errors
    /// If writing fails.
    pub fn write(
        &mut self,
        log_probabilities: &LogProbabilities,
        columns: PredictionColumns,
    ) -> io::Result<()> {
        let names = self.names(columns);
        if self.records.is_none() {
            writeln!(self.out, "{}", names.join(","))?;
        }
        let batch = Batch {
            log_probabilities,
            columns,
            records_before: self.records.unwrap_or(0),
            classes: cells(&self.classes),
            true_classes: columns
                .labels
                .map_or(Vec::new(), |named| cells(&named.classes)),
            empty_cells: ",".repeat(names.len() - 1),
        };
        let rows = log_probabilities.rows();
        let parts: Vec<String> = (0..rows)
            .into_par_iter()
            .step_by(TASK_ROWS)
            .map(|start| batch.lines(start..rows.min(start + TASK_ROWS)))
            .collect();
        self.records = Some(batch.records_before + rows + columns.skipped_rows.len());
        for part in parts {
            self.out.write_all(part.as_bytes())?;
        }
        Ok(())
    }
}

/// One batch of predictions, with the cells that its lines share.
struct Batch<'a> {
    log_probabilities: &'a LogProbabilities,
    columns: PredictionColumns<'a>,
    /// The records of earlier batches, skipped ones included.
    records_before: usize,
    /// The cell of each predicted class.
    classes: Vec<String>,
    /// The cell of each of the labels' classes.
    true_classes: Vec<String>,
    /// What follows the number of a skipped record.
    empty_cells: String,
}

impl Batch<'_> {
    /// The lines of these rows, and of the records that were skipped before each.
    fn lines(&self, rows: Range<usize>) -> String {
        let skipped = self.columns.skipped_rows;
        let number = |record: usize| self.records_before + record + 1;
        let mut text = String::new();
        let mut record = match rows.start {
            0 => 0,
            start => record_of(start - 1, skipped) + 1,
        };
        for row in rows {
            while skipped.get(record - row) == Some(&record) {
                let _ = writeln!(text, "{}{}", number(record), self.empty_cells);
                record += 1;
            }
            let _ = write!(text, "{}", number(record));
            self.push_cells(&mut text, row);
            text.push('\n');
            record += 1;
        }
        text
    }

    /// Adds the cells that follow a row's number.
    fn push_cells(&self, line: &mut String, row: usize) {
        if let Some(photos) = self.columns.photos {
            line.extend([",", &cell(&photos.name(row))]);
        }
        let predicted = self.log_probabilities.top_class(row);
        line.extend([",", &self.classes[predicted]]);
        for &log_probability in self.log_probabilities.view().row(row) {
            line.push(',');
            push_probability(line, log_probability);
        }
        if let Some((novelty, threshold)) = self.columns.novelty {
            let is_novel = match threshold {
                None => "",
                Some(threshold) if novelty[row] > threshold => "true",
                Some(_) => "false",
            };
            line.extend([",", ryu::Buffer::new().format(novelty[row]), ",", is_novel]);
        }
        if let Some(named) = self.columns.labels {
            let class = named.labels.indices()[row] as usize;
            line.extend([",", &self.true_classes[class]]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formulas_are_guarded_reversibly_and_numbers_are_not() {
        for (text, guarded) in [
            ("=1+1", "'=1+1"),
            ("'=1+1", "''=1+1"),
            ("@x", "'@x"),
            ("-inf", "'-inf"),
            (" =a", "' =a"),
            ("-1", "-1"),
            ("'-1", "'-1"),
            ("'tis", "'tis"),
        ] {
            assert_eq!(guard_cell(text), guarded);
            assert_eq!(unguard_cell(guarded), text);
        }
        assert_eq!(cell("a,\"b\""), "\"a,\"\"b\"\"\"");
    }

    #[test]
    fn tiny_probabilities_keep_their_digits() {
        let text = |log_probability| {
            let mut text = String::new();
            push_probability(&mut text, log_probability);
            text
        };
        // e^-1000 = 5.0759588975e-435
        assert!(text(-1000.0).starts_with("5.0759588975") && text(-1000.0).ends_with("e-435"));
        assert_eq!([text(0.0), text(f64::NEG_INFINITY)], ["1.0", "0.0"]);
    }
}

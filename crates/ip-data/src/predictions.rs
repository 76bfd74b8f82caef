//! Predictions as CSV.

use std::borrow::Cow;
use std::fmt::Write as _;
use std::io::{self, Write};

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
fn cell(text: &str) -> String {
    let text = guard_cell(text);
    // Semicolons and tabs separate cells in some spreadsheets.
    if text.contains([',', ';', '\t', '"', '\n', '\r']) {
        format!("\"{}\"", text.replace('"', "\"\""))
    } else {
        text.into()
    }
}

/// Writes a probability in full, even one too small for a double.
fn push_probability(line: &mut String, log_probability: f64) {
    let probability = log_probability.exp();
    if probability.is_normal() || log_probability == f64::NEG_INFINITY {
        line.push_str(ryu::Buffer::new().format(probability));
    } else {
        let decades = log_probability / std::f64::consts::LN_10;
        let _ = write!(
            line,
            "{:.12}e{:.0}",
            10f64.powf(decades - decades.floor()),
            decades.floor()
        );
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
    /// None until the header is written.
    rows: Option<usize>,
}

impl<W: Write> PredictionWriter<W> {
    /// A writer for these classes.
    pub fn new(out: W, classes: &[String]) -> Self {
        Self {
            out,
            classes: classes.into(),
            rows: None,
        }
    }

    /// The header's cells.
    fn names(&self, columns: PredictionColumns) -> Vec<String> {
        let mut names = vec!["row".to_owned()];
        names.extend(
            columns
                .photos
                .map(|_| "file".into())
                .into_iter()
                .chain(["prediction".into()]),
        );
        names.extend(self.classes.iter().map(|class| format!("p_{class}")));
        names.extend(
            columns
                .novelty
                .iter()
                .flat_map(|_| ["novelty".into(), "is_novel".into()]),
        );
        names.extend(
            columns
                .labels
                .map(|named| label_heading(&named.column).into_owned()),
        );
        names.iter().map(|name| cell(name)).collect()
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
        if self.rows.is_none() {
            writeln!(self.out, "{}", names.join(","))?;
        }
        let empty_cells = ",".repeat(names.len() - 1);
        let classes = Vec::from_iter(self.classes.iter().map(|class| cell(class)));
        let first = self.rows.unwrap_or(0) + 1;
        let truths = columns.labels.map(|named| {
            (
                Vec::from_iter(named.classes.iter().map(|class| cell(class))),
                named.labels.indices(),
            )
        });
        let lines = |start: usize| {
            let mut text = String::new();
            let mut record = start
                .checked_sub(1)
                .map_or(0, |previous| record_of(previous, columns.skipped_rows) + 1);
            for row in start..log_probabilities.rows().min(start + TASK_ROWS) {
                while columns.skipped_rows.get(record - row) == Some(&record) {
                    let _ = writeln!(text, "{}{empty_cells}", first + record);
                    record += 1;
                }
                let file = columns
                    .photos
                    .map_or(String::new(), |photos| cell(&photos.name(row)) + ",");
                let _ = write!(
                    text,
                    "{},{file}{}",
                    first + record,
                    classes[log_probabilities.top_class(row)]
                );
                for &log_probability in log_probabilities.view().row(row) {
                    text.push(',');
                    push_probability(&mut text, log_probability);
                }
                if let Some((novelty, threshold)) = columns.novelty {
                    let is_novel = threshold.map_or("", |threshold| {
                        if novelty[row] > threshold {
                            "true"
                        } else {
                            "false"
                        }
                    });
                    text.extend([",", ryu::Buffer::new().format(novelty[row]), ",", is_novel]);
                }
                if let Some((names, indices)) = &truths {
                    text.extend([",", &names[indices[row] as usize]]);
                }
                text.push('\n');
                record += 1;
            }
            text
        };
        let parts: Vec<String> = (0..log_probabilities.rows())
            .into_par_iter()
            .step_by(TASK_ROWS)
            .map(lines)
            .collect();
        self.rows = Some(first - 1 + log_probabilities.rows() + columns.skipped_rows.len());
        parts
            .iter()
            .try_for_each(|part| self.out.write_all(part.as_bytes()))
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

//! The lines of a file of predictions.

use std::fmt::Write as _;
use std::io::{self, Write};
use std::ops::Range;

use ip_prob::LogProbabilities;
use rayon::prelude::*;

use super::cells::{csv_cell, write_csv_row};
use super::headings::{identifier_headings, label_heading};
use crate::dataset::NamedLabels;
use crate::photos::files::Photos;
use crate::table::{IdColumn, record_of};
use crate::texts::Texts;

/// Rows that one thread turns into text at a time.
const TASK_ROWS: usize = 1024;

fn cells(texts: &[String]) -> Vec<String> {
    texts
        .iter()
        .map(|text| csv_cell(text).into_owned())
        .collect()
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

/// A further column of predictions, such as a decision or a reason.
#[derive(Debug, Clone, PartialEq)]
pub struct ExtraColumn {
    name: String,
    cells: ExtraCells,
}

#[derive(Debug, Clone, PartialEq)]
enum ExtraCells {
    Text(Texts),
    Numbers(Vec<f64>),
}

impl ExtraColumn {
    /// One text a row. It is guarded and quoted when it is written.
    pub fn text(name: impl Into<String>, cells: impl IntoIterator<Item: AsRef<str>>) -> Self {
        Self {
            name: name.into(),
            cells: ExtraCells::Text(cells.into_iter().collect()),
        }
    }

    /// One number a row. NaN is written as an empty cell.
    pub fn numbers(name: impl Into<String>, cells: impl IntoIterator<Item = f64>) -> Self {
        Self {
            name: name.into(),
            cells: ExtraCells::Numbers(cells.into_iter().collect()),
        }
    }

    fn push_cell(&self, line: &mut String, row: usize) {
        match &self.cells {
            ExtraCells::Text(texts) => line.push_str(&csv_cell(texts.get(row))),
            ExtraCells::Numbers(numbers) if numbers[row].is_nan() => {}
            ExtraCells::Numbers(numbers) => line.push_str(ryu::Buffer::new().format(numbers[row])),
        }
    }
}

/// What is written besides the probabilities.
#[derive(Debug, Clone, Copy, Default)]
pub struct PredictionColumns<'a> {
    /// The photos that the rows are, for a column `file`.
    pub photos: Option<&'a Photos>,
    /// The columns that say whom each row is about. They follow `row` and `file`.
    pub identifiers: &'a [IdColumn],
    /// Each row's novelty, and the threshold above which it is novel if there is one.
    pub novelty: Option<(&'a [f64], Option<f64>)>,
    /// Further columns, which come before the label.
    pub extra: &'a [ExtraColumn],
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
    /// What follows the number of a skipped record.
    empty_cells: String,
}

impl<W: Write> PredictionWriter<W> {
    /// A writer for these classes.
    pub fn new(out: W, classes: &[String]) -> Self {
        Self {
            out,
            classes: classes.into(),
            records: None,
            empty_cells: String::new(),
        }
    }

    /// What the identifiers among these columns are called in the header.
    pub fn identifier_headings(&self, columns: PredictionColumns) -> Vec<String> {
        let [before, after] = self.other_names(columns);
        identifier_headings(columns.identifiers, &[before, after].concat())
    }

    /// The names before the identifiers, and those after them.
    fn other_names(&self, columns: PredictionColumns) -> [Vec<String>; 2] {
        let mut before = vec!["row".to_owned()];
        if columns.photos.is_some() {
            before.push("file".into());
        }
        let mut after = vec!["prediction".to_owned()];
        after.extend(self.classes.iter().map(|class| format!("p_{class}")));
        if columns.novelty.is_some() {
            after.extend(["novelty".into(), "is_novel".into()]);
        }
        after.extend(columns.extra.iter().map(|column| column.name.clone()));
        if let Some(named) = columns.labels {
            after.push(label_heading(&named.column).into_owned());
        }
        [before, after]
    }

    /// Passes on all that has been written, for a reader who is waiting for it.
    ///
    /// # Errors
    /// If writing fails.
    pub fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }

    /// Writes the next rows, after the header if they are the first. Every batch must have the
    /// same columns.
    ///
    /// # Errors
    /// If writing fails.
    ///
    /// # Panics
    /// If a column has fewer rows than the probabilities.
    pub fn write(
        &mut self,
        log_probabilities: &LogProbabilities,
        columns: PredictionColumns,
    ) -> io::Result<()> {
        if self.records.is_none() {
            let [before, after] = self.other_names(columns);
            let names = [before, self.identifier_headings(columns), after].concat();
            write_csv_row(&mut self.out, &names)?;
            self.empty_cells = ",".repeat(names.len() - 1);
        }
        let batch = Batch {
            log_probabilities,
            columns,
            records_before: self.records.unwrap_or(0),
            classes: cells(&self.classes),
            true_classes: columns
                .labels
                .map_or(Vec::new(), |named| cells(&named.classes)),
            empty_cells: &self.empty_cells,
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
        if rows == 0 {
            for &record in columns.skipped_rows {
                self.out.write_all(batch.empty_line(record).as_bytes())?;
            }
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
    empty_cells: &'a str,
}

impl Batch<'_> {
    fn number(&self, record: usize) -> usize {
        self.records_before + record + 1
    }

    fn empty_line(&self, record: usize) -> String {
        format!("{}{}\n", self.number(record), self.empty_cells)
    }

    /// The lines of these rows, and of the records that were skipped before each.
    fn lines(&self, rows: Range<usize>) -> String {
        let skipped = self.columns.skipped_rows;
        let mut text = String::new();
        let mut record = match rows.start {
            0 => 0,
            start => record_of(start - 1, skipped) + 1,
        };
        for row in rows {
            while skipped.get(record - row) == Some(&record) {
                text += &self.empty_line(record);
                record += 1;
            }
            let _ = write!(text, "{}", self.number(record));
            self.push_cells(&mut text, row);
            text.push('\n');
            record += 1;
        }
        text
    }

    /// Adds the cells that follow a row's number.
    fn push_cells(&self, line: &mut String, row: usize) {
        if let Some(photos) = self.columns.photos {
            line.extend([",", &csv_cell(&photos.name(row))]);
        }
        for column in self.columns.identifiers {
            line.extend([",", &csv_cell(column.texts.get(row))]);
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
        for column in self.columns.extra {
            line.push(',');
            column.push_cell(line, row);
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

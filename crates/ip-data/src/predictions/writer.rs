//! The columns of a file of predictions.

use std::borrow::Cow;
use std::io::{self, Write};

use ip_prob::LogProbabilities;

use super::column::{Cells, ExtraColumn, OutputRecord};
use super::headings::{PREDICTION_HEADING, amount_heading, identifier_headings, label_heading};
use super::table::{OutputFormat, TableWriter};
use crate::dataset::NamedLabels;
use crate::photos::files::Photos;
use crate::table::{IdColumn, row_of};

const FILE_HEADING: &str = "file";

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
    /// The true classes or amounts.
    pub labels: Option<&'a NamedLabels>,
    /// As in [`Table::skipped_rows`](crate::Table::skipped_rows). Each gets a line with its number alone.
    pub skipped_rows: &'a [usize],
}

impl PredictionColumns<'_> {
    /// What the label column is called in the header.
    pub fn label_heading(&self) -> Option<Cow<'_, str>> {
        let named = self.labels?;
        Some(match named.labels.amounts() {
            Some(_) => amount_heading(&named.column),
            None => label_heading(&named.column),
        })
    }
}

/// Writes `row`, `prediction`, one `p_<class>` a class, and any further columns, batch by batch.
#[derive(Debug)]
pub struct PredictionWriter<W> {
    table: TableWriter<W>,
    classes: Vec<String>,
    /// The number of records so far, skipped ones included.
    records: usize,
}

impl<W: Write> PredictionWriter<W> {
    /// A writer of CSV for these classes.
    pub fn new(out: W, classes: &[String]) -> Self {
        Self::with_format(out, classes, OutputFormat::Csv)
    }

    /// A writer for these classes. Any format but CSV needs [`PredictionWriter::finish`].
    pub fn with_format(out: W, classes: &[String], format: OutputFormat) -> Self {
        Self {
            table: TableWriter::new(out, format),
            classes: classes.into(),
            records: 0,
        }
    }

    /// What the identifiers among these columns are called in the header.
    pub fn identifier_headings(&self, columns: PredictionColumns) -> Vec<String> {
        // The names of the other columns are never given to an identifier.
        let mut others = Vec::from_iter(columns.extra.iter().map(|column| column.name.clone()));
        others.extend(columns.photos.map(|_| FILE_HEADING.into()));
        others.extend(columns.label_heading().map(Cow::into_owned));
        identifier_headings(columns.identifiers, &others)
    }

    /// As [`TableWriter::flush`].
    ///
    /// # Errors
    /// If writing fails.
    pub fn flush(&mut self) -> io::Result<()> {
        self.table.flush()
    }

    /// As [`TableWriter::finish`].
    ///
    /// # Errors
    /// If writing fails.
    pub fn finish(self) -> io::Result<()> {
        self.table.finish()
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
        let rows = log_probabilities.rows();
        let names = (0..rows).map(|row| &self.classes[log_probabilities.top_class(row)]);
        let mut predicted = vec![ExtraColumn::text(PREDICTION_HEADING, names)];
        for (class, logs) in self.classes.iter().zip(log_probabilities.view().columns()) {
            let cells = Cells::Probabilities(logs.to_vec());
            predicted.push(ExtraColumn::new(format!("p_{class}"), cells));
        }
        self.write_rows(rows, predicted, columns)
    }

    /// [`PredictionWriter::write`] for the means of amounts. The writer's classes play no part.
    ///
    /// # Errors
    /// If writing fails.
    ///
    /// # Panics
    /// If a column has fewer rows than the means.
    pub fn write_amounts(&mut self, means: &[f64], columns: PredictionColumns) -> io::Result<()> {
        let predicted = ExtraColumn::numbers(PREDICTION_HEADING, means.iter().copied());
        self.write_rows(means.len(), vec![predicted], columns)
    }

    fn write_rows(
        &mut self,
        rows: usize,
        predicted: Vec<ExtraColumn>,
        given: PredictionColumns,
    ) -> io::Result<()> {
        let count = rows + given.skipped_rows.len();
        let record = |record| OutputRecord {
            number: self.records + record + 1,
            row: row_of(record, given.skipped_rows),
        };
        let records = Vec::from_iter((0..count).map(record));
        self.records += count;
        let columns = self.columns(rows, predicted, given);
        self.table.write(&records, &columns)
    }

    /// Those that follow `row`.
    fn columns(
        &self,
        rows: usize,
        predicted: Vec<ExtraColumn>,
        given: PredictionColumns,
    ) -> Vec<ExtraColumn> {
        let mut columns = Vec::new();
        if let Some(photos) = given.photos {
            let names = (0..rows).map(|row| photos.name(row));
            columns.push(ExtraColumn::text(FILE_HEADING, names));
        }
        for (heading, column) in self
            .identifier_headings(given)
            .iter()
            .zip(given.identifiers)
        {
            columns.push(ExtraColumn::identifier(heading, column));
        }
        columns.extend(predicted);
        if let Some((novelty, threshold)) = given.novelty {
            let is_novel = |&score: &f64| Some(score > threshold?);
            let flags = Cells::Flags(novelty.iter().map(is_novel).collect());
            columns.push(ExtraColumn::numbers("novelty", novelty.iter().copied()));
            columns.push(ExtraColumn::new("is_novel", flags));
        }
        columns.extend_from_slice(given.extra);
        if let Some((named, heading)) = given.labels.zip(given.label_heading()) {
            let classes = named.labels.indices().iter();
            let names = classes.map(|&class| &named.classes[class as usize]);
            columns.push(match named.labels.amounts() {
                Some(amounts) => ExtraColumn::numbers(heading, amounts.iter().copied()),
                None => ExtraColumn::text(heading, names),
            });
        }
        columns
    }
}

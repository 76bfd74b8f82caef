//! What `audit` writes and says, whether of classes or of amounts.

use std::io::Write;

use anyhow::Result;
use ip_data::{
    Dataset, ExtraColumn, OutputFormat, OutputRecord, TableWriter, identifier_headings, quoted,
    some_of,
};
use ip_pipeline::{
    AmountAudit, AuditedAmount, AuditedRow, Findings, LabelAudit, training_identifiers,
};
use ip_terminal::output::{note, percent};

use crate::fit::findings;

const MOST_NAMES: usize = 8;
const HEADINGS: [&str; 3] = ["label", "suggested", "p_label"];

pub struct Suspects {
    /// The most suspect first.
    rows: Vec<usize>,
    /// One for each of the headings.
    columns: [ExtraColumn; 3],
    findings: Findings,
    conclusions: Vec<String>,
}

impl Suspects {
    pub fn of_classes(audit: LabelAudit) -> Self {
        let [label, suggested, p_label] = HEADINGS;
        let classes = |class: fn(&AuditedRow) -> usize| {
            let names = &audit.classes;
            audit.rows.iter().map(move |row| &names[class(row)])
        };
        Self {
            rows: audit.rows.iter().map(|audited| audited.row).collect(),
            columns: [
                ExtraColumn::text(label, classes(|row| row.label)),
                ExtraColumn::text(suggested, classes(|row| row.suggested)),
                ExtraColumn::numbers(p_label, audit.rows.iter().map(|row| row.p_label)),
            ],
            conclusions: conclusions(&audit),
            findings: audit.findings,
        }
    }

    pub fn of_amounts(audit: AmountAudit) -> Self {
        let [label, suggested, p_label] = HEADINGS;
        let column = |heading: &str, cell: fn(&AuditedAmount) -> f64| {
            ExtraColumn::numbers(heading, audit.rows.iter().map(cell))
        };
        Self {
            rows: audit.rows.iter().map(|audited| audited.row).collect(),
            columns: [
                column(label, |row| row.label),
                column(suggested, |row| row.suggested),
                column(p_label, |row| row.p_label),
            ],
            conclusions: vec![format!(
                "{} of {} amounts are far out for their rows, and the most suspect come first. \
                 An amount may be rare and still right.",
                audit.outliers,
                audit.rows.len()
            )],
            findings: audit.findings,
        }
    }

    pub fn write(&self, out: &mut dyn Write, format: OutputFormat, data: &Dataset) -> Result<()> {
        let mut columns = Vec::new();
        if let Some(photos) = data.features.photos() {
            let names = self.rows.iter().map(|&row| photos.name(row));
            columns.push(ExtraColumn::text("file", names));
        }
        let identifiers = training_identifiers(data, &self.findings).into_iter();
        let identifiers = Vec::from_iter(identifiers.map(|column| column.select(&self.rows)));
        let headings = identifier_headings(&identifiers, &HEADINGS);
        for (heading, column) in headings.iter().zip(&identifiers) {
            columns.push(ExtraColumn::identifier(heading, column));
        }
        columns.extend_from_slice(&self.columns);
        let record = |(place, &row): (usize, &usize)| OutputRecord {
            number: data.record_of(row) + 1,
            row: Some(place),
        };
        let records = Vec::from_iter(self.rows.iter().enumerate().map(record));
        let mut writer = TableWriter::new(out, format);
        writer.write(&records, &columns)?;
        Ok(writer.finish()?)
    }

    pub fn describe(&self, data: &Dataset) {
        findings::describe_relations(&self.findings, self.rows.len(), None, data.identifiers());
        let telltales = self.findings.telltales.iter();
        let telltales = some_of(telltales.map(|found| quoted(&found.column)), MOST_NAMES);
        if !telltales.is_empty() {
            note(format_args!(
                "One column alone all but gives the label away: {telltales}. \
                 If it was made from the label, it hides wrong ones; leave it out with --ignore."
            ));
        }
        for conclusion in &self.conclusions {
            note(conclusion);
        }
    }
}

fn conclusions(audit: &LabelAudit) -> Vec<String> {
    let mut conclusions = Vec::new();
    let lone = audit.lone_classes.iter();
    let lone = some_of(lone.map(|&class| quoted(&audit.classes[class])), MOST_NAMES);
    if !lone.is_empty() {
        conclusions.push(format!(
            "No unrelated row can vouch for a row of {lone}, so those are listed as suspect. Check the spelling."
        ));
    }
    let rows = audit.rows.len();
    let is_disputed = |row: &&AuditedRow| row.suggested != row.label;
    let disputed = audit.rows.iter().filter(is_disputed).count();
    conclusions.push(match audit.likely_wrong {
        Some(wrong) => format!(
            "About {wrong} of {rows} labels ({}) are likely wrong, and the most suspect come first. \
             Another class is suggested for {disputed}, which includes rows that are only hard.",
            percent(wrong as f64 / rows as f64)
        ),
        None => "The predictions are no better than the class frequencies, so they cannot tell which labels are wrong.".into(),
    });
    conclusions
}

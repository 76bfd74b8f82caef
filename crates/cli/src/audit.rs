use std::io::Write;

use anyhow::Result;
use clap::{Arg, Args};
use ip_data::{
    Dataset, ExtraColumn, OutputFormat, OutputRecord, TableWriter, Wanted, identifier_headings,
    quoted, some_of,
};
use ip_pipeline::{AuditedRow, LabelAudit, training_identifiers};
use ip_terminal::failure::Usage;
use ip_terminal::output::{check_output, note, percent, write_to};

use crate::fit::{Encoder, Fit, findings, summary};

const MOST_NAMES: usize = 8;

// An audit is a fit that keeps no model, so it takes nearly the same options.
#[derive(Args)]
#[command(mut_args(adapted))]
pub struct Audit {
    #[command(flatten)]
    fit: Fit,
}

fn adapted(option: Arg) -> Arg {
    match option.get_id().as_str() {
        "output" => option
            .required(false)
            .default_value("-")
            .hide_default_value(true)
            .value_name("OUT.csv")
            .help("Where to write the CSV, or Parquet or Arrow if it ends in .parquet or .arrow [default: standard output]"),
        "model" => option
            .help("The kind of classifier [default: auto, or cipnn with an encoder that learns]"),
        "fine_tune" => option.help("Train every layer of ResNet-50, once for each fold"),
        "time" | "validation" | "false_alarms" | "thumbnails" | "recipe" => option.hide(true),
        _ => option,
    }
}

impl Audit {
    pub fn run(&self, offline: bool) -> Result<()> {
        self.refuse_hidden_options()?;
        let fit = &self.fit;
        let roles = fit.roles()?;
        let device = fit.device.open()?;
        check_output(
            &fit.output,
            fit.data.files().chain(fit.images.weights.clone()),
        )?;
        let data = fit.data.load(Wanted::All(&roles), offline)?;
        if fit.data.file().is_some() {
            summary::describe_data(&data);
        }
        if fit.encoder == Encoder::Mlp && data.features.photos().is_some() {
            note("For photos of real things, --encoder resnet50 is far more accurate.");
        }
        let weights = match (fit.encoder, data.features.image_shape()) {
            (Encoder::Resnet50, Some(_)) => fit.images.read_weights(offline)?,
            _ => Vec::new(),
        };
        let recipe = fit.recipe(weights, device)?;
        let mut bar = ip_terminal::progress::training("Training");
        let audit = recipe.audit_with(&data, fit.held_out.splitting(None), &mut bar);
        drop(bar);
        let audit = audit.map_err(|error| fit.images.blame(error, &fit.data))?;
        write_to(Some(&fit.output), |out| {
            write_rows(out, OutputFormat::of(&fit.output), &audit, &data)
        })?;
        describe(&audit, &data);
        Ok(())
    }

    fn refuse_hidden_options(&self) -> Result<(), Usage> {
        let fit = &self.fit;
        let problem = if fit.held_out.time.is_some() {
            "--time does not apply to audit, which holds every row out once; --ignore leaves the column out"
        } else if fit.held_out.validation.is_some() {
            "--validation does not apply to audit, which holds every row out once"
        } else if fit.false_alarms.is_some() || fit.thumbnails {
            "--false-alarms and --thumbnails do not apply to audit, which keeps no model"
        } else {
            return Ok(());
        };
        Err(Usage(problem.into()))
    }
}

fn write_rows(
    out: &mut dyn Write,
    format: OutputFormat,
    audit: &LabelAudit,
    data: &Dataset,
) -> Result<()> {
    const VERDICT: [&str; 3] = ["label", "suggested", "p_label"];
    let rows = Vec::from_iter(audit.rows.iter().map(|audited| audited.row));
    let mut columns = Vec::new();
    if let Some(photos) = data.features.photos() {
        columns.push(ExtraColumn::text(
            "file",
            rows.iter().map(|&row| photos.name(row)),
        ));
    }
    let identifiers = training_identifiers(data, &audit.findings).into_iter();
    let identifiers = Vec::from_iter(identifiers.map(|column| column.select(&rows)));
    for (heading, column) in identifier_headings(&identifiers, &VERDICT)
        .iter()
        .zip(&identifiers)
    {
        columns.push(ExtraColumn::identifier(heading, column));
    }
    let [label, suggested, p_label] = VERDICT;
    let classes = |class: fn(&AuditedRow) -> usize| {
        audit.rows.iter().map(move |row| &audit.classes[class(row)])
    };
    columns.extend([
        ExtraColumn::text(label, classes(|row| row.label)),
        ExtraColumn::text(suggested, classes(|row| row.suggested)),
        ExtraColumn::numbers(p_label, audit.rows.iter().map(|row| row.p_label)),
    ]);
    let record = |(place, &row): (usize, &usize)| OutputRecord {
        number: data.record_of(row) + 1,
        row: Some(place),
    };
    let records = Vec::from_iter(rows.iter().enumerate().map(record));
    let mut writer = TableWriter::new(out, format);
    writer.write(&records, &columns)?;
    Ok(writer.finish()?)
}

fn describe(audit: &LabelAudit, data: &Dataset) {
    let rows = audit.rows.len();
    findings::describe_relations(&audit.findings, rows, data.identifiers());
    let telltales = audit.findings.telltales.iter();
    let telltales = some_of(telltales.map(|found| quoted(&found.column)), MOST_NAMES);
    if !telltales.is_empty() {
        note(format_args!(
            "One column alone all but gives the label away: {telltales}. \
             If it was made from the label, it hides wrong ones; leave it out with --ignore."
        ));
    }
    let lone = audit.lone_classes.iter();
    let lone = some_of(lone.map(|&class| quoted(&audit.classes[class])), MOST_NAMES);
    if !lone.is_empty() {
        note(format_args!(
            "No unrelated row can vouch for a row of {lone}, so those are listed as suspect. Check the spelling."
        ));
    }
    let is_disputed = |row: &&AuditedRow| row.suggested != row.label;
    let disputed = audit.rows.iter().filter(is_disputed).count();
    note(match audit.likely_wrong {
        Some(wrong) => format!(
            "About {wrong} of {rows} labels ({}) are likely wrong, and the most suspect come first. \
             Another class is suggested for {disputed}, which includes rows that are only hard.",
            percent(wrong as f64 / rows as f64)
        ),
        None => "The predictions are no better than the class frequencies, so they cannot tell which labels are wrong.".into(),
    });
}

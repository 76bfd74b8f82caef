use std::borrow::Cow;
use std::io::Write;

use anyhow::Result;
use clap::{Arg, Args};
use ip_data::{Dataset, Wanted, identifier_headings, quoted, some_of, write_csv_row};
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
            .help("Where to write the CSV [default: standard output]"),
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
        write_to(Some(&fit.output), |out| write_rows(out, &audit, &data))?;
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

fn write_rows(out: &mut dyn Write, audit: &LabelAudit, data: &Dataset) -> Result<()> {
    const VERDICT: [&str; 3] = ["label", "suggested", "p_label"];
    let photos = data.features.photos();
    let identifiers = training_identifiers(data, &audit.findings).into_iter();
    let identifiers = Vec::from_iter(identifiers.map(Cow::into_owned));
    let mut headings = vec!["row".to_owned()];
    headings.extend(photos.map(|_| "file".into()));
    headings.extend(identifier_headings(&identifiers, &VERDICT));
    headings.extend(VERDICT.map(String::from));
    write_csv_row(&mut *out, headings)?;
    for audited in &audit.rows {
        let row = audited.row;
        let mut cells = vec![(data.record_of(row) + 1).to_string()];
        cells.extend(photos.map(|photos| photos.name(row)));
        cells.extend(
            identifiers
                .iter()
                .map(|column| column.texts.get(row).into()),
        );
        cells.push(audit.classes[audited.label].clone());
        cells.push(audit.classes[audited.suggested].clone());
        cells.push(format!("{:?}", audited.p_label));
        write_csv_row(&mut *out, cells)?;
    }
    Ok(())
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

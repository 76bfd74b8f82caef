use anyhow::Result;
use clap::{Arg, Args};
use ip_data::OutputFormat;
use ip_terminal::failure::Usage;
use ip_terminal::output::{check_output, note, write_to};

use crate::fit::{Encoder, Fit};
use crate::suspects::Suspects;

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
            .help("The kind of model [default: auto, or cipnn with an encoder that learns]"),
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
        let data = fit.load(&roles, offline)?;
        if fit.encoder == Encoder::Mlp && data.features.photos().is_some() {
            note("For photos of real things, --encoder resnet50 is far more accurate.");
        }
        let weights = match (fit.encoder, data.features.image_shape()) {
            (Encoder::Resnet50, Some(_)) => fit.images.read_weights(offline)?,
            _ => Vec::new(),
        };
        let recipe = fit.recipe(weights, device)?;
        let splitting = fit.held_out.splitting(None);
        let blame = |error| fit.images.blame(error, &fit.data);
        let mut bar = ip_terminal::progress::training("Training");
        let suspects = if data.amounts().is_some() {
            let audit = recipe.audit_amounts(&data, splitting, &mut bar);
            Suspects::of_amounts(audit.map_err(blame)?)
        } else {
            let audit = recipe.audit_with(&data, splitting, &mut bar);
            Suspects::of_classes(audit.map_err(blame)?)
        };
        drop(bar);
        write_to(Some(&fit.output), |out| {
            suspects.write(out, OutputFormat::of(&fit.output), &data)
        })?;
        suspects.describe(&data);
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

//! Error messages and exit codes.

use std::io;
use std::process::ExitCode;

use ip_prob::InvalidSetting;

use crate::output::note;
pub use crate::usage::Usage;

/// Prints the error, and returns 2 for wrong usage and 1 for any other failure.
pub fn report(error: &anyhow::Error) -> ExitCode {
    if error
        .downcast_ref::<io::Error>()
        .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
    {
        return ExitCode::SUCCESS;
    }
    if let Some(message) = error.downcast_ref().and_then(misused_option) {
        note(format_args!("error: {message}"));
        return ExitCode::from(2);
    }
    let (setting, hint) = match error.downcast_ref() {
        Some(ip_pipeline::Error::Setting(setting)) => (Some(setting), ""),
        Some(ip_pipeline::Error::Neural(ip_nn::Error::Diverged { .. })) => {
            (None, " (--learning-rate)")
        }
        _ => (error.downcast_ref::<InvalidSetting>(), ""),
    };
    match setting {
        // Settings are named as their options are, and other quantities in words.
        Some(InvalidSetting {
            name,
            requirement,
            value,
        }) if !name.contains(' ') => {
            note(format_args!(
                "error: --{} must be {requirement}, but is {value}",
                name.replace('_', "-")
            ));
        }
        _ => note(format_args!(
            "error: {}{hint}",
            crate::wording::message(error)
        )),
    }
    ExitCode::from(if setting.is_some() || error.is::<Usage>() {
        2
    } else {
        1
    })
}

/// The words for an option that does not go with the others.
fn misused_option(error: &ip_pipeline::Error) -> Option<String> {
    match error {
        ip_pipeline::Error::Inapplicable { option, model } => {
            Some(format!("--{} does not apply to --model {model}", option.replace('_', "-")))
        }
        ip_pipeline::Error::NoThreshold => {
            Some("--false-alarms does not apply to softmax or to --recipe paper, which have no threshold".into())
        }
        _ => None,
    }
}

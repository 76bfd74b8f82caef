//! Error messages and exit codes.

use std::io;
use std::process::ExitCode;

use ip_prob::InvalidSetting;

use crate::output::note;

/// A command line that cannot be carried out as written.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Usage(pub String);

/// Prints the error, and returns 2 for wrong usage and 1 for any other failure.
pub fn report(error: &anyhow::Error) -> ExitCode {
    if error
        .downcast_ref::<io::Error>()
        .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
    {
        return ExitCode::SUCCESS;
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

//! The `indet` command, for the package's console script.

use std::ffi::OsString;
use std::process::ExitCode;

use pyo3::prelude::*;

/// Runs the command line, and returns its exit status.
#[pyfunction]
pub fn run_command(py: Python, arguments: Vec<OsString>) -> u8 {
    let code = py.detach(|| indet::run_command(arguments));
    // An `ExitCode` does not tell its number.
    let status = (0..=u8::MAX).find(|&status| ExitCode::from(status) == code);
    status.unwrap_or(1)
}

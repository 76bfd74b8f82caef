//! What every comparison with the programs of `benches/peers` needs.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

/// Idle threads spin for up to 200 ms in OpenMP, and would slow whoever is timed next.
pub const PAUSE: Duration = Duration::from_millis(300);

/// The command that runs one of the programs.
pub fn script(python: &Path, file: &str) -> Command {
    let mut command = Command::new(python);
    command.arg(crate::workspace::root().join("benches/peers").join(file));
    // These pin an old, slow kernel in NumPy's BLAS.
    command
        .env_remove("OPENBLAS_CORETYPE")
        .env_remove("OPENBLAS_L2_SIZE");
    command
}

/// A time to three significant digits, or to a whole number if that has more.
pub fn rounded(time: f64) -> String {
    let decimals = (2.0 - time.log10().floor()).max(0.0) as usize;
    format!("{time:.decimals$}")
}

//! Results go to standard output or a file, and notes to standard error.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result};
use same_file::Handle;

use crate::usage::Usage;

/// Tells the user something. A closed standard error is no reason to stop.
pub fn note(text: impl Display) {
    let _ = writeln!(io::stderr(), "{text}");
}

/// Checks, before any long work, that `output` can be written and is none of the inputs.
pub fn check_output(
    output: &Path,
    inputs: impl IntoIterator<Item = impl AsRef<Path>>,
) -> Result<()> {
    if let Some(written) = regular_file(output, Handle::stdout)
        && inputs
            .into_iter()
            .any(|input| regular_file(input.as_ref(), Handle::stdin).as_ref() == Some(&written))
    {
        return Err(Usage(format!(
            "{} is an input; choose another name for -o",
            shown(output)
        ))
        .into());
    }
    Ok(ip_data::check_writable(output)?)
}

/// The file at `path`, or behind the standard stream that `-` stands for. Pipes are left alone, as
/// they would not survive being opened.
fn regular_file(path: &Path, stream: fn() -> io::Result<Handle>) -> Option<Handle> {
    if path == Path::new("-") {
        stream().ok().filter(|stream| {
            stream
                .as_file()
                .metadata()
                .is_ok_and(|metadata| metadata.is_file())
        })
    } else if path.is_file() {
        Handle::from_path(path).ok()
    } else {
        None
    }
}

/// An output's name, for a message.
pub fn shown(output: &Path) -> String {
    if ip_data::is_standard_output(output) {
        "standard output".into()
    } else {
        output.display().to_string()
    }
}

/// Writes to a file, whole or not at all, or else to standard output.
pub fn write_to(
    path: Option<&Path>,
    write: impl FnOnce(&mut dyn Write) -> Result<()>,
) -> Result<()> {
    let buffered = |sink: &mut dyn Write| {
        let mut sink = BufWriter::with_capacity(1 << 16, sink);
        write(&mut sink)?;
        Ok(sink.flush()?)
    };
    match path.filter(|path| !ip_data::is_standard_output(path)) {
        Some(path) => ip_data::write_atomically(path, |file| buffered(file))
            .with_context(|| format!("{} was not written", path.display())),
        None => buffered(&mut io::stdout().lock()),
    }
}

/// Prints a result, and a line end.
pub fn print(text: impl Display) -> Result<()> {
    write_to(None, |out| Ok(writeln!(out, "{text}")?))
}

/// Prints a value as JSON.
pub fn print_json(value: &impl serde::Serialize) -> Result<()> {
    print(serde_json::to_string_pretty(value)?)
}

/// Prints names and values in two columns.
pub fn print_fields(fields: &[(String, String)]) -> Result<()> {
    let width = fields
        .iter()
        .map(|(name, _)| name.chars().count())
        .max()
        .unwrap_or(0);
    write_to(None, |out| {
        Ok(fields
            .iter()
            .try_for_each(|(name, value)| writeln!(out, "{name:width$}  {value}"))?)
    })
}

/// A fraction as a percentage.
pub fn percent(fraction: f64) -> String {
    format!("{:.2}%", 100.0 * fraction)
}

/// A user's text, with nothing that a terminal would obey.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{FFFD}")
}

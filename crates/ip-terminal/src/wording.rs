//! Errors and notes on data, in the words of the command line.

use std::error::Error;

use ip_data::{DecimalMark, Note, Setting, Wording};

use crate::output::note;

/// Names each setting by its flag.
pub struct Flags;

impl Wording for Flags {
    fn setting(&self, setting: Setting) -> String {
        match setting {
            Setting::Label => "--label".into(),
            Setting::Ignore => "--ignore".into(),
            Setting::Numeric => "--numeric".into(),
            Setting::Text => "--text".into(),
            Setting::Categorical => "--categorical".into(),
            Setting::Id => "--id".into(),
            Setting::Group => "--group".into(),
            Setting::Time => "--time".into(),
            Setting::Weight => "--weight".into(),
            Setting::Header => "--header".into(),
            Setting::HasHeader => "--header yes".into(),
            Setting::Sheet => "--sheet".into(),
            Setting::LabelsFile => "--labels".into(),
            Setting::Encoding(name) => format!("--encoding {name}"),
            Setting::Missing("") => "--missing ''".into(),
            Setting::Missing(word) => format!("--missing {word}"),
            Setting::BadCellsMissing => "--bad-cells missing".into(),
            Setting::DateOrder(order) => format!("--date-order {order}"),
            Setting::Decimal(DecimalMark::Point) => "--decimal point".into(),
            Setting::Decimal(DecimalMark::Comma) => "--decimal comma".into(),
        }
    }

    fn import_files(&self, set: &str) -> String {
        format!("run `cargo xtask data {set} --from FOLDER` in a checkout")
    }

    fn import_archive(&self, set: &str) -> String {
        format!("run `cargo xtask data {set} --from ARCHIVE` in a checkout")
    }
}

/// Tells the user what was left out or assumed in their data.
pub fn data_note(data_note: Note) {
    note(data_note.worded(&Flags));
}

/// An error and its causes, with a colon after each but the last.
pub fn message(error: &anyhow::Error) -> String {
    Vec::from_iter(error.chain().map(worded)).join(": ")
}

fn worded(cause: &(dyn Error + 'static)) -> String {
    let data_error = match cause.downcast_ref() {
        Some(ip_pipeline::Error::Data(error)) => Some(error),
        _ => cause.downcast_ref::<ip_data::Error>(),
    };
    match data_error {
        Some(error) => error.worded(&Flags),
        None => cause.to_string(),
    }
}

//! The options that say which rows are held out.

use std::path::PathBuf;

use clap::Args;
use ip_data::Dataset;
use ip_pipeline::Splitting;

#[derive(Args)]
pub struct HeldOutOptions {
    /// A column whose equal values mark rows that belong together, such as one patient's; may be repeated
    #[arg(long, value_name = "COL", help_heading = "Held-out rows")]
    pub group: Vec<String>,

    /// A column of dates or numbers; the model is tuned and judged on later rows than it learns from
    #[arg(long, value_name = "COL", help_heading = "Held-out rows")]
    pub time: Option<String>,

    /// Labelled data to tune and judge on; it is read as DATA is, and never learnt from
    #[arg(long, value_name = "DATA", help_heading = "Held-out rows")]
    pub validation: Option<PathBuf>,

    /// Look for no copies, runs or identifiers, because new rows will repeat old ones in the same way
    #[arg(long, help_heading = "Held-out rows")]
    independent_rows: bool,
}

impl HeldOutOptions {
    /// Groups and times reach the fit as the table's side columns.
    pub fn splitting<'a>(&self, validation: Option<&'a Dataset>) -> Splitting<'a> {
        Splitting {
            validation,
            independent_rows: self.independent_rows,
            ..Splitting::default()
        }
    }

    pub fn is_declared(&self) -> bool {
        !self.group.is_empty() || self.time.is_some()
    }
}

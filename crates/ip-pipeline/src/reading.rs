//! The short way from a file to a dataset. `ip_data::read` has every option.

use std::path::Path;

use ip_data::{Dataset, Format, Roles, Wanted};

use crate::error::Error;
use crate::pipeline::Pipeline;

/// Reads training data: a table whose column `label` holds the classes, or a folder of photos.
/// Columns that nothing can be learnt from are left out.
///
/// # Errors
/// If the file cannot be read, has no such column, or has a cell that is not what it must be.
pub fn read_training_data(path: impl AsRef<Path>, label: &str) -> Result<Dataset, Error> {
    let path = path.as_ref();
    let holds_photos = path.is_dir() && ip_data::part_files(path).is_empty();
    let roles = Roles {
        label: (!holds_photos).then(|| label.into()),
        ..Roles::default()
    };
    Ok(ip_data::read(
        path,
        Wanted::All(&roles),
        &Format::default(),
        &mut drop,
    )?)
}

impl Pipeline {
    /// Reads new data for it: its own columns as it knows them, and the label and its
    /// identifiers if those are there.
    ///
    /// # Errors
    /// If the file cannot be read, lacks a column, or has a cell that is not what it must be.
    pub fn read(&self, path: impl AsRef<Path>) -> Result<Dataset, Error> {
        let known = self.known(false);
        Ok(ip_data::read(
            path.as_ref(),
            Wanted::Known(&known),
            &Format::default(),
            &mut drop,
        )?)
    }
}

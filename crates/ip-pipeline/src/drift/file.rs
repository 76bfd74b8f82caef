//! Streams a file through a monitor.

use std::cell::RefCell;
use std::path::Path;

use ip_data::{Dataset, Format, Known, Note, OnNote};

use super::monitor::Monitor;
use crate::error::Error;

impl Monitor<'_> {
    /// Counts the rows of a file, a folder of photos, or standard input for `-`, a batch at a time.
    /// An absent column, and text among numbers, are findings instead of errors.
    ///
    /// # Errors
    /// If the data cannot be read or has none of the model's columns, and as [`Monitor::add`].
    pub fn add_file(
        &mut self,
        path: &Path,
        format: &Format,
        note: &mut OnNote,
    ) -> Result<(), Error> {
        let known = Known {
            columns_optional: true,
            ..self.pipeline().known(false)
        };
        let format = Format {
            bad_cells_missing: true,
            ..format.clone()
        };
        let monitor = RefCell::new(self);
        let mut hear = |heard: Note| match heard {
            Note::BadCellsMissing(cells) => monitor.borrow_mut().add_bad_cells(&cells),
            other => note(other),
        };
        let mut add = |batch: Dataset| {
            let mut monitor = monitor.borrow_mut();
            monitor.add_empty_records(batch.skipped_rows().len());
            monitor.add(&batch.features)
        };
        ip_data::read_batches(path, &known, &format, &mut hear, &mut add)
    }
}

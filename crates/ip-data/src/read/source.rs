//! What a format gives: rows for type inference, or images.

use crate::dataset::Dataset;
use crate::infer::grid::Grid;
use crate::infer::selection::{Heading, Selection};
use crate::message::problem::Problem;

/// The rows of a table in some format.
pub(crate) trait Rows {
    fn heading(&self) -> &Heading;

    /// The next batch of rows, or all that are left if `whole`.
    fn read(&mut self, selection: &Selection, whole: bool) -> Result<Batch, Problem>;
}

pub(crate) struct Batch {
    pub grid: Grid,
    pub is_last: bool,
}

pub(crate) enum Opened<'a> {
    Rows(Box<dyn Rows + 'a>),
    Images(Box<Dataset>),
}

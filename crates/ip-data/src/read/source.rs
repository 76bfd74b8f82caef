//! What a format gives: rows for type inference, or images.

use super::format::Format;
use crate::dataset::Dataset;
use crate::infer::grid::Grid;
use crate::infer::heading::Heading;
use crate::infer::selection::Selection;
use crate::infer::wanted::Wanted;
use crate::message::note::OnNote;
use crate::message::problem::Problem;

/// The rows of a table in some format.
pub(crate) trait Rows {
    fn heading(&self) -> &Heading;

    /// Whether only the header of a pipe has arrived. If so, [`Rows::wait_for_rows`] comes next.
    fn awaits_rows(&self) -> bool {
        false
    }

    /// Waits for the first row, which may change the heading.
    fn wait_for_rows(&mut self, _: Wanted, _: &Format, _: &mut OnNote) -> Result<(), Problem> {
        Ok(())
    }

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

//! A table in memory that comes as Arrow batches, as a data frame does.

use arrow_array::RecordBatchReader;

use super::columns::{Columns, heading};
use super::filler::Filler;
use crate::dataset::Dataset;
use crate::error::Error;
use crate::infer::inference::Inference;
use crate::infer::present::present_columns;
use crate::infer::wanted::{CellRules, Wanted};
use crate::message::note::OnNote;
use crate::message::problem::Problem;

/// Gives types to Arrow batches, by the rules that [`read`](crate::read()) applies to a file.
///
/// A null or NaN is a missing value, and a dictionary holds categories, even of numbers. Booleans
/// are `true` and `false`. Nested and binary columns are left out with a note, unless they are
/// needed. As in [`from_columns`](crate::from_columns), a row of nothing but missing values is
/// kept, and the table has single precision if every column beside the label has.
///
/// # Errors
/// [`Error::Columns`], if the reader fails, a wanted column is missing, nested or binary, or a cell
/// is not what it must be.
pub fn from_arrow(
    mut reader: impl RecordBatchReader,
    wanted: Wanted,
    rules: &CellRules,
    note: &mut OnNote,
) -> Result<Dataset, Error> {
    infer(&mut reader, wanted, rules, note).map_err(Error::Columns)
}

fn infer(
    reader: &mut dyn RecordBatchReader,
    wanted: Wanted,
    rules: &CellRules,
    note: &mut OnNote,
) -> Result<Dataset, Problem> {
    let schema = reader.schema();
    let mut batches = reader
        .map(|batch| match batch {
            Ok(batch) if batch.num_columns() == schema.fields().len() => Ok(Columns::from(batch)),
            Ok(_) => Err(Problem::from("a batch has other columns than its schema")),
            Err(error) => Err(error.to_string().into()),
        })
        .filter(|batch| !batch.as_ref().is_ok_and(|columns| columns.rows == 0))
        .peekable();
    let mut heading = heading(&schema)?;
    if wanted.is_training()
        && let Some(Ok(first)) = batches.peek()
    {
        heading.codes = first.codes();
    }
    let present = wanted
        .known()
        .and_then(|known| present_columns(known, &heading));
    let wanted = present.as_ref().map_or(wanted, Wanted::Known);
    let mut inference = Inference::new(&heading, wanted, rules, note)?;
    let mut filler = Filler::new(&schema, inference.selection(), 0)?;
    for columns in batches {
        filler.add(&columns?)?;
    }
    let grid = filler.finish();
    inference.dataset(grid, true, note)
}

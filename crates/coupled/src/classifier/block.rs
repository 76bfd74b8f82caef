//! Rows are read, and shared among threads, a block at a time.

use ip_prob::{Inputs, dispatch};
use ndarray::Array2;

use crate::Error;

/// Rows in one block.
pub(super) const BLOCK_ROWS: usize = 64;

/// Reads rows into the top of `block`. NaN is a missing value, and infinity an error.
pub(super) fn read_rows(
    inputs: &dyn Inputs,
    rows: &[usize],
    block: &mut Array2<f64>,
) -> Result<(), Error> {
    for (mut line, &row) in block.outer_iter_mut().zip(rows) {
        let line = line.as_slice_mut().expect("standard layout");
        inputs.read_row_f64(row, line);
        if dispatch!(|_simd| has_infinity(line)) {
            let column = line.iter().take_while(|value| !value.is_infinite()).count();
            return Err(Error::Data(ip_prob::Error::NotFinite {
                row: row + 1,
                column: column + 1,
                value: line[column],
            }));
        }
    }
    Ok(())
}

/// Reads every value, because a loop that can stop early is not vectorised.
#[inline(always)]
fn has_infinity(values: &[f64]) -> bool {
    values
        .iter()
        .fold(false, |any, value| any | value.is_infinite())
}

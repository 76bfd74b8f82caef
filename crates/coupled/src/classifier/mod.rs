//! The coupled Markov field as a classifier.

mod categories;
mod config;
mod distances;
mod estimate;
mod explain;
mod model;
mod search;
mod statistics;

use ip_prob::Inputs;
use ndarray::Array2;

pub use categories::Categorical;
pub use config::{Config, Covariance, Parameters, Rule};
pub use explain::Energies;
pub use model::{Model, Parts, Spread};
pub(crate) use search::maximise;
pub use statistics::Statistics;

use crate::Error;

/// Rows in one task.
const BLOCK_ROWS: usize = 64;

/// Reads rows into the top of `block`. NaN is a missing value, and infinity an error.
fn read_rows(inputs: &dyn Inputs, rows: &[usize], block: &mut Array2<f64>) -> Result<(), Error> {
    for (mut line, &row) in block.outer_iter_mut().zip(rows) {
        let line = line.as_slice_mut().expect("standard layout");
        inputs.read_row_f64(row, line);
        if ip_prob::dispatch!(|_simd| line
            .iter()
            .fold(false, |any, value| any | value.is_infinite()))
        {
            let column = line.iter().take_while(|value| !value.is_infinite()).count();
            return Err(ip_prob::Error::NotFinite {
                row: row + 1,
                column: column + 1,
                value: line[column],
            }
            .into());
        }
    }
    Ok(())
}

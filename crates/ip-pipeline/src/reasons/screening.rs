//! A quick measure of each column's strength, for a table with too many columns to walk through.

use ip_prob::{Inputs, narrow};
use ndarray::{Array2, ArrayView1};

use super::mixtures::predict_scaled;
use crate::background::Background;
use crate::error::Error;
use crate::pipeline::Pipeline;

/// A typical row, once for each column, with that column's value replaced.
struct Swaps<'a> {
    typical: ArrayView1<'a, f64>,
    replacements: ArrayView1<'a, f64>,
}

impl Inputs for Swaps<'_> {
    fn row_count(&self) -> usize {
        self.typical.len()
    }

    fn width(&self) -> usize {
        self.typical.len()
    }

    fn read_row(&self, row: usize, out: &mut [f32]) {
        for (out, &value) in out.iter_mut().zip(self.typical) {
            *out = narrow(value);
        }
        out[row] = narrow(self.replacements[row]);
    }

    fn read_row_f64(&self, row: usize, out: &mut [f64]) {
        self.typical.assign_to(&mut *out);
        out[row] = self.replacements[row];
    }
}

/// How far a typical row's log-odds move as each column takes its first and its last value in the
/// background. A gap is the last value of a column that has any.
pub(super) fn strengths(pipeline: &Pipeline, background: &Background) -> Result<Vec<f64>, Error> {
    let typical = background.representatives(1);
    let start = predict_scaled(pipeline, &typical)?.all();
    let mut ends = Array2::zeros((2, typical.ncols()));
    for (mut ends, values) in ends.columns_mut().into_iter().zip(background.0.columns()) {
        let values = values.iter().copied();
        ends[0] = values.clone().min_by(f64::total_cmp).unwrap_or_default();
        ends[1] = values.max_by(f64::total_cmp).unwrap_or_default();
    }
    let mut strengths = vec![0.0; typical.ncols()];
    for replacements in ends.rows() {
        let swaps = Swaps {
            typical: typical.row(0),
            replacements,
        };
        let changes = predict_scaled(pipeline, &swaps)?.all() - &start;
        for (strength, changes) in strengths.iter_mut().zip(changes.rows()) {
            *strength += changes.abs().sum();
        }
    }
    Ok(strengths)
}

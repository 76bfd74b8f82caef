//! Holding a huge training table in single precision, where that loses nothing of use.

use ndarray::{Array2, ArrayView2};

use crate::values::Values;

/// A table of fewer values keeps its precision. This many doubles take 512 MB.
const LEAST_VALUES: usize = 1 << 26;

/// Rounding may move a measurement by this share of the mean step from one row to the next.
const MOST_ERROR: f64 = 1e-5;

/// The doubles are given back to the system this many at a time.
const PART_VALUES: usize = 1 << 22;

/// What rounding would do to one column.
#[derive(Clone, Copy, Default)]
struct Damage {
    has_fractions: bool,
    largest_error: f64,
    /// The summed distances between neighbouring values, which measure its spread.
    steps: f64,
    last: Option<f64>,
}

impl Damage {
    fn add(&mut self, value: f64) {
        if value.is_nan() {
            return;
        }
        let error = (f64::from(value as f32) - value).abs();
        self.largest_error = self.largest_error.max(error);
        self.has_fractions = self.has_fractions || value.fract() != 0.0;
        self.steps += (value - self.last.unwrap_or(value)).abs();
        self.last = Some(value);
    }

    /// Whole numbers may be codes or categories, and must stay exact.
    fn is_harmless(&self, rows: usize) -> bool {
        let is_slight = self.largest_error < MOST_ERROR * self.steps / rows as f64;
        self.largest_error == 0.0 || (self.has_fractions && is_slight)
    }
}

/// The same values, in single precision if they are many and no column would suffer.
pub(crate) fn narrowed_if_huge(values: Values) -> Values {
    match values {
        Values::Double(doubles) if doubles.len() >= LEAST_VALUES && can_narrow(doubles.view()) => {
            Values::Single(narrowed(doubles))
        }
        other => other,
    }
}

fn can_narrow(values: ArrayView2<f64>) -> bool {
    let mut columns = vec![Damage::default(); values.ncols()];
    for row in values.outer_iter() {
        for (column, &value) in columns.iter_mut().zip(row) {
            column.add(value);
        }
    }
    columns
        .iter()
        .all(|column| column.is_harmless(values.nrows()))
}

/// Converts rows in standard layout from the last one back, so that both forms are never held whole.
fn narrowed(values: Array2<f64>) -> Array2<f32> {
    let shape = values.dim();
    let (mut doubles, _) = values.into_raw_vec_and_offset();
    let mut singles = vec![0.0; doubles.len()];
    while !doubles.is_empty() {
        let start = doubles.len().saturating_sub(PART_VALUES);
        for (single, double) in singles[start..].iter_mut().zip(doubles.drain(start..)) {
            *single = double as f32;
        }
        doubles.shrink_to_fit();
    }
    Array2::from_shape_vec(shape, singles).expect("whole rows")
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    #[test]
    fn codes_and_fine_differences_keep_their_precision() {
        assert!(can_narrow(
            array![[0.1, 7.0], [f64::NAN, 7.0], [2.3, 7.0]].view()
        ));
        for column in [[1.0, 16_777_217.0], [1e6 + 0.1, 1e6 + 0.2], [0.5, 1e300]] {
            assert!(
                !can_narrow(array![[column[0]], [column[1]]].view()),
                "{column:?}"
            );
        }
    }

    #[test]
    fn every_part_keeps_its_place() {
        let doubles = Array2::from_shape_fn((PART_VALUES / 2 + 5, 3), |(row, column)| {
            (3 * row + column) as f64
        });
        assert!(narrowed(doubles.clone()) == doubles.mapv(|value| value as f32));
    }
}

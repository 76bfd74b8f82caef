//! Features across two columns that move together, such as a planned and an actual time. What
//! separates such columns is small beside their range, so splits on either alone rarely find it.

use ndarray::{ArrayView1, ArrayView2, s};

/// Pairs are sought among this many numeric columns, in this many rows.
const MOST_COLUMNS: usize = 64;
const MOST_ROWS: usize = 1000;

/// Fewer rows than this can be correlated by chance.
const LEAST_ROWS: usize = 30;

/// The correlations that make a pair. Above them, two columns differ by little but rounding.
const LEAST_CORRELATION: f64 = 0.7;
const MOST_CORRELATION: f64 = 0.99999;

/// One column less a multiple of another.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Difference {
    /// The first column.
    pub column: usize,
    /// The column that is taken from it.
    pub other: usize,
    /// The factor of `other`.
    pub slope: f32,
}

impl Difference {
    /// Those of the most correlated pairs of `numeric` columns. `sample` has one row a column.
    pub(crate) fn find(sample: ArrayView2<f32>, numeric: &[usize]) -> Vec<Self> {
        let step = sample.ncols().div_ceil(MOST_ROWS).max(1);
        let sample = sample.slice(s![.., ..;step]);
        let numeric = &numeric[..numeric.len().min(MOST_COLUMNS)];
        let mut found = Vec::new();
        for (place, &column) in numeric.iter().enumerate() {
            for &other in &numeric[..place] {
                let (correlation, slope) = relation(sample.row(column), sample.row(other));
                if (LEAST_CORRELATION..MOST_CORRELATION).contains(&correlation.abs()) {
                    let difference = Self {
                        column,
                        other,
                        slope: ip_prob::narrow(slope),
                    };
                    found.push((correlation.abs(), difference));
                }
            }
        }
        found.sort_by(|a, b| b.0.total_cmp(&a.0));
        found.truncate(numeric.len());
        Vec::from_iter(found.into_iter().map(|(_, difference)| difference))
    }

    #[inline]
    pub(crate) fn of(&self, first: f32, other: f32) -> f32 {
        first - self.slope * other
    }
}

/// The correlation of two columns where both have values, and the signed ratio of their spreads.
fn relation(first: ArrayView1<f32>, second: ArrayView1<f32>) -> (f64, f64) {
    let mut sums = [0.0; 6];
    for (&x, &y) in first.iter().zip(second) {
        if x.is_finite() && y.is_finite() {
            let [x, y] = [x, y].map(f64::from);
            for (sum, term) in sums.iter_mut().zip([1.0, x, y, x * x, y * y, x * y]) {
                *sum += term;
            }
        }
    }
    let [rows, x, y, xx, yy, xy] = sums;
    if rows < LEAST_ROWS as f64 {
        return (0.0, 0.0);
    }
    let first_spread = (xx - x * x / rows).sqrt();
    let second_spread = (yy - y * y / rows).sqrt();
    let correlation = (xy - x * y / rows) / (first_spread * second_spread);
    let slope = (first_spread / second_spread).copysign(correlation);
    (correlation, slope)
}

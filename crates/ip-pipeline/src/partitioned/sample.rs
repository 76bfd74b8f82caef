//! How a sample is drawn from a large table.

/// A class is expected to have this many rows in a sample, or else has all its rows there.
const LEAST_CLASS_ROWS: f64 = 200.0;

/// For each class, the chance with which to take one of its rows into a sample of about
/// `sample_rows`. Rare classes get more than their share, which makes the sample larger.
pub fn sampling_rates(class_rows: &[usize], sample_rows: usize) -> Vec<f64> {
    let rows: usize = class_rows.iter().sum();
    let even_rate = sample_rows as f64 / rows as f64;
    let rate = |&rows: &usize| even_rate.max(LEAST_CLASS_ROWS / rows as f64).min(1.0);
    class_rows.iter().map(rate).collect()
}

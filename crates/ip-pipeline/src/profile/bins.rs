//! The bins that numbers are counted in.

use serde::{Deserialize, Serialize};

/// Nothing is kept that describes fewer rows than this.
pub(super) const LEAST_ROWS: usize = 5;

/// Numbers with at most this many different values are counted value by value.
const MOST_CODES: usize = 24;

/// Other numbers are counted in about this many ranges, with equal shares.
const RANGES: usize = 10;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Bins {
    /// A bin for each of these values, and a last for all others. Single precision makes a code the
    /// same from any source.
    Codes(Vec<f32>),
    /// The ranges between these rising bounds, and the two beyond them.
    Bounds(Vec<f64>),
}

impl Bins {
    /// `sorted` is in rising order.
    pub fn of(sorted: &[f64]) -> Self {
        let runs = || sorted.chunk_by(|a, b| code(*a) == code(*b));
        let common = runs().filter(|run| run.len() >= LEAST_ROWS);
        let coded_rows: usize = common.clone().map(<[f64]>::len).sum();
        if runs().nth(MOST_CODES).is_none() && 2 * coded_rows > sorted.len() {
            return Self::Codes(common.map(|run| code(run[0])).collect());
        }
        Self::ranges(sorted)
    }

    pub fn ranges(sorted: &[f64]) -> Self {
        let least_rows = (sorted.len() / RANGES).max(LEAST_ROWS);
        let mut bounds = Vec::new();
        let mut start = 0;
        for end in 1..=sorted.len().saturating_sub(LEAST_ROWS.max(least_rows / 2)) {
            if end - start >= least_rows && sorted[end - 1] < sorted[end] {
                bounds.push(round_between(sorted[end - 1], sorted[end]));
                start = end;
            }
        }
        Self::Bounds(bounds)
    }

    pub fn count(&self) -> usize {
        1 + match self {
            Self::Codes(codes) => codes.len(),
            Self::Bounds(bounds) => bounds.len(),
        }
    }

    #[inline]
    pub fn find(&self, value: f64) -> usize {
        match self {
            Self::Codes(codes) => codes
                .binary_search_by(|known| known.total_cmp(&code(value)))
                .unwrap_or(codes.len()),
            Self::Bounds(bounds) => bounds.partition_point(|&bound| bound < value),
        }
    }
}

fn code(value: f64) -> f32 {
    (value as f32).clamp(f32::MIN, f32::MAX)
}

/// A short number between two others, so that it is no row's value and reads well.
fn round_between(low: f64, high: f64) -> f64 {
    let middle = low.midpoint(high);
    (0..f64::DIGITS as usize)
        .filter_map(|digits| format!("{middle:.digits$e}").parse().ok())
        .find(|&rounded| low < rounded && rounded < high)
        .unwrap_or(low)
}

//! Ranges of amounts that hold about equal shares of the rows.

use serde::{Deserialize, Serialize};

use crate::sorted_sample;

/// There is a band for every so many rows, within these numbers.
const ROWS_A_BAND: usize = 30;
const LEAST_BANDS: usize = 2;
const MOST_BANDS: usize = 10;

/// Ranges of amounts. They stand in for classes where rows are stratified, searched for leaks or
/// watched for drift.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Bands {
    /// The largest amount of each band but the last, in rising order.
    pub tops: Vec<f64>,
}

impl Bands {
    /// Bands that each hold some of these amounts. There must be one amount at least.
    pub fn of(amounts: &[f64]) -> Self {
        let sorted = sorted_sample(amounts);
        let count = (amounts.len() / ROWS_A_BAND).clamp(LEAST_BANDS, MOST_BANDS);
        let top_of = |band: usize| sorted[(band * sorted.len()).div_ceil(count) - 1];
        let mut tops = Vec::from_iter((1..count).map(top_of));
        tops.dedup();
        tops.retain(|top| Some(top) < sorted.last());
        Self { tops }
    }

    /// Their number.
    pub fn count(&self) -> usize {
        self.tops.len() + 1
    }

    /// The band of an amount.
    pub fn find(&self, amount: f64) -> u32 {
        self.tops.partition_point(|&top| top < amount) as u32
    }

    /// The name of each, such as `over 3 up to 5`.
    pub fn names(&self) -> Vec<String> {
        let name = |band: usize| {
            let bottom = band.checked_sub(1).map(|below| self.tops[below]);
            match (bottom, self.tops.get(band)) {
                (Some(bottom), Some(top)) => format!("over {bottom} up to {top}"),
                (Some(bottom), None) => format!("over {bottom}"),
                (None, Some(top)) => format!("up to {top}"),
                (None, None) => "any amount".into(),
            }
        };
        (0..self.count()).map(name).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_amounts_share_a_band_and_none_is_empty() {
        let amounts = Vec::from_iter((0..300).map(|row| f64::from(row - 239).max(0.0)));
        let bands = Bands::of(&amounts);
        assert_eq!(bands.names(), ["up to 0", "over 0 up to 30", "over 30"]);
        assert_eq!([0.0, 30.0, 30.5].map(|it| bands.find(it)), [0, 1, 2]);
        assert_eq!(Bands::of(&[7.0]).count(), 1);
    }
}

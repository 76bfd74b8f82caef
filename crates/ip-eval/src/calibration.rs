use serde::{Deserialize, Serialize};

use crate::Outcomes;

/// The usual number of bins.
pub const CALIBRATION_BINS: usize = 15;

/// Keeps a round probability on its bin's upper edge after a trip through logarithms.
const EDGE_ALLOWANCE: f64 = 1e-12;

/// The sums over the rows of one [`Bin`].
#[derive(Clone, Copy, Default)]
struct Totals {
    rows: usize,
    weight: f64,
    confidence: f64,
    right: f64,
}

impl Totals {
    fn bin(self) -> Bin {
        Bin {
            rows: self.rows,
            confidence: self.confidence / self.weight,
            accuracy: self.right / self.weight,
        }
    }
}

/// The rows whose top probability lies in one range.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Bin {
    /// The number of rows.
    pub rows: usize,
    /// The mean of the rows' top probabilities.
    pub confidence: f64,
    /// The share of the rows that are predicted right.
    pub accuracy: f64,
}

impl Outcomes<'_> {
    /// The bins that hold rows, out of `bins` of equal width. Each includes its upper edge.
    pub fn reliability_curve(&self, bins: usize) -> Vec<Bin> {
        self.filled_bins(bins).map(Totals::bin).collect()
    }

    fn filled_bins(&self, bins: usize) -> impl Iterator<Item = Totals> {
        let mut totals = vec![Totals::default(); bins.max(1)];
        let last = totals.len() - 1;
        for (row, log_probabilities) in self.predicted.view().outer_iter().enumerate() {
            let confidence = log_probabilities[self.predicted.top_class(row)].exp();
            let index = (confidence * bins as f64 - EDGE_ALLOWANCE) as usize;
            let total = &mut totals[index.min(last)];
            total.rows += 1;
            let weight = self.weight(row);
            total.weight += weight;
            total.confidence += weight * confidence;
            total.right += weight * f64::from(self.is_right(row));
        }
        totals.into_iter().filter(|total| total.rows > 0)
    }

    /// The expected calibration error: the gap between confidence and accuracy in each bin of the
    /// [`Self::reliability_curve`], averaged over rows.
    pub fn calibration_error(&self, bins: usize) -> f64 {
        let gap = |total: Totals| {
            let bin = total.bin();
            total.weight * (bin.confidence - bin.accuracy).abs()
        };
        self.filled_bins(bins).map(gap).sum::<f64>() / self.truth.total_weight()
    }
}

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
    confidence: f64,
    right: f64,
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
        let mut totals = vec![Totals::default(); bins.max(1)];
        let last = totals.len() - 1;
        for (row, log_probabilities) in self.predicted.view().outer_iter().enumerate() {
            let confidence = log_probabilities[self.predicted.top_class(row)].exp();
            let index = (confidence * bins as f64 - EDGE_ALLOWANCE) as usize;
            let total = &mut totals[index.min(last)];
            total.rows += 1;
            total.confidence += confidence;
            total.right += f64::from(self.is_right(row));
        }
        let bin = |total: Totals| Bin {
            rows: total.rows,
            confidence: total.confidence / total.rows as f64,
            accuracy: total.right / total.rows as f64,
        };
        totals
            .into_iter()
            .filter(|total| total.rows > 0)
            .map(bin)
            .collect()
    }

    /// The expected calibration error: the gap between confidence and accuracy in each bin of the
    /// [`Self::reliability_curve`], averaged over rows.
    pub fn calibration_error(&self, bins: usize) -> f64 {
        let gaps = self
            .reliability_curve(bins)
            .into_iter()
            .map(|bin| bin.rows as f64 * (bin.confidence - bin.accuracy).abs());
        gaps.sum::<f64>() / self.truth.rows() as f64
    }
}

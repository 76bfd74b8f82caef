use serde::{Deserialize, Serialize};

use crate::Outcomes;

/// The usual number of bins.
pub const CALIBRATION_BINS: usize = 15;

/// The rows whose top probability lies in one range.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Bin {
    /// How many there are.
    pub rows: usize,
    /// Their mean top probability.
    pub confidence: f64,
    /// The share of them that is right.
    pub accuracy: f64,
}

impl Outcomes<'_> {
    /// The bins that hold rows, out of `bins` of equal width. Each includes its upper edge.
    pub fn reliability_curve(&self, bins: usize) -> Vec<Bin> {
        let mut totals = vec![(0, 0.0, 0.0); bins.max(1)];
        for (row, log_probabilities) in self.predicted.view().outer_iter().enumerate() {
            let confidence = log_probabilities[self.predicted.top_class(row)].exp();
            // The allowance keeps a round probability on its edge after a trip through logarithms.
            let bin = ((confidence * bins as f64 - 1e-12) as usize).min(totals.len() - 1);
            let (rows, confidences, right) = totals[bin];
            totals[bin] = (
                rows + 1,
                confidences + confidence,
                right + f64::from(self.is_right(row)),
            );
        }
        let bin = |(rows, confidences, right): (usize, f64, f64)| Bin {
            rows,
            confidence: confidences / rows as f64,
            accuracy: right / rows as f64,
        };
        totals
            .into_iter()
            .filter(|total| total.0 > 0)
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

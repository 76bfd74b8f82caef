use ndarray::{Array2, ArrayView2, Axis};

use crate::Error;

/// A term with a smaller logarithm cannot change a sum that also has a 1.
const NEGLIGIBLE_LOG: f64 = -60.0;

/// Natural logarithms of class probabilities: one row an input, one column a class. Every row's
/// probabilities sum to 1.
#[derive(Debug, Clone, PartialEq)]
pub struct LogProbabilities(Array2<f64>);

impl LogProbabilities {
    /// Normalises log-scores row by row. Minus infinity is a class of probability 0.
    ///
    /// # Errors
    /// If a row holds NaN or plus infinity, or nothing finite.
    pub fn from_scores(mut scores: Array2<f64>) -> Result<Self, Error> {
        for (index, mut row) in scores.rows_mut().into_iter().enumerate() {
            // Two steps, because beside a huge peak the logarithm of the sum would round away.
            row -= row.fold(f64::NEG_INFINITY, |peak, &score| peak.max(score));
            let log_total = row.iter().copied().map(weight).sum::<f64>().ln();
            if !log_total.is_finite() {
                return Err(Error::NoFiniteScore { row: index + 1 });
            }
            row -= log_total;
        }
        Ok(Self(scores))
    }

    /// The rows of `parts`, one after another.
    ///
    /// # Panics
    /// If a part does not have `classes` columns.
    pub fn concatenate<'a>(classes: usize, parts: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut all = Array2::zeros((0, classes));
        for part in parts {
            all.append(Axis(0), part.view())
                .expect("every part has the same classes");
        }
        Self(all)
    }

    /// A copy of the given rows.
    #[must_use]
    pub fn select(&self, rows: &[usize]) -> Self {
        Self(self.0.select(Axis(0), rows))
    }

    /// The logarithms.
    pub fn view(&self) -> ArrayView2<'_, f64> {
        self.0.view()
    }

    /// The probabilities themselves. Those below 1e-308 lose precision or round to 0.
    pub fn probabilities(&self) -> Array2<f64> {
        self.0.mapv(f64::exp)
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.0.nrows()
    }

    /// The number of classes.
    pub fn classes(&self) -> usize {
        self.0.ncols()
    }

    /// The most probable class of a row; the first of them in a tie.
    pub fn top_class(&self, row: usize) -> usize {
        let row = self.0.row(row);
        let mut top = 0;
        for class in 1..row.len() {
            if row[class] > row[top] {
                top = class;
            }
        }
        top
    }
}

/// A term of a sum that also has a 1. Those that cannot show in it are the slowest to compute.
#[inline]
fn weight(log: f64) -> f64 {
    if log < NEGLIGIBLE_LOG { 0.0 } else { log.exp() }
}

/// `ln(sum(exp(values)))` without overflow; minus infinity for no values.
pub fn log_sum_exp(values: impl Iterator<Item = f64> + Clone) -> f64 {
    let peak = values.clone().fold(f64::NEG_INFINITY, f64::max);
    if peak.is_infinite() {
        return peak;
    }
    peak + values.map(|value| weight(value - peak)).sum::<f64>().ln()
}

#[cfg(test)]
mod tests {
    use super::*;
    use ndarray::array;

    #[test]
    fn rows_sum_to_one_at_any_magnitude() {
        let scores = array![
            [-1e300, -1e300, f64::NEG_INFINITY],
            [1000.0, 1000.0 + 3f64.ln(), -1e9]
        ];
        let predicted = LogProbabilities::from_scores(scores).unwrap();
        let error = predicted.probabilities() - array![[0.5, 0.5, 0.0], [0.25, 0.75, 0.0]];
        assert!(error.iter().all(|e| e.abs() < 1e-12));
        assert_eq!([predicted.top_class(0), predicted.top_class(1)], [0, 1]);
    }

    #[test]
    fn rows_without_a_distribution_are_refused() {
        for bad in [
            [f64::NAN, 0.0],
            [f64::INFINITY, 0.0],
            [f64::NEG_INFINITY; 2],
        ] {
            let scores = array![[0.0, 0.0], [bad[0], bad[1]]];
            assert_eq!(
                LogProbabilities::from_scores(scores),
                Err(Error::NoFiniteScore { row: 2 })
            );
        }
    }
}

//! What a model learns to predict.

use ip_prob::{Error as DataError, Labels};

/// A class without rows counts as having this many.
const LEAST_CLASS_ROWS: f64 = 0.01;

/// One target for every row of some [`Terms`](crate::Terms). Only the ratios of weights matter.
#[derive(Debug, Clone, Copy)]
pub enum Targets<'a> {
    /// Under log loss. Two classes have one score, the log-odds of the second. More have one each.
    Classes(&'a Labels),
    /// Under squared loss. The one score is the predicted amount.
    Amounts {
        /// They must be finite.
        values: &'a [f64],
        /// They must be finite and above 0.
        weights: Option<&'a [f32]>,
    },
}

impl Targets<'_> {
    pub(crate) fn check(self, rows: usize) -> Result<(), DataError> {
        let (values, weights) = match self {
            Self::Classes(labels) => return DataError::check_count("labels", rows, labels.rows()),
            Self::Amounts { values, weights } => (values, weights),
        };
        DataError::check_count("amounts", rows, values.len())?;
        DataError::check_count("weights", rows, weights.map_or(rows, <[f32]>::len))?;
        for (&value, row) in values.iter().zip(1..) {
            if !value.is_finite() {
                let column = 1;
                return Err(DataError::NotFinite { row, column, value });
            }
        }
        for (&value, row) in weights.into_iter().flatten().zip(1..) {
            if !(value.is_finite() && value > 0.0) {
                return Err(DataError::Weight { row, value });
            }
        }
        Ok(())
    }

    pub(crate) fn outputs(self) -> usize {
        match self {
            Self::Classes(labels) if labels.classes() > 2 => labels.classes(),
            _ => 1,
        }
    }

    pub(crate) fn weight(self, row: usize) -> f64 {
        f64::from(match self {
            Self::Classes(labels) => labels.weight(row),
            Self::Amounts { weights, .. } => weights.map_or(1.0, |weights| weights[row]),
        })
    }
}

pub(crate) enum Truth {
    Classes {
        indices: Vec<u32>,
        /// There are at least two.
        frequencies: Vec<f64>,
    },
    /// With a mean of 0 and a variance of 1.
    Amounts(Vec<f64>),
}

/// The targets of one fit's rows, on a common scale.
pub(crate) struct Examples {
    pub truth: Truth,
    /// Their mean is 1.
    pub weights: Vec<f64>,
    /// The best constant scores. Weights are penalised for leaving them.
    pub start: Vec<f64>,
    /// The size of one unit of a score.
    pub unit: f64,
}

impl Examples {
    /// There must be some rows.
    pub fn of(targets: Targets, rows: &[usize]) -> Self {
        let total: f64 = rows.iter().map(|&row| targets.weight(row)).sum();
        let relative = |&row: &usize| targets.weight(row) * rows.len() as f64 / total;
        let weights = Vec::from_iter(rows.iter().map(relative));
        match targets {
            Targets::Classes(labels) => Self::of_classes(&labels.select(rows), weights),
            Targets::Amounts { values, .. } => {
                Self::of_amounts(rows.iter().map(|&row| values[row]).collect(), weights)
            }
        }
    }

    fn of_classes(labels: &Labels, weights: Vec<f64>) -> Self {
        let mut counts = vec![LEAST_CLASS_ROWS; labels.classes().max(2)];
        for (&class, weight) in labels.indices().iter().zip(&weights) {
            counts[class as usize] += weight;
        }
        let total: f64 = counts.iter().sum();
        let frequencies = Vec::from_iter(counts.iter().map(|count| count / total));
        let start = match frequencies[..] {
            [first, second] => vec![(second / first).ln()],
            _ => frequencies.iter().map(|share| share.ln()).collect(),
        };
        Self {
            truth: Truth::Classes {
                indices: labels.indices().to_vec(),
                frequencies,
            },
            weights,
            start,
            unit: 1.0,
        }
    }

    fn of_amounts(values: Vec<f64>, weights: Vec<f64>) -> Self {
        let mean_of = |part: &dyn Fn(f64) -> f64| {
            let pairs = values.iter().zip(&weights);
            let total: f64 = pairs.map(|(&value, weight)| weight * part(value)).sum();
            total / values.len() as f64
        };
        let mean = mean_of(&|value| value);
        let variance = mean_of(&|value| (value - mean).powi(2));
        let unit = variance.sqrt().max(f64::MIN_POSITIVE);
        Self {
            truth: Truth::Amounts(values.iter().map(|value| (value - mean) / unit).collect()),
            weights,
            start: vec![mean],
            unit,
        }
    }
}

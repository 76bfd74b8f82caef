//! The scale and the threshold of novelty, and the rows that pass it whatever the model says.

use std::collections::HashMap;

use ip_data::Table;
use ndarray::{Array2, aview2};
use rayon::prelude::*;

use crate::schema::Column;
use crate::tensors::{RestoreError, Tensors};

/// A model whose held-out rows all look alike still has this much of a unit.
const LEAST_UNIT: f64 = 1e-3;

/// Where one model's novelty lay on held-out rows.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct NoveltyScale {
    /// The median, which becomes 0.
    pub usual: f64,
    /// The distance from there to the 95th percentile, which becomes 1.
    pub unit: f64,
}

impl NoveltyScale {
    /// The scale that changes nothing.
    pub(crate) const NONE: Self = Self {
        usual: 0.0,
        unit: 1.0,
    };

    /// There must be some values.
    pub(crate) fn of(novelty: &[f64]) -> Self {
        let mut sorted = novelty.to_vec();
        sorted.sort_by(f64::total_cmp);
        let percentile = |percent: usize| sorted[sorted.len() * percent / 100];
        let usual = percentile(50);
        Self {
            usual,
            unit: (percentile(95) - usual).max(LEAST_UNIT),
        }
    }

    pub(crate) fn apply(self, novelty: &mut [f64]) {
        for value in novelty {
            *value = (*value - self.usual) / self.unit;
        }
    }

    pub(crate) fn store(scales: &[Self], tensors: &mut Tensors) {
        let rows = Vec::from_iter(scales.iter().map(|scale| [scale.usual, scale.unit]));
        tensors.put("novelty_scales", aview2(&rows));
    }

    /// At least one scale.
    pub(crate) fn restore(tensors: &Tensors) -> Result<Vec<Self>, RestoreError> {
        let rows: Array2<f64> = tensors.get("novelty_scales")?;
        if rows.nrows() == 0 || rows.ncols() != 2 {
            return Err("`novelty_scales` is misshapen".into());
        }
        Ok(rows
            .outer_iter()
            .map(|row| Self {
                usual: row[0],
                unit: row[1],
            })
            .collect())
    }
}

/// Fewer rows than this are not worth a task of their own.
const TASK_ROWS: usize = 1024;

/// Makes every row novel that has a value outside its column's usual range. A model's own score can
/// miss such a row: IPNN's cells have no distance between them, and a wild value is clipped.
pub(crate) fn raise_for_far_rows(
    novelty: &mut [f64],
    threshold: f64,
    columns: &[Column],
    table: &Table,
) {
    let places: HashMap<&String, usize> = table.names.iter().zip(0..table.values.ncols()).collect();
    let ranges = columns
        .iter()
        .filter_map(|column| Some((*places.get(&column.name)?, column.usual?)));
    let ranges = Vec::from_iter(ranges);
    novelty
        .par_iter_mut()
        .enumerate()
        .with_min_len(TASK_ROWS)
        .for_each(|(row, novelty)| {
            let values = table.values.row(row);
            let remoteness = ranges
                .iter()
                .map(|&(place, usual)| usual.remoteness(values[place]))
                .fold(0.0, f64::max);
            if remoteness > 1.0 {
                *novelty = novelty.max(threshold + 1.0 + remoteness.min(f64::MAX).ln());
            }
        });
}

/// The novelty that a new row like these passes with probability `rate`.
///
/// A new row is equally likely to take any rank among them, which fixes the rank of the threshold.
/// With too few rows for that rank, the top fifth is extended as an exponential tail.
pub(crate) fn threshold(mut novelty: Vec<f64>, rate: f64) -> Option<f64> {
    novelty.sort_by(|a, b| b.total_cmp(a));
    let rank = rate * (novelty.len() + 1) as f64;
    let tail = novelty.len().div_ceil(5);
    let base = *novelty.get(tail)?;
    let threshold = match novelty.get((rank as usize).wrapping_sub(1)..) {
        Some([above, below, ..]) => above + (below - above) * rank.fract(),
        _ => {
            novelty[0]
                - rank.ln()
                    * novelty[..tail]
                        .iter()
                        .map(|value| value - base)
                        .sum::<f64>()
                    / tail as f64
        }
    };
    Some(threshold).filter(|threshold| threshold.is_finite())
}

#[cfg(test)]
mod tests {
    use ip_nn::{Schedule, Stream};
    use rand::RngExt;

    use super::*;

    #[test]
    fn the_threshold_gives_its_rate_on_average() {
        let mut rng = Schedule::default().rng(Stream::Noise);
        // An exponential score passes t with probability exp(-t).
        for (rows, most) in [(30, 0.016), (150, 0.0115), (1000, 0.0105)] {
            let mut rate = || {
                (-threshold((0..rows).map(|_| -rng.random::<f64>().ln()).collect(), 0.01).unwrap())
                    .exp()
            };
            let mean = (0..1000).map(|_| rate()).sum::<f64>() / 1000.0;
            assert!((0.0085..most).contains(&mean), "{rows} rows: {mean}");
        }
    }
}

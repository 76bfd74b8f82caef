//! The scale and the threshold of novelty, and the rows that pass it whatever the model says.

use ip_data::Table;
use ip_prob::Labels;
use ndarray::{Array2, aview2};
use rayon::prelude::*;

use crate::description::Description;
use crate::gaps::GapRarity;
use crate::tally::places_by_name;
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

/// Makes every row novel that has a value outside its column's usual range, or lacks what training
/// rows had. A model's own score can miss such a row: IPNN's cells have no distance between them, a
/// wild value is clipped, and a gap is filled in or left out.
pub(crate) fn raise_for_strange_cells(
    novelty: &mut [f64],
    description: &Description,
    table: &Table,
) {
    let Some(threshold) = description.novelty_threshold else {
        return;
    };
    let columns = description.schema.columns();
    let places = places_by_name(table);
    let ranges = columns
        .iter()
        .filter_map(|column| Some((*places.get(&*column.name)?, column.usual?)));
    let ranges = Vec::from_iter(ranges);
    let gaps = GapRarity::of(columns, description.profiled_rows(), table).map(|rarity| {
        let stored = description
            .profile
            .as_ref()
            .and_then(|profile| profile.gap_limits);
        let limits = stored.unwrap_or_else(|| rarity.older_limits());
        (rarity, limits)
    });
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
            if let Some((rarity, limits)) = &gaps {
                let found = rarity.of_row(table, row);
                if found.passes(*limits) {
                    *novelty = novelty.max(threshold + 1.0 + found.surprise.ln_1p());
                }
            }
        });
}

/// The novelty that a new row like these passes with probability `rate`.
///
/// A new row is equally likely to take any rank among them, which fixes the rank of the threshold.
/// With too few rows for that rank, the top fifth is extended as an exponential tail.
/// `labels` give the rows' weights, and a row takes up ranks in proportion to its own.
pub(crate) fn threshold(novelty: &[f64], labels: &Labels, rate: f64) -> Option<f64> {
    let effective_rows = labels.effective_rows();
    let ranks_per_weight = effective_rows / labels.total_weight();
    let ranks = (0..labels.rows()).map(|row| ranks_per_weight * f64::from(labels.weight(row)));
    let mut falling = Vec::from_iter(novelty.iter().copied().zip(ranks));
    falling.sort_by(|a, b| b.0.total_cmp(&a.0));
    let tail = falling.len().div_ceil(5);
    let (base, _) = *falling.get(tail)?;

    let rank = rate * (effective_rows + 1.0);
    let mut passed_ranks = 0.0;
    let mut passed_rows = 0;
    while passed_rows + 1 < falling.len() && passed_ranks + falling[passed_rows].1 <= rank {
        passed_ranks += falling[passed_rows].1;
        passed_rows += 1;
    }
    let (below, ranks) = falling[passed_rows];
    let threshold = if passed_rows > 0 {
        let (above, _) = falling[passed_rows - 1];
        above + (below - above) * ((rank - passed_ranks) / ranks).min(1.0)
    } else {
        let tail = falling[..tail].iter();
        let excess: f64 = tail
            .clone()
            .map(|(value, ranks)| ranks * (value - base))
            .sum();
        let tail_ranks: f64 = tail.map(|(_, ranks)| ranks).sum();
        below - (rank / ranks).ln() * excess / tail_ranks
    };
    Some(threshold).filter(|threshold| threshold.is_finite())
}

#[cfg(test)]
mod tests {
    use ip_nn::{Schedule, Stream};
    use rand::RngExt;

    use super::*;

    #[test]
    fn the_threshold_flags_its_share_of_the_weight() {
        // The upper half weighs 1,000 of 10,000, so a twentieth of all weight lies above 1,500.
        let novelty = Vec::from_iter((0..2000).map(f64::from));
        let weights = [[9.0; 1000], [1.0; 1000]].concat();
        let labels = Labels::new(vec![0; 2000], 1).unwrap();
        let found = threshold(&novelty, &labels.with_weights(weights).unwrap(), 0.05).unwrap();
        assert!((found - 1500.0).abs() < 1.0, "{found}");
    }

    #[test]
    fn the_threshold_gives_its_rate_on_average() {
        let mut rng = Schedule::default().rng(Stream::Noise);
        // An exponential score passes t with probability exp(-t).
        for (rows, most) in [(30, 0.016), (150, 0.0115), (1000, 0.0105)] {
            let labels = Labels::new(vec![0; rows], 1).unwrap();
            let mut rate = || {
                let novelty = Vec::from_iter((0..rows).map(|_| -rng.random::<f64>().ln()));
                (-threshold(&novelty, &labels, 0.01).unwrap()).exp()
            };
            let mean = (0..1000).map(|_| rate()).sum::<f64>() / 1000.0;
            assert!((0.0085..most).contains(&mean), "{rows} rows: {mean}");
        }
    }
}

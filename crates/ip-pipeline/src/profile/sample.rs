//! The training rows that a profile is made from, and how alike those of one group are.

use xxhash_rust::xxh3::xxh3_64;

/// More rows would add nothing: a move that matters is far beyond the chance among this many.
const MOST_ROWS: usize = 100_000;

pub(super) struct Sample {
    /// The rows of a group are adjacent.
    rows: Vec<usize>,
    /// The group of each, unless they are independent.
    groups: Option<Vec<u32>>,
}

impl Sample {
    pub fn of(all_rows: usize, groups: Option<&[u32]>) -> Self {
        // One row from each stretch, at a place that cannot fall in step with a period of the file.
        let stretch = all_rows.div_ceil(MOST_ROWS).max(1);
        let pick = |start: usize| {
            let hash = xxh3_64(&(start as u64).to_le_bytes());
            start + (hash % stretch.min(all_rows - start) as u64) as usize
        };
        let mut rows = Vec::from_iter((0..all_rows).step_by(stretch).map(pick));
        if let Some(groups) = groups {
            rows.sort_by_key(|&row| groups[row]);
        }
        Self {
            groups: groups.map(|groups| rows.iter().map(|&row| groups[row]).collect()),
            rows,
        }
    }

    pub fn rows(&self) -> &[usize] {
        &self.rows
    }

    pub fn rows_per_group(&self) -> f32 {
        self.groups.as_ref().map_or(1.0, |groups| {
            groups.len() as f32 / groups.chunk_by(u32::eq).count().max(1) as f32
        })
    }

    /// The factor by which groups raise the variance of the bins' shares: Rao and Scott's
    /// first-order correction. `bins` has the bin of each row, if it has one.
    pub fn design_effect(&self, bins: impl Iterator<Item = Option<usize>>) -> Option<f32> {
        let rows = self.groups.as_ref()?.iter().zip(bins);
        let rows = Vec::from_iter(rows.filter_map(|(&group, bin)| Some((group, bin?))));
        let bin_count = rows.iter().map(|&(_, bin)| bin + 1).max().unwrap_or(0);
        let mut totals = vec![0.0; bin_count];
        for &(_, bin) in &rows {
            totals[bin] += 1.0;
        }

        let all_rows = rows.len() as f64;
        let mut scatter = 0.0;
        let mut groups = 0.0;
        let mut counts = vec![0.0_f64; bin_count];
        for group in rows.chunk_by(|a, b| a.0 == b.0) {
            for &(_, bin) in group {
                counts[bin] += 1.0;
            }
            for &(_, bin) in group {
                scatter += std::mem::take(&mut counts[bin]).powi(2) * all_rows / totals[bin];
            }
            scatter -= (group.len() as f64).powi(2);
            groups += 1.0;
        }
        let filled_bins = totals.iter().filter(|&&total| total > 0.0).count();
        if filled_bins < 2 || groups < 2.0 {
            return Some(1.0);
        }
        let if_independent = all_rows * (filled_bins - 1) as f64 * (groups - 1.0) / groups;
        Some((scatter / if_independent).max(1.0) as f32)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_group_of_equal_rows_counts_as_one() {
        let groups = Vec::from_iter((0..2000).map(|row| row / 20));
        let sample = Sample::of(2000, Some(&groups));
        let effect = |bin: fn(usize) -> usize| {
            let bins = sample.rows().iter().map(|&row| Some(bin(row)));
            sample.design_effect(bins).unwrap()
        };
        assert!((effect(|row| row / 20 % 5) - 20.0).abs() < 0.3);
        assert_eq!(effect(|row| row % 5), 1.0);
    }

    #[test]
    fn a_sample_is_bounded_and_ignores_periods() {
        let sample = Sample::of(10_000_000, None);
        let even = sample.rows().iter().filter(|&row| row % 2 == 0).count();
        assert_eq!(sample.rows().len(), MOST_ROWS);
        assert!((49_000..51_000).contains(&even), "{even}");
    }
}

//! The profile of a column of numbers. Zeros are counted apart, so that they cannot hide a change
//! in the few other values of a sparse column.

use serde::{Deserialize, Serialize};

use super::bins::{Bins, LEAST_ROWS};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct NumberProfile {
    pub zeros: u64,
    /// The values that are not whole numbers.
    pub fractions: u64,
    pub bins: Bins,
    /// The values other than 0 in each bin.
    pub counts: Vec<u64>,
    /// None if it would describe only a few rows.
    pub size: Option<LogSize>,
}

/// The mean and the variance of the logarithms of the absolute values other than 0.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct LogSize {
    pub mean: f32,
    pub variance: f32,
}

/// The running sums behind a [`LogSize`].
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct LogSizes {
    count: f64,
    sum: f64,
    squares: f64,
}

impl LogSizes {
    pub fn summary(self) -> LogSize {
        let mean = self.sum / self.count;
        LogSize {
            mean: mean as f32,
            variance: (self.squares / self.count - mean * mean).max(0.0) as f32,
        }
    }
}

impl NumberProfile {
    pub(super) fn of(cells: &[f64]) -> Self {
        let is_binned = |cell: &f64| cell.is_finite() && *cell != 0.0;
        let mut sorted = Vec::from_iter(cells.iter().copied().filter(is_binned));
        sorted.sort_unstable_by(f64::total_cmp);
        let mut profile = Self::empty(Bins::of(&sorted));
        let mut sizes = LogSizes::default();
        for &cell in cells {
            profile.add(cell, &mut sizes);
        }
        profile.size = (sorted.len() >= LEAST_ROWS).then(|| sizes.summary());
        profile
    }

    pub fn empty(bins: Bins) -> Self {
        Self {
            zeros: 0,
            fractions: 0,
            counts: vec![0; bins.count()],
            bins,
            size: None,
        }
    }

    /// Counts a cell, unless it is missing.
    #[inline]
    pub fn add(&mut self, cell: f64, sizes: &mut LogSizes) {
        if cell == 0.0 {
            self.zeros += 1;
        } else if cell.is_finite() {
            self.counts[self.bins.find(cell)] += 1;
            self.fractions += u64::from(cell.fract() != 0.0);
            let log = cell.abs().ln();
            sizes.count += 1.0;
            sizes.sum += log;
            sizes.squares += log * log;
        }
    }

    /// The bin of a number, where 0 has one after all others.
    pub(super) fn bin_or_zero(&self, value: f64) -> usize {
        if value == 0.0 {
            self.bins.count()
        } else {
            self.bins.find(value)
        }
    }

    pub(super) fn is_sound(&self) -> bool {
        self.counts.len() == self.bins.count()
    }
}

//! The splits that one level of a tree may choose from.
//!
//! A level tries only some features, and only some of each one's thresholds. That saves time, and
//! over many trees it smooths the steps of the fitted function.

use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::binning::{Feature, NAMED_CATEGORIES};
use crate::tree::Split;

/// The rows are read once for this many candidates.
pub(crate) const AT_ONCE: usize = 4;

/// A level tries this many times the square root of the number of features.
const CANDIDATES_A_ROOT: f32 = 1.5;

/// It tries about this many thresholds of each.
const THRESHOLDS: usize = 32;

/// Bin 0, an offset and gaps that come last may each add a bucket.
pub(crate) const MOST_BUCKETS: usize = THRESHOLDS + 3;

const _: () = assert!(NAMED_CATEGORIES < MOST_BUCKETS);

/// What a feature's bins mean.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Scale {
    pub bins: usize,
    /// Whether a split is a threshold. Otherwise it picks out one bin.
    pub is_ordered: bool,
    /// Whether bin 0 holds missing values.
    pub has_gaps: bool,
}

impl Scale {
    pub const OF_STATISTIC: Self = Self {
        bins: 256,
        is_ordered: true,
        has_gaps: false,
    };

    pub fn of(feature: &Feature) -> Self {
        match feature {
            Feature::Category(bins) => Self {
                bins: 1 + usize::from(bins.iter().copied().max().unwrap_or(0)),
                is_ordered: false,
                has_gaps: false,
            },
            Feature::Number(cuts) | Feature::Difference(_, cuts) => Self {
                bins: cuts.bins(),
                is_ordered: true,
                has_gaps: cuts.missing == 0,
            },
        }
    }
}

/// A feature whose bins are merged into buckets, in an order that puts its gaps first or last.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Candidate {
    pub feature: usize,
    pub scale: Scale,
    /// A bucket holds 2 to this power of bins.
    shift: u32,
    /// How many bins the first bucket of values is short of that.
    offset: usize,
    gaps_last: bool,
}

impl Candidate {
    fn new(feature: usize, scale: Scale, rng: &mut Xoshiro256PlusPlus) -> Self {
        let most = if scale.is_ordered {
            THRESHOLDS
        } else {
            scale.bins
        };
        let width = scale.bins.div_ceil(most).next_power_of_two();
        Self {
            feature,
            scale,
            shift: width.ilog2(),
            offset: rng.random_range(0..width),
            gaps_last: scale.has_gaps && rng.random(),
        }
    }

    pub fn buckets(&self) -> usize {
        self.value_bucket(self.scale.bins - 1) + 1 + usize::from(self.gaps_last)
    }

    /// The bucket of any bin but 0.
    #[inline(always)]
    pub fn value_bucket(&self, bin: usize) -> usize {
        (bin + self.offset + (1 << self.shift) - 1) >> self.shift
    }

    /// The bucket of bin 0.
    pub fn zero_bucket(&self) -> usize {
        if self.gaps_last {
            self.buckets() - 1
        } else {
            0
        }
    }

    /// The split that parts a bucket from the later ones, or without an order from all others.
    pub fn split(&self, bucket: usize) -> Split {
        let last_bin = (bucket << self.shift).saturating_sub(self.offset);
        let last_bin = last_bin.min(u8::MAX.into()) as u8;
        let low = match (self.scale.is_ordered, self.gaps_last) {
            (false, _) => last_bin,
            (true, false) => 0,
            (true, true) => last_bin.min(1),
        };
        Split {
            feature: self.feature as u32,
            low,
            high: last_bin,
        }
    }
}

/// Chooses candidates: half at random, and half in proportion to how often they have won.
pub(crate) struct Chooser {
    scales: Vec<Scale>,
    /// The features that are not constant.
    usable: Vec<usize>,
    winners: Vec<usize>,
}

impl Chooser {
    pub fn new(scales: Vec<Scale>, features: &[Vec<u8>]) -> Self {
        let varies = |&feature: &usize| {
            let bins = &features[feature];
            bins.iter().any(|&bin| bin != bins[0])
        };
        let mut usable = Vec::from_iter((0..scales.len()).filter(varies));
        if usable.is_empty() {
            usable.push(0);
        }
        Self {
            scales,
            usable,
            winners: Vec::new(),
        }
    }

    pub fn record(&mut self, winner: usize) {
        self.winners.push(winner);
    }

    /// A multiple of [`AT_ONCE`] candidates. Features recur only if there are too few.
    pub fn choose(&self, rng: &mut Xoshiro256PlusPlus) -> Vec<Candidate> {
        let wanted = CANDIDATES_A_ROOT * (self.usable.len() as f32).sqrt();
        let count = AT_ONCE * ((wanted / AT_ONCE as f32).round() as usize).max(1);
        let mut features = Vec::with_capacity(count);
        for _ in 0..count / 2 {
            if let Some(winner) = self.winners.choose(rng)
                && !features.contains(winner)
            {
                features.push(*winner);
            }
        }
        while features.len() < count {
            let feature = self.usable[rng.random_range(0..self.usable.len())];
            if features.len() >= self.usable.len() || !features.contains(&feature) {
                features.push(feature);
            }
        }
        let candidate = |feature| Candidate::new(feature, self.scales[feature], rng);
        features.into_iter().map(candidate).collect()
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;

    #[test]
    fn a_split_parts_the_bins_as_its_buckets_do() {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
        for bins in (3..=256).cycle().take(1000) {
            let scale = Scale {
                bins,
                is_ordered: true,
                has_gaps: true,
            };
            let candidate = Candidate::new(0, scale, &mut rng);
            assert!(candidate.buckets() <= MOST_BUCKETS);
            for bucket in usize::from(candidate.gaps_last)..candidate.buckets() - 1 {
                let Split { low, high, .. } = candidate.split(bucket);
                let range = usize::from(low)..=usize::from(high);
                assert_eq!(range.contains(&0), candidate.zero_bucket() <= bucket);
                for bin in 1..bins {
                    assert_eq!(range.contains(&bin), candidate.value_bucket(bin) <= bucket);
                }
            }
        }
    }
}

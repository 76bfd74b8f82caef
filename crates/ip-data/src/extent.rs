//! How far the values of some images reach, in a way that a few wild ones cannot change.

/// One in this many values, at each end, may be wild, as hot pixels and no-data markers are. Zeros
/// are not counted, or all that a sparse image shows would pass for wild.
const VALUES_FOR_EACH_WILD_ONE: u64 = 1000;

/// Among fewer values than this, none is wild.
const FEWEST_TO_TRIM: u64 = 100;

/// Ends that would squeeze the other values into this share of the range are wild, if they come
/// from one value or from a few images.
const SQUEEZED_SHARE: f64 = 0.05;

/// One in this many images may be on another scale than the rest.
const IMAGES_FOR_EACH_STRAY_ONE: usize = 10;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Extent {
    pub least: f64,
    pub most: f64,
    /// The ends without the wild values.
    pub low: f64,
    pub high: f64,
    pub is_whole: bool,
}

fn wild_count(nonzero: u64) -> u64 {
    if nonzero < FEWEST_TO_TRIM {
        0
    } else {
        nonzero.div_ceil(VALUES_FOR_EACH_WILD_ONE)
    }
}

impl Extent {
    const BLANK: Self = Self {
        least: 0.0,
        most: 0.0,
        low: 0.0,
        high: 0.0,
        is_whole: true,
    };

    /// None if a value is not finite. `values` is called once for each pass over them.
    pub fn of<I: Iterator<Item = f64>>(values: impl Fn() -> I) -> Option<Self> {
        let all = Self::trimmed(&values)?;
        if !all.may_be_marker(all.low) && !all.may_be_marker(all.high) {
            return Some(all);
        }
        let others = Self::trimmed(|| values().filter(|&value| !all.may_be_marker(value)))?;
        Some(all.narrowed_to(others.low, others.high))
    }

    /// From how often each whole number occurs, starting at 0.
    pub fn of_counts(counts: &[u64]) -> Self {
        let all = Self::trimmed_counts(counts);
        let unmarked = |(value, &count): (usize, &u64)| {
            if all.may_be_marker(value as f64) {
                0
            } else {
                count
            }
        };
        let others = Self::trimmed_counts(&Vec::from_iter(counts.iter().enumerate().map(unmarked)));
        all.narrowed_to(others.low, others.high)
    }

    /// Without a few images that are far brighter than all others. `peaks` has each image's
    /// highest value.
    pub fn without_stray_images(self, peaks: &[f64]) -> Self {
        let limit = self.low + SQUEEZED_SHARE * (self.high - self.low);
        let dim_peaks = || peaks.iter().copied().filter(|&peak| peak < limit);
        let strays = peaks.len() - dim_peaks().count();
        if self.high <= 1.0 || strays > peaks.len() / IMAGES_FOR_EACH_STRAY_ONE {
            return self;
        }
        self.narrowed_to(self.low, dim_peaks().fold(self.low, f64::max))
    }

    /// Saturated pixels and no-data markers share one value at an end, however many they are.
    fn may_be_marker(&self, value: f64) -> bool {
        value.abs() > 1.0 && (value == self.least || value == self.most)
    }

    /// With these ends, if its own would squeeze what lies between them.
    fn narrowed_to(self, low: f64, high: f64) -> Self {
        let is_squeezed = low < high && high - low < SQUEEZED_SHARE * (self.high - self.low);
        if is_squeezed {
            Self { low, high, ..self }
        } else {
            self
        }
    }

    /// With a fixed share of the values taken for wild.
    fn trimmed<I: Iterator<Item = f64>>(values: impl Fn() -> I) -> Option<Self> {
        let mut least = f64::INFINITY;
        let mut most = f64::NEG_INFINITY;
        let mut is_whole = true;
        let mut zeros = 0;
        let mut nonzero = 0;
        for value in values() {
            if !value.is_finite() {
                return None;
            }
            least = least.min(value);
            most = most.max(value);
            is_whole &= value == value as i64 as f64;
            zeros += u64::from(value == 0.0);
            nonzero += u64::from(value != 0.0);
        }
        if nonzero == 0 {
            return Some(Self::BLANK);
        }
        let wild = wild_count(nonzero);
        let mut highest = Largest::new(wild as usize + 1);
        let mut lowest = Largest::new(wild as usize + 1);
        for value in values().filter(|&value| value != 0.0) {
            highest.offer(value);
            lowest.offer(-value);
        }
        let extent = Self {
            least,
            most,
            low: -lowest.last(),
            high: highest.last(),
            is_whole,
        };
        Some(if zeros > wild {
            extent.with_zero()
        } else {
            extent
        })
    }

    fn trimmed_counts(counts: &[u64]) -> Self {
        let nonzero = || counts.iter().copied().enumerate().skip(1);
        let total: u64 = nonzero().map(|(_, count)| count).sum();
        if total == 0 {
            return Self::BLANK;
        }
        let wild = wild_count(total);
        let extent = Self {
            least: value_after(0, counts.iter().copied().enumerate()),
            most: value_after(0, nonzero().rev()),
            low: value_after(wild, nonzero()),
            high: value_after(wild, nonzero().rev()),
            is_whole: true,
        };
        if counts[0] > wild {
            extent.with_zero()
        } else {
            extent
        }
    }

    fn with_zero(self) -> Self {
        Self {
            low: self.low.min(0.0),
            high: self.high.max(0.0),
            ..self
        }
    }

    /// Whether every value does, wild or not.
    pub fn lies_within(&self, least: f64, most: f64) -> bool {
        self.least >= least && self.most <= most
    }
}

/// The value that follows the first `skipped` ones, given each value with its count.
fn value_after(skipped: u64, mut counts: impl Iterator<Item = (usize, u64)>) -> f64 {
    let mut seen = 0;
    let found = counts.find(|(_, count)| {
        seen += count;
        seen > skipped
    });
    found.expect("more values than are skipped").0 as f64
}

/// The largest few values of a stream.
struct Largest {
    count: usize,
    values: Vec<f64>,
    /// Nothing up to this can be among them any more.
    floor: f64,
}

impl Largest {
    fn new(count: usize) -> Self {
        Self {
            count,
            values: Vec::new(),
            floor: f64::NEG_INFINITY,
        }
    }

    fn offer(&mut self, value: f64) {
        if value > self.floor {
            self.values.push(value);
            if self.values.len() == 2 * self.count {
                self.floor = self.last();
            }
        }
    }

    /// The smallest of them. Any smaller value is dropped.
    fn last(&mut self) -> f64 {
        self.values
            .select_nth_unstable_by(self.count - 1, |a, b| b.total_cmp(a));
        self.values.truncate(self.count);
        self.values[self.count - 1]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn streams_and_counts_agree_with_sorting() {
        for length in [1, 99, 100, 2500, 40_000] {
            let values = Vec::from_iter((0..length).map(|place: usize| 1 + place * 7919 % 5003));
            let mut counts = vec![0; 6000];
            for &value in &values {
                counts[value] += 1;
            }
            let mut sorted = values.clone();
            sorted.sort_unstable();
            let wild = wild_count(length as u64) as usize;
            let expected = Extent {
                least: sorted[0] as f64,
                most: sorted[length - 1] as f64,
                low: sorted[wild] as f64,
                high: sorted[length - 1 - wild] as f64,
                is_whole: true,
            };
            assert_eq!(
                Extent::of(|| values.iter().map(|&value| value as f64)),
                Some(expected)
            );
            assert_eq!(Extent::of_counts(&counts), expected);
        }
    }
}

//! The far ends of a column of numbers: wild values, and how far a usual one may lie.

use serde::{Deserialize, Serialize};

/// The median and the ordinary values are taken from about this many.
const SAMPLE: usize = 2000;

/// At most this many different values of a column are wild.
const MOST_WILD_VALUES: usize = 16;

/// Wild values lie this many times as far from the median as all others, of which there are so many.
const WILD_RATIO: f64 = 5.0;
const LEAST_ORDINARY_VALUES: usize = 20;

/// Among fewer values, they lie this many times as far, and fill at most one cell in so many.
const VERY_WILD_RATIO: f64 = 1000.0;
const RARE_ONE_IN: usize = 10;

/// Wild values make their rows novel only if they fill at most one cell in this many.
const FLAGGED_ONE_IN: usize = 500;

/// A wild value is clipped to this many times the distance of the farthest ordinary one.
const CLIPPING_RATIO: f64 = 2.0;

/// The tail's weight is the ratio of the farthest distance to the one of this rank.
const TAIL_RANK: usize = 10;

/// The usual range reaches past the farthest ordinary value by a factor within these bounds. It is
/// this many times the tail's weight, since a heavy tail often sets new records.
const USUAL_FACTORS: [f64; 2] = [2.0, 10.0];
const FACTOR_BY_TAIL: f64 = 1.5;

/// Rounding errors stay within these shares of a value, in double and in single precision.
const DOUBLE_ROUNDING: f64 = 1e-13;
const SINGLE_ROUNDING: f64 = 3e-7;

/// Rounding leaves only a few different values: this many around 0, and this many in single precision.
const MOST_VALUES_AROUND_ZERO: usize = 32;
const MOST_SINGLE_VALUES: usize = 8;

/// Where nearly all of a column's new values will lie.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct UsualRange {
    /// The median of the training values.
    pub centre: f64,
    /// How far the range extends to each side.
    pub reach: f64,
}

impl UsualRange {
    /// Above 1 for a value outside the range, and NaN for a missing one.
    #[inline]
    pub(crate) fn remoteness(self, value: f64) -> f64 {
        (value - self.centre).abs() / self.reach
    }
}

#[derive(Debug, Default, PartialEq)]
pub(super) struct Extremes {
    /// What values are clipped to, if any must be.
    pub limits: Option<[f64; 2]>,
    /// None for a constant column.
    pub usual: Option<UsualRange>,
}

impl Extremes {
    /// `values` are finite.
    pub fn of(values: &[f64]) -> Self {
        let mut sample = Vec::from_iter(
            values
                .iter()
                .copied()
                .step_by(values.len().div_ceil(SAMPLE).max(1)),
        );
        sample.sort_unstable_by(f64::total_cmp);
        let (Some(&least), Some(&most)) = (sample.first(), sample.last()) else {
            return Self::default();
        };
        let centre = sample[sample.len() / 2];
        sample.extend(
            values
                .iter()
                .filter(|&&value| value < least || value > most),
        );
        sample.sort_unstable_by(f64::total_cmp);
        sample.dedup();
        if sample.len() == 1 {
            return Self::default();
        }
        if differ_by_rounding(&sample) {
            return Self {
                limits: Some([centre; 2]),
                usual: None,
            };
        }

        let distance = |value: &f64| (value - centre).abs().min(f64::MAX);
        let mut distances = Vec::from_iter(
            sample
                .iter()
                .map(distance)
                .filter(|&distance| distance > 0.0),
        );
        distances.sort_unstable_by(f64::total_cmp);
        distances.dedup();
        let are_rare_beyond = |ordinary: f64, one_in: usize| {
            values
                .iter()
                .filter(|value| distance(value) > ordinary)
                .count()
                <= values.len().div_ceil(one_in)
        };
        let is_first_wild = |&place: &usize| {
            let ratio = distances[place] / distances[place - 1];
            if place >= LEAST_ORDINARY_VALUES {
                ratio >= WILD_RATIO
            } else {
                ratio >= VERY_WILD_RATIO && are_rare_beyond(distances[place - 1], RARE_ONE_IN)
            }
        };
        let first_wild = (distances.len().saturating_sub(MOST_WILD_VALUES).max(1)..distances.len())
            .find(is_first_wild);

        let ordinary = &distances[..first_wild.unwrap_or(distances.len())];
        let farthest = ordinary[ordinary.len() - 1];
        let tail_weight = farthest / ordinary[ordinary.len().saturating_sub(TAIL_RANK)];
        let factor = (FACTOR_BY_TAIL * tail_weight).clamp(USUAL_FACTORS[0], USUAL_FACTORS[1]);
        let limits = first_wild.map(|_| {
            let reach = CLIPPING_RATIO * farthest;
            [
                (centre - reach).max(f64::MIN),
                (centre + reach).min(f64::MAX),
            ]
        });
        // A code such as -999 that fills many cells is clipped, but is nothing new.
        let reach = if first_wild.is_none() || are_rare_beyond(farthest, FLAGGED_ONE_IN) {
            factor * farthest
        } else {
            USUAL_FACTORS[0] * distances[distances.len() - 1]
        };
        Self {
            limits,
            usual: Some(UsualRange {
                centre,
                reach: reach.min(f64::MAX),
            }),
        }
    }
}

/// `values` are different from each other, and in rising order.
fn differ_by_rounding(values: &[f64]) -> bool {
    let least = values[0];
    let most = values[values.len() - 1];
    let span = most - least;
    let size = least.abs().max(most.abs());
    let are_whole = values.iter().all(|value| value.fract() == 0.0);
    let is_double = span <= DOUBLE_ROUNDING * size;
    let is_single =
        values.len() <= MOST_SINGLE_VALUES && !are_whole && span <= SINGLE_ROUNDING * size;
    let is_zero =
        values.len() <= MOST_VALUES_AROUND_ZERO && size < DOUBLE_ROUNDING && values.contains(&0.0);
    is_double || is_single || is_zero
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Evenly spread from -1 to 1, and then the given values.
    fn column(extra: &[f64]) -> Vec<f64> {
        (0..=5000)
            .map(|place| f64::from(place) / 2500.0 - 1.0)
            .chain(extra.iter().copied())
            .collect()
    }

    #[test]
    fn wild_values_are_clipped_near_the_others() {
        for wild in [
            &[1.7e308][..],
            &[-999.0, 99999.0],
            &[f64::MIN, f64::MAX],
            &[7.0],
        ] {
            let Extremes { limits, usual } = Extremes::of(&column(wild));
            let [low, high] = limits.unwrap();
            assert!(
                (low + 2.0).abs() < 0.01 && (high - 2.0).abs() < 0.01,
                "{wild:?}: {low} to {high}"
            );
            assert!(
                wild.iter()
                    .all(|&value| usual.unwrap().remoteness(value) > 1.0)
            );
        }
        assert_eq!(Extremes::of(&column(&[3.0])).limits, None);
    }

    #[test]
    fn a_frequent_code_is_clipped_but_usual() {
        let Extremes { limits, usual } = Extremes::of(&column(&[-999.0; 500]));
        assert!(limits.unwrap()[0] > -3.0);
        assert!(usual.unwrap().remoteness(-999.0) < 1.0);
    }

    #[test]
    fn a_rare_flag_is_not_wild() {
        let mut flags = vec![0.0; 1000];
        flags[7] = 1.0;
        assert_eq!(Extremes::of(&flags).limits, None);
    }

    #[test]
    fn rounding_errors_are_told_from_small_differences() {
        let is_ignored = |values: &[f64]| {
            Extremes::of(values)
                .limits
                .is_some_and(|[low, high]| low == high)
        };
        assert!(is_ignored(&[0.3, 0.1 + 0.2, 0.3]));
        assert!(is_ignored(&[0.0, 0.1 + 0.2 - 0.3, 0.0]));
        assert!(is_ignored(&[0.1, f64::from(0.1f32), 0.1]));
        assert!(!is_ignored(&[1e-20, 2e-20, 3e-20]));
        assert!(!is_ignored(&[1.7e9, 1.7e9 + 1.0, 1.7e9 + 2.0]));
    }
}

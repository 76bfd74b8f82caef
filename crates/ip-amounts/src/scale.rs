//! Between amounts and the standardised targets that learners take.

use serde::{Deserialize, Serialize};

use crate::sorted_sample;

/// An amount is wild if it is this many times further from the median than nearly all on its side.
const WILD_FACTOR: f64 = 10.0;
const NEARLY_ALL: f64 = 0.98;

/// Amounts with more skewness than this are also worth learning on a logarithmic scale.
const LEAST_SKEWNESS: f64 = 0.8;

/// That scale is straight below this quantile of the amounts that are over its origin.
const STRAIGHT_SHARE: f64 = 0.05;

/// A learner's score counts as at most this many standard deviations.
const MOST_SCORE: f64 = 1e6;

/// A logarithmic scale goes on straight past its largest amount, so that no trend explodes.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Bend {
    origin: f64,
    width: f64,
    largest: f64,
}

impl Bend {
    fn apply(self, amount: f64) -> f64 {
        ((amount - self.origin) / self.width).asinh()
    }

    fn undo(self, bent: f64) -> f64 {
        let within = bent.clamp(-1.0, self.apply(self.largest));
        self.origin + self.width * (within.sinh() + within.cosh() * (bent - within))
    }
}

/// Turns amounts into targets with a mean of 0 and a deviation of 1, and back.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Scale {
    /// Wild amounts are clipped to these, so that one cannot decide a squared loss.
    limits: [f64; 2],
    bend: Option<Bend>,
    mean: f64,
    deviation: f64,
}

fn quantile(sorted: &[f64], level: f64) -> Option<f64> {
    let last = sorted.len().checked_sub(1)?;
    Some(sorted[(level * last as f64) as usize])
}

impl Scale {
    /// The scale that only shifts and stretches. There must be one amount at least.
    pub fn straight(amounts: &[f64]) -> Self {
        let sorted = sorted_sample(amounts);
        let median = sorted[sorted.len() / 2];
        let below = &sorted[..sorted.partition_point(|&amount| amount < median)];
        let above = &sorted[sorted.partition_point(|&amount| amount <= median)..];
        let ends = [
            quantile(below, 1.0 - NEARLY_ALL),
            quantile(above, NEARLY_ALL),
        ];
        let reach = ends.into_iter().flatten().map(|end| (end - median).abs());
        let reach = WILD_FACTOR * reach.fold(0.0, f64::max);
        let unfitted = Self {
            limits: [median - reach, median + reach],
            bend: None,
            mean: 0.0,
            deviation: 1.0,
        };
        unfitted.standardising(&sorted)
    }

    /// The logarithmic scale, if the amounts have a long upper tail.
    pub fn logarithmic(amounts: &[f64]) -> Option<Self> {
        let straight = Self::straight(amounts);
        let sorted = sorted_sample(amounts);
        let cubes = sorted.iter().map(|&amount| straight.target(amount).powi(3));
        if cubes.sum::<f64>() < LEAST_SKEWNESS * sorted.len() as f64 {
            return None;
        }
        let [lowest, highest] = straight.limits;
        let origin = sorted[0].max(lowest).min(0.0);
        let over_origin = &sorted[sorted.partition_point(|&amount| amount <= origin)..];
        let bend = Bend {
            origin,
            width: quantile(over_origin, STRAIGHT_SHARE)? - origin,
            largest: sorted.last()?.min(highest),
        };
        let unfitted = Self {
            bend: Some(bend),
            ..straight
        };
        Some(unfitted.standardising(&sorted))
    }

    fn standardising(self, amounts: &[f64]) -> Self {
        let count = amounts.len() as f64;
        let bent = Vec::from_iter(amounts.iter().map(|&amount| self.bent(amount)));
        let mean = bent[0] + bent.iter().map(|it| (it - bent[0]) / count).sum::<f64>();
        let norm = bent.iter().fold(0.0, |norm: f64, it| norm.hypot(it - mean));
        Self {
            mean,
            deviation: norm / count.sqrt(),
            ..self
        }
    }

    fn bent(&self, amount: f64) -> f64 {
        let [lowest, highest] = self.limits;
        let clipped = amount.max(lowest).min(highest);
        self.bend.map_or(clipped, |bend| bend.apply(clipped))
    }

    /// The target for an amount. It is 0 if all amounts were equal.
    pub fn target(&self, amount: f64) -> f64 {
        (self.bent(amount) - self.mean) / self.deviation.max(f64::MIN_POSITIVE)
    }

    /// The amount for a learner's score.
    pub fn amount(&self, score: f64) -> f64 {
        let bent = self.mean + self.deviation * score.clamp(-MOST_SCORE, MOST_SCORE);
        self.bend.map_or(bent, |bend| bend.undo(bent))
    }

    /// Whether it is logarithmic.
    pub fn is_logarithmic(&self) -> bool {
        self.bend.is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn targets_are_standard_and_lead_back_to_their_amounts() {
        let amounts = Vec::from_iter((0..500).map(|row| (f64::from(row) / 80.0).exp()));
        for scale in [
            Scale::straight(&amounts),
            Scale::logarithmic(&amounts).unwrap(),
        ] {
            let targets = Vec::from_iter(amounts.iter().map(|&amount| scale.target(amount)));
            assert!(targets.iter().sum::<f64>().abs() < 1e-9);
            assert!((targets.iter().map(|it| it * it).sum::<f64>() - 500.0).abs() < 1e-9);
            for (&target, amount) in targets.iter().zip(&amounts) {
                assert!((scale.amount(target) / amount - 1.0).abs() < 1e-9);
            }
        }
        let even = Vec::from_iter((0..500).map(f64::from));
        assert_eq!(Scale::logarithmic(&even), None);
    }

    #[test]
    fn one_wild_amount_leaves_the_others_apart() {
        let amounts = Vec::from_iter((0..500).map(f64::from).chain([1e12]));
        let scale = Scale::straight(&amounts);
        assert!(scale.target(499.0) - scale.target(0.0) > 2.0);
    }
}

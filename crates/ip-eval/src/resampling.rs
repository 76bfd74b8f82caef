//! Bootstrap resamples of the Risk Profile, at a cost that stops growing with the rows.
//!
//! Many rows are dealt at random into bundles, and whole bundles are resampled. The bundles are
//! independent samples just as the rows are, and the profile of their union is that of their rows,
//! so the resamples have the same spread. A rare, grave mistake is drawn as often either way.

use coupled::algebra::{exp, ln_from_log};
use coupled::information::log_weighted_mean;
use ip_prob::log_sum_exp;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;

/// With this many, the deal changes an interval's width by about 0.7%. The luck of 1,000 resamples
/// changes it by about 3%.
const MOST_BUNDLES: usize = 10_000;

/// Below this, `1 + kappa * mean` has lost too many digits.
const CANCELLATION: f64 = -0.999;

struct Bundle {
    weight: f64,
    /// The logarithm of its rows' profile.
    log_profile: f64,
    /// The weighted sum of its rows' coupled logarithms.
    sum: f64,
}

pub(crate) struct Resampler {
    bundles: Vec<Bundle>,
    kappa: f64,
    seed: u64,
}

/// Scaling is several times as quick as an exactly uniform pick, and off by `count / 2^64`.
fn pick(rng: &mut Xoshiro256PlusPlus, count: usize) -> usize {
    ((u128::from(rng.next_u64()) * count as u128) >> 64) as usize
}

impl Resampler {
    /// `rows` has each row's weight, and its log-probability of its true class.
    pub fn new(rows: impl ExactSizeIterator<Item = (f64, f64)>, kappa: f64, seed: u64) -> Self {
        let bundle = |weight: f64, log_profile: f64| Bundle {
            weight,
            log_profile,
            sum: weight * ln_from_log(log_profile, kappa),
        };
        if rows.len() <= MOST_BUNDLES {
            return Self {
                bundles: rows.map(|(weight, log)| bundle(weight, log)).collect(),
                kappa,
                seed,
            };
        }
        // At random, because any pattern would meet a file whose rows are sorted or alternate.
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(!seed);
        let mut dealt = vec![Vec::new(); MOST_BUNDLES];
        for row in rows {
            dealt[pick(&mut rng, MOST_BUNDLES)].push(row);
        }
        let bundles = dealt
            .par_iter()
            .filter(|rows| !rows.is_empty())
            .map(|rows| {
                let weight = rows.iter().map(|(weight, _)| weight).sum();
                bundle(weight, log_weighted_mean(rows.iter().copied(), kappa))
            });
        Self {
            bundles: bundles.collect(),
            kappa,
            seed,
        }
    }

    /// The profile of the resample with this number.
    pub fn profile(&self, resample: usize) -> f64 {
        let mut rng =
            Xoshiro256PlusPlus::seed_from_u64(self.seed.rotate_left(32) ^ resample as u64);
        let count = self.bundles.len();
        let drawn = (0..count).map(move |_| &self.bundles[pick(&mut rng, count)]);
        let mut weight = 0.0;
        let mut sum = 0.0;
        for bundle in drawn.clone() {
            weight += bundle.weight;
            sum += bundle.sum;
        }
        // The mean of coupled logarithms is quick, and exact unless it overflows or cancels.
        let mean = sum / weight;
        if self.kappa == 0.0 || (mean.is_finite() && self.kappa * mean > CANCELLATION) {
            return exp(mean, self.kappa);
        }
        let log_terms = drawn.map(|bundle| bundle.weight.ln() + self.kappa * bundle.log_profile);
        ((log_sum_exp(log_terms) - weight.ln()) / self.kappa).exp()
    }
}

//! A held-out row's many rival classes, merged by energy.
//!
//! The search scores each row under dozens of kappas. Classes of nearly equal energy score alike
//! under all of them, so a thousand classes cost about as much as a hundred.

use ip_prob::log_sum_exp;
use ndarray::ArrayView1;

use super::distances::Distance;
use crate::algebra::log_exp;

/// A bin holds energies whose excess over the lowest, plus 1, agrees in this many leading bits.
const BIN_BITS: u32 = 5;

/// Energies beyond this many doublings share the last bin.
const DOUBLINGS: usize = 24;

/// Some classes, as one.
#[derive(Clone, Copy)]
struct Merged {
    energy: f64,
    log_prior: f64,
}

pub(super) struct Rivals {
    truth: Merged,
    others: Vec<Merged>,
}

/// The bin of an excess. A float's leading bits rise with its logarithm.
fn bin(excess: f64) -> usize {
    let shift = f64::MANTISSA_DIGITS - 1 - BIN_BITS;
    let steps = ((1.0 + excess).to_bits() - 1f64.to_bits()) >> shift;
    (steps as usize).min(DOUBLINGS << BIN_BITS)
}

impl Rivals {
    /// Under [`Rule::Energy`](super::Rule::Energy), for a row of the class `truth`.
    pub fn of(distances: ArrayView1<Distance>, priors: ArrayView1<f64>, truth: usize) -> Self {
        let energies = distances.mapv(|far| far.squared / 2.0 + far.log_volume);
        let lowest = energies.fold(f64::INFINITY, |lowest, &energy| lowest.min(energy));
        let mut masses = [0.0; (DOUBLINGS << BIN_BITS) + 1];
        let mut sums = masses;
        for (class, (&energy, &prior)) in energies.iter().zip(priors).enumerate() {
            if class != truth {
                let bin = bin(energy - lowest);
                masses[bin] += prior;
                sums[bin] += prior * energy;
            }
        }
        let merged = |(&mass, sum): (&f64, &f64)| Merged {
            energy: sum / mass,
            log_prior: mass.ln(),
        };
        let filled = masses.iter().zip(&sums).filter(|&(&mass, _)| mass > 0.0);
        Self {
            truth: Merged {
                energy: energies[truth],
                log_prior: priors[truth].ln(),
            },
            others: filled.map(merged).collect(),
        }
    }

    /// The log-probability of the true class.
    pub fn log_true(&self, kappa: f64) -> f64 {
        let score = |class: &Merged| log_exp(-class.energy, kappa) + class.log_prior;
        let truth = score(&self.truth);
        let mut log_odds = Vec::from_iter(self.others.iter().map(|rival| score(rival) - truth));
        log_odds.push(0.0);
        -log_sum_exp(log_odds.iter().copied())
    }
}

#[cfg(test)]
mod tests {
    use ndarray::Array1;

    use super::*;

    #[test]
    fn merged_rivals_score_as_the_classes_do() {
        let distances = Array1::from_shape_fn(1000, |class| Distance {
            squared: 20.0 + 3.0 * (class as f64).sqrt(),
            log_volume: (class % 3) as f64,
        });
        let priors = Array1::from_shape_fn(1000, |class| (1 + class % 2) as f64 / 1500.0);
        let rivals = Rivals::of(distances.view(), priors.view(), 4);
        assert!(rivals.others.len() < 150);
        for kappa in [0.0, -0.05, -3.0] {
            let score = |class: usize| {
                let far = distances[class];
                log_exp(-far.squared / 2.0 - far.log_volume, kappa) + priors[class].ln()
            };
            let exact = score(4) - log_sum_exp((0..1000).map(score));
            assert!((rivals.log_true(kappa) - exact).abs() < 1e-3, "{kappa}");
        }
    }
}

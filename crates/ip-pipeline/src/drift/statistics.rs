//! Whether two samples differ beyond chance, and by how much.

use std::f64::consts::SQRT_2;

/// The chance that data like the training rows has any difference that counts as beyond chance.
const FALSE_ALARMS: f64 = 0.01;

/// The most tests of one column, or of the predictions and the novelty together.
const TESTS_PER_COLUMN: usize = 5;

/// In the PSI, a bin that one sample lacks has this many of its rows.
const EMPTY_BIN_ROWS: f64 = 0.5;

/// Tests at a level that allows for their number and for grouped rows.
#[derive(Debug, Clone, Copy)]
pub(super) struct Chance {
    level: f64,
    design_effect: f64,
}

impl Chance {
    /// Bonferroni's level, for a model with this many columns.
    pub fn among(columns: usize) -> Self {
        Self {
            level: FALSE_ALARMS / (TESTS_PER_COLUMN * (columns + 1)) as f64,
            design_effect: 1.0,
        }
    }

    /// For rows of which this many tell as much as one independent row.
    pub fn with_design_effect(self, design_effect: f32) -> Self {
        Self {
            design_effect: f64::from(design_effect).max(1.0),
            ..self
        }
    }

    /// The G-test of two sets of counts in the same bins.
    pub fn counts_differ(self, before: &[f64], after: &[f64]) -> bool {
        let (statistic, freedom) = g_statistic(before, after);
        freedom > 0 && chi_squared_tail(statistic / self.design_effect, freedom) < self.level
    }

    /// Welch's test. A few new values say little of their variance, so it is at least training's.
    pub fn means_differ(self, before: Moments, after: Moments) -> bool {
        let variance =
            before.variance / before.count + after.variance.max(before.variance) / after.count;
        let t_squared = (after.mean - before.mean).powi(2) / (variance * self.design_effect);
        // Wallace's approximation turns Student's t into a normal deviate.
        let freedom = (before.count + after.count) / self.design_effect - 2.0;
        let statistic = (freedom - 0.5) * (t_squared / freedom).ln_1p();
        freedom >= 1.0 && chi_squared_tail(statistic, 1) < self.level
    }
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Moments {
    pub count: f64,
    pub mean: f64,
    pub variance: f64,
}

/// The statistic, and its degrees of freedom.
fn g_statistic(before: &[f64], after: &[f64]) -> (f64, usize) {
    let totals: [f64; 2] = [before.iter().sum(), after.iter().sum()];
    let all = totals[0] + totals[1];
    let mut statistic = 0.0;
    let mut bins = 0_usize;
    for (&before, &after) in before.iter().zip(after) {
        bins += usize::from(before + after > 0.0);
        for (count, total) in [before, after].into_iter().zip(totals) {
            if count > 0.0 {
                statistic += 2.0 * count * (count * all / (total * (before + after))).ln();
            }
        }
    }
    (statistic.max(0.0), bins.saturating_sub(1))
}

/// Exact for one degree of freedom, and else Wilson and Hilferty's approximation.
fn chi_squared_tail(statistic: f64, freedom: usize) -> f64 {
    if freedom == 1 {
        return libm::erfc((statistic / 2.0).sqrt());
    }
    let variance = 2.0 / (9.0 * freedom as f64);
    let deviate = ((statistic / freedom as f64).cbrt() - 1.0 + variance) / variance.sqrt();
    libm::erfc(deviate / SQRT_2) / 2.0
}

/// The population stability index: the sum of (after - before) ln(after / before) over the shares.
pub(super) fn psi(before: &[f64], after: &[f64]) -> f64 {
    let rows_before = before.iter().sum::<f64>().max(1.0);
    let rows_after = after.iter().sum::<f64>().max(1.0);
    let term = |(&before, &after): (&f64, &f64)| {
        let shares = [before / rows_before, after / rows_after];
        let larger = shares[0].max(shares[1]);
        let smaller = match shares[0].min(shares[1]) {
            0.0 if before == 0.0 => EMPTY_BIN_ROWS / rows_before,
            0.0 => EMPTY_BIN_ROWS / rows_after,
            share => share,
        };
        if larger > smaller {
            (larger - smaller) * (larger / smaller).ln()
        } else {
            0.0
        }
    };
    before.iter().zip(after).map(term).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_statistics_match_scipy() {
        let before = [50.0, 30.0, 20.0];
        let after = [20.0, 30.0, 150.0];
        // `chi2_contingency` with `lambda_="log-likelihood"`, and `entropy` both ways.
        let (statistic, freedom) = g_statistic(&before, &after);
        assert!((statistic - 91.821507).abs() < 1e-5, "{statistic}");
        assert_eq!(freedom, 2);
        assert!((psi(&before, &after) - 1.474713).abs() < 1e-5);
        // `chi2.isf(1e-4, freedom)`.
        for (statistic, freedom) in [(15.1367, 1), (33.7199, 9), (95.9687, 50)] {
            let tail = chi_squared_tail(statistic, freedom);
            assert!((0.99e-4..1.25e-4).contains(&tail), "{freedom}: {tail}");
        }
    }
}

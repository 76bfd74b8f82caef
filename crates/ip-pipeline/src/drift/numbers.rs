//! How a column of numbers has moved: its zeros, its scale, its type and its distribution.

use super::report::{Change, Part, Shift};
use super::shares::{Histograms, LEAST_PSI, Share};
use super::statistics::{Chance, Moments};
use crate::profile::{LogSizes, NumberProfile};

/// The size of the values matters from this factor, and is judged from this many of them.
const LEAST_FACTOR: f64 = 2.0;
const LEAST_SIZED_VALUES: f64 = 3.0;

/// A flag's values all have one size, but a test needs some variance of their logarithms.
const LEAST_LOG_VARIANCE: f64 = 0.01;

/// With this many values on each side, a column that turns from whole numbers mostly to fractions has
/// changed its type, however few of them are not 0.
const LEAST_TYPED_VALUES: f64 = 30.0;

/// Fewer zeros than this share do not show in a rounded percentage.
const NOTABLE_ZEROS: f64 = 0.005;

pub(super) fn number_changes(
    before: &NumberProfile,
    after: &NumberProfile,
    sizes: LogSizes,
    chance: Chance,
) -> Vec<Change> {
    let nonzero = Histograms::new(&before.counts, &after.counts);
    let zeros = zero_share(before).drift_to(zero_share(after), chance);
    let zeros = zeros.map(|share| Change::Distribution {
        part: Part::Value(0.0),
        share,
        among_nonzero: false,
    });
    let distribution = || {
        let has_zeros = zero_share(before).value().max(zero_share(after).value()) >= NOTABLE_ZEROS;
        let has_drifted = nonzero.has_drifted(LEAST_PSI, chance);
        nonzero
            .largest_change(&before.bins, has_zeros)
            .filter(|_| has_drifted)
    };
    // Each of these brings about the later ones, so only the first is reported.
    let others = scale_change(before, nonzero.totals(), sizes, chance)
        .or_else(|| fraction_change(before, after, chance))
        .or_else(distribution);
    others.into_iter().chain(zeros).collect()
}

fn nonzero_values(numbers: &NumberProfile) -> f64 {
    numbers.counts.iter().map(|&count| count as f64).sum()
}

fn zero_share(numbers: &NumberProfile) -> Share {
    Share {
        count: numbers.zeros as f64,
        rows: numbers.zeros as f64 + nonzero_values(numbers),
    }
}

fn scale_change(
    before: &NumberProfile,
    [count_before, count_after]: [f64; 2],
    sizes: LogSizes,
    chance: Chance,
) -> Option<Change> {
    let size_before = before.size.filter(|_| count_after >= LEAST_SIZED_VALUES)?;
    let size_after = sizes.summary();
    let before = Moments {
        count: count_before,
        mean: size_before.mean.into(),
        variance: f64::from(size_before.variance).max(LEAST_LOG_VARIANCE),
    };
    let after = Moments {
        count: count_after,
        mean: size_after.mean.into(),
        variance: size_after.variance.into(),
    };
    let log_factor = after.mean - before.mean;
    let has_drifted = log_factor.abs() >= LEAST_FACTOR.ln() && chance.means_differ(before, after);
    has_drifted.then(|| Change::Scale {
        factor: log_factor.exp().clamp(f64::MIN_POSITIVE, f64::MAX),
    })
}

fn fraction_change(
    before: &NumberProfile,
    after: &NumberProfile,
    chance: Chance,
) -> Option<Change> {
    if before.fractions > 0 || after.fractions == 0 {
        return None;
    }
    let never = Share::of(0.0, nonzero_values(before));
    let fractions = Share {
        count: after.fractions as f64,
        rows: nonzero_values(after),
    };
    let values = zero_share(before).rows.min(zero_share(after).rows);
    let has_new_type = fractions.value() > 0.5 && values >= LEAST_TYPED_VALUES;
    let has_drifted = has_new_type || never.rise_to(fractions, chance).is_some();
    has_drifted.then_some(Change::Fractions(Shift {
        before: 0.0,
        after: fractions.value(),
    }))
}

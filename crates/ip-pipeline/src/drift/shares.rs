//! When a move of a share or of a distribution counts as drift.

use super::report::{Change, Part, Shift};
use super::statistics::{Chance, psi};
use crate::profile::Bins;

/// A distribution has moved enough to matter from this PSI, as is the custom in credit scoring.
pub(super) const LEAST_PSI: f64 = 0.1;

/// A share has moved enough to matter by this much, or by this factor and the smaller amount.
const LARGE_MOVE: f64 = 0.1;
const LARGE_FACTOR: f64 = 3.0;
const SMALL_MOVE: f64 = 0.02;

/// How many of some rows have a property.
#[derive(Debug, Clone, Copy)]
pub(super) struct Share {
    pub count: f64,
    pub rows: f64,
}

impl Share {
    pub fn of(share: f64, rows: f64) -> Self {
        Self {
            count: share * rows,
            rows,
        }
    }

    pub fn value(self) -> f64 {
        self.count / self.rows.max(1.0)
    }

    /// The move to `after`, if it is drift. The property is a dull one, such as being missing or 0:
    /// where the other rows are few, they are all that the column tells, so any large factor in
    /// their share matters.
    pub fn drift_to(self, after: Self, chance: Chance) -> Option<Shift> {
        let low = self.value().min(after.value());
        let high = self.value().max(after.value());
        let matters = high - low >= LARGE_MOVE
            || (high - low >= SMALL_MOVE && high >= LARGE_FACTOR * low)
            || 1.0 - low >= LARGE_FACTOR * (1.0 - high);
        let counts = |share: Self| [share.count, share.rows - share.count];
        (matters && chance.counts_differ(&counts(self), &counts(after))).then_some(Shift {
            before: self.value(),
            after: after.value(),
        })
    }

    /// The same, for a rise alone.
    pub fn rise_to(self, after: Self, chance: Chance) -> Option<Shift> {
        self.drift_to(after, chance)
            .filter(|shift| shift.after > shift.before)
    }
}

/// The counts of training and of the new rows, in the same bins.
pub(super) struct Histograms {
    before: Vec<f64>,
    after: Vec<f64>,
}

impl Histograms {
    pub fn new(before: &[u64], after: &[u64]) -> Self {
        let doubles = |counts: &[u64]| counts.iter().map(|&count| count as f64).collect();
        Self {
            before: doubles(before),
            after: doubles(after),
        }
    }

    pub fn push(&mut self, before: f64, after: f64) {
        self.before.push(before);
        self.after.push(after);
    }

    /// Moves the unseen categories from the last bin to one of their own: the share of training that
    /// is `expected` to be unseen, and the `unseen` new cells.
    pub fn with_unseen_apart(mut self, expected: f32, unseen: usize) -> Self {
        let last = self.before.len() - 1;
        let expected = (f64::from(expected) * self.totals()[0]).min(self.before[last]);
        self.before[last] -= expected;
        self.after[last] -= unseen as f64;
        self.push(expected, unseen as f64);
        self
    }

    /// The rows of training, and the new rows.
    pub fn totals(&self) -> [f64; 2] {
        [self.before.iter().sum(), self.after.iter().sum()]
    }

    pub fn psi(&self) -> f64 {
        psi(&self.before, &self.after)
    }

    pub fn has_drifted(&self, least_psi: f64, chance: Chance) -> bool {
        self.psi() >= least_psi && chance.counts_differ(&self.before, &self.after)
    }

    /// The shares of each bin.
    pub fn shifts(&self) -> Vec<Shift> {
        let [rows_before, rows_after] = self.totals();
        let shift = |(before, after): (&f64, &f64)| Shift {
            before: before / rows_before.max(1.0),
            after: after / rows_after.max(1.0),
        };
        self.before.iter().zip(&self.after).map(shift).collect()
    }

    /// The move of the fullest bin's share, if that is drift. It finds a rare category that vanishes.
    pub fn commonest_drift(&self, chance: Chance) -> Option<(usize, Shift)> {
        let bin =
            (0..self.before.len()).max_by(|&a, &b| self.before[a].total_cmp(&self.before[b]))?;
        let [rows_before, rows_after] = self.totals();
        let before = Share {
            count: self.before[bin],
            rows: rows_before,
        };
        let after = Share {
            count: self.after[bin],
            rows: rows_after,
        };
        Some((bin, before.drift_to(after, chance)?))
    }

    /// The bin whose share has moved most.
    pub fn largest_move(&self) -> Option<(usize, Shift)> {
        let shifts = self.shifts().into_iter().enumerate();
        shifts.max_by(|a, b| size(a.1).total_cmp(&size(b.1)))
    }

    /// The value or the range whose share has moved most.
    pub fn largest_change(&self, bins: &Bins, among_nonzero: bool) -> Option<Change> {
        let (part, share) = match bins {
            Bins::Codes(codes) => {
                let (bin, share) = self.largest_move()?;
                (
                    codes
                        .get(bin)
                        .map_or(Part::OtherValues, |&code| Part::Value(code)),
                    share,
                )
            }
            Bins::Bounds(bounds) => self.largest_range(bounds)?,
        };
        Some(Change::Distribution {
            part,
            share,
            among_nonzero,
        })
    }

    fn largest_range(&self, bounds: &[f64]) -> Option<(Part, Shift)> {
        let shifts = self.shifts();
        let mut ranges = Vec::new();
        for first in 0..shifts.len() {
            for last in first..shifts.len() {
                let part = Part::Range {
                    above: first.checked_sub(1).map(|below| bounds[below]),
                    up_to: bounds.get(last).copied(),
                };
                let within = shifts[first..=last].iter();
                let share = Shift {
                    before: within.clone().map(|shift| shift.before).sum(),
                    after: within.map(|shift| shift.after).sum::<f64>().min(1.0),
                };
                ranges.push((part, share));
            }
        }
        ranges
            .into_iter()
            .max_by(|a, b| size(a.1).total_cmp(&size(b.1)))
    }
}

/// How far a share has moved. Of a rise and an equal fall, the rise is the larger, as it says where
/// the values have gone.
fn size(shift: Shift) -> f64 {
    const TIE: f64 = 1e-9;
    (shift.after - shift.before + TIE).abs()
}

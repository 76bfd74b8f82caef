//! Choosing a posterior's rows, its kernel and its calibration.

use rayon::prelude::*;

use super::Posterior;
use super::parts::{Kernel, Movement, Remembered, Shape};
use crate::distribution::Distribution;

const MOST_ROWS: usize = 3000;

/// A kernel is judged on this many of them, by the pinball loss at these levels.
const JUDGED_ROWS: usize = 600;
const LEVELS: [f64; 9] = [0.025, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95, 0.975];

/// The settings that are varied in turn. The width of the means suits a movement, so it comes again.
const SEARCH: [Setting; 4] = [
    Setting::Width(0),
    Setting::Movement,
    Setting::Width(0),
    Setting::Width(1),
];

#[derive(Clone, Copy)]
enum Setting {
    /// Along this axis.
    Width(usize),
    Movement,
}

const WIDTHS: [f64; 5] = [0.04, 0.08, 0.16, 0.32, 2.0];
const FIRST_KERNEL: Kernel = Kernel {
    widths: [0.16, 0.32],
    movement: Movement::ShiftAndScale,
};

/// A kernel must take in about this many rows, or else be the widest.
const LEAST_VOTERS: f64 = 60.0;

/// An amount is an atom if it is 0, the least or the largest, and one row in this many has it.
const ATOM_ONE_IN: usize = 30;
const LEAST_ATOM_ROWS: usize = 5;

const MOST_TAILS: usize = 999;

impl Posterior {
    /// The posterior of some of these rows.
    ///
    /// # Panics
    /// If there are none, or one has a number that is not finite, or a spread or weight of 0.
    pub fn fit(rows: Vec<Remembered>) -> Self {
        let amounts = Vec::from_iter(rows.iter().map(|row| row.amount));
        Self::fit_among(rows, &amounts)
    }

    /// [`Posterior::fit`], where the rows are some of those that have `amounts`.
    ///
    /// # Panics
    /// As that.
    pub fn fit_among(rows: Vec<Remembered>, amounts: &[f64]) -> Self {
        let rows = thinned(rows);
        let first_shape = shape_of(amounts);
        let with_kernel = |kernel: Kernel| {
            let shape = Shape {
                kernel,
                ..first_shape.clone()
            };
            Self::new(rows.clone(), shape).expect("sound rows")
        };
        let mut best = with_kernel(FIRST_KERNEL);
        let mut least_loss = f64::INFINITY;
        for setting in SEARCH {
            for kernel in alternatives(best.shape.kernel, setting, rows.len()) {
                let candidate = with_kernel(kernel);
                let loss = candidate.pinball_loss(&rows);
                if loss < least_loss {
                    least_loss = loss;
                    best = candidate;
                }
            }
        }
        best.shape.tails = best.tails();
        best
    }

    fn of_left_out(&self, row: &Remembered) -> Distribution {
        self.at_without(row.estimate, Some(row.row))
    }

    /// Each level and each row counts in units of its own noise, so that tails and quiet rows matter.
    fn pinball_loss(&self, rows: &[Remembered]) -> f64 {
        let loss = |row: &Remembered| {
            let distribution = self.of_left_out(row);
            let at_level = |level: f64| {
                let error = row.amount - distribution.quantile(level);
                error * (level - f64::from(error < 0.0)) / (level * (1.0 - level)).sqrt()
            };
            f64::from(row.weight) / row.estimate.spread * LEVELS.map(at_level).iter().sum::<f64>()
        };
        let judged = rows.par_iter().step_by(rows.len().div_ceil(JUDGED_ROWS));
        judged.map(loss).collect::<Vec<_>>().iter().sum()
    }

    fn tails(&self) -> Vec<f32> {
        let tail = |row: &Remembered| (self.of_left_out(row).tail(row.amount), row.weight.into());
        let tails = Distribution::of(self.rows.par_iter().map(tail).collect());
        let count = self.rows.len().min(MOST_TAILS);
        let quantile = |place: usize| tails.quantile((place as f64 + 0.5) / count as f64) as f32;
        (0..count).map(quantile).collect()
    }
}

/// The kernels that differ from this one in one setting.
fn alternatives(kernel: Kernel, setting: Setting, rows: usize) -> Vec<Kernel> {
    let Setting::Width(axis) = setting else {
        let movements = [Movement::Shift, Movement::Ratio, Movement::None];
        return movements
            .map(|movement| Kernel { movement, ..kernel })
            .into();
    };
    let with_width = |width: f64| {
        let mut other = kernel;
        other.widths[axis] = width;
        other
    };
    let has_voters = |other: &Kernel| {
        // A Gaussian weighs as much as a box of 2.5 deviations.
        let share: f64 = other.widths.iter().map(|it| (2.5 * it).min(1.0)).product();
        share * rows as f64 >= LEAST_VOTERS || other.widths[axis] > 1.0
    };
    let others = WIDTHS.into_iter().map(with_width);
    others.filter(has_voters).collect()
}

/// Rows at even steps of their errors, so that few keep the distribution of all.
fn thinned(mut rows: Vec<Remembered>) -> Vec<Remembered> {
    let error = |row: &Remembered| row.amount - row.estimate.mean;
    rows.sort_by(|first, second| error(first).total_cmp(&error(second)));
    let count = rows.len().min(MOST_ROWS);
    let middle = |part: usize| rows[(2 * part + 1) * rows.len() / (2 * count)];
    (0..count).map(middle).collect()
}

fn shape_of(amounts: &[f64]) -> Shape {
    let least = amounts.iter().copied().fold(f64::INFINITY, f64::min);
    let largest = amounts.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let is_common = |atom: &f64| {
        let rows = amounts.iter().filter(|&amount| amount == atom).count();
        rows >= LEAST_ATOM_ROWS && rows * ATOM_ONE_IN >= amounts.len()
    };
    let mut atoms = Vec::from_iter([least, 0.0, largest].into_iter().filter(is_common));
    atoms.dedup();
    Shape {
        kernel: FIRST_KERNEL,
        is_never_negative: least >= 0.0,
        is_never_positive: largest <= 0.0,
        is_whole: amounts.iter().all(|amount| amount.fract() == 0.0),
        atoms,
        narrowing: 1.0,
        tails: Vec::new(),
    }
}

//! The posterior over remembered rows.
//!
//! A row's place in the latent space is the rank of its estimated mean and that of its estimated
//! spread. Remembered rows were estimated by learners that had not seen them, so their amounts show
//! how far off such estimates really are. Each votes for its own amount, moved toward the row's
//! estimate, with a Gaussian kernel's weight.

mod fit;
mod parts;

use ip_prob::simd::exp_in_place;

pub use parts::{Estimate, Kernel, Movement, Remembered, Shape};

use crate::distribution::Distribution;

/// A vote that is this much weaker than the strongest is left out.
const NEGLIGIBLE: f32 = 1e-5;

/// Remembered rows, and how they vote.
#[derive(Debug, Clone, PartialEq)]
pub struct Posterior {
    /// In the order of the amounts that they vote for, as far as that is the same for every row.
    rows: Vec<Remembered>,
    shape: Shape,
    /// Every remembered mean and every remembered spread, each in rising order.
    sorted: [Vec<f64>; 2],
    points: Vec<[f32; 2]>,
}

impl Posterior {
    /// A posterior from its parts. `None` if there are no rows, or a part is impossible.
    pub fn new(mut rows: Vec<Remembered>, shape: Shape) -> Option<Self> {
        if rows.is_empty() || !rows.iter().all(Remembered::is_sound) || !shape.is_sound() {
            return None;
        }
        let unit = Estimate {
            mean: 1.0,
            spread: 1.0,
        };
        let order = |row: &Remembered| {
            let vote = shape.kernel.movement.apply(row, unit);
            (shape.atoms.contains(&row.amount), vote)
        };
        rows.sort_by(|first, second| order(first).partial_cmp(&order(second)).expect("numbers"));
        let sorted = [0, 1].map(|axis| {
            let mut values = Vec::from_iter(rows.iter().map(|row| row.estimate.axes()[axis]));
            values.sort_unstable_by(f64::total_cmp);
            values
        });
        let mut posterior = Self {
            rows,
            shape,
            sorted,
            points: Vec::new(),
        };
        let points = posterior.rows.iter();
        posterior.points = points.map(|row| posterior.point(row.estimate)).collect();
        Some(posterior)
    }

    /// The remembered rows.
    pub fn rows(&self) -> &[Remembered] {
        &self.rows
    }

    /// What was learnt about them.
    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    /// Gives each remembered row another number.
    pub fn renumber(&mut self, new_number: &dyn Fn(u32) -> u32) {
        for remembered in &mut self.rows {
            remembered.row = new_number(remembered.row);
        }
    }

    /// Scales every vote's distance from the mean, for learners that are better than those which
    /// estimated the remembered rows.
    pub fn narrow(&mut self, factor: f64) {
        self.shape.narrowing = factor;
    }

    /// An estimate's place in the latent space, where the kernel has a deviation of 1.
    pub fn point(&self, estimate: Estimate) -> [f32; 2] {
        [0, 1].map(|axis| {
            let sorted = &self.sorted[axis];
            let value = estimate.axes()[axis];
            let below = sorted.partition_point(|&other| other < value);
            let through = sorted.partition_point(|&other| other <= value);
            let rank = (below + through) as f64 / (2 * sorted.len()) as f64;
            (rank / self.shape.kernel.widths[axis]) as f32
        })
    }

    /// The distribution of the amount of a row with this estimate.
    pub fn at(&self, estimate: Estimate) -> Distribution {
        self.at_without(estimate, None)
    }

    /// [`Posterior::at`], without the vote of the row of this number unless it is the only one.
    pub fn at_without(&self, estimate: Estimate, hidden: Option<u32>) -> Distribution {
        let hidden = hidden.filter(|_| self.rows.len() > 1);
        let [mean, spread] = self.point(estimate);
        let log_density = |(point, row): (&[f32; 2], &Remembered)| match Some(row.row) {
            own if own == hidden => f32::MIN,
            _ => -0.5 * ((point[0] - mean).powi(2) + (point[1] - spread).powi(2)),
        };
        let mut densities = Vec::from_iter(self.points.iter().zip(&self.rows).map(log_density));
        let largest = densities.iter().copied().fold(f32::MIN, f32::max);
        for density in &mut densities {
            *density = (*density - largest).max(NEGLIGIBLE.ln() - 1.0);
        }
        exp_in_place(&mut densities);

        // Past the remembered means, every kind of vote follows the trend.
        let means = &self.sorted[0];
        let nearest = Estimate {
            mean: estimate.mean.max(means[0]).min(means[means.len() - 1]),
            ..estimate
        };
        let mut votes = Vec::with_capacity(self.rows.len());
        for (row, &density) in self.rows.iter().zip(&densities) {
            if density >= NEGLIGIBLE {
                let amount = self.vote(row, nearest, estimate.mean);
                votes.push((amount, f64::from(density) * f64::from(row.weight)));
            }
        }
        Distribution::of(votes)
    }

    fn vote(&self, row: &Remembered, nearest: Estimate, mean: f64) -> f64 {
        let shape = &self.shape;
        if shape.atoms.contains(&row.amount) {
            return row.amount;
        }
        let deviation = shape.kernel.movement.apply(row, nearest) - nearest.mean;
        let amount = shape.bounded(mean + shape.narrowing * deviation);
        if shape.is_whole {
            amount.round_ties_even()
        } else {
            amount
        }
    }

    /// The range that holds the true amount for this share of the rows, with equal tails.
    pub fn interval(&self, distribution: &Distribution, coverage: f64) -> [f64; 2] {
        let tails = &self.shape.tails;
        let misses = ((1.0 - coverage) * (tails.len() + 1) as f64) as usize;
        let tail = misses.checked_sub(1).and_then(|last| tails.get(last));
        distribution.within_tails(tail.map_or(0.0, |&tail| f64::from(tail).min(0.5)))
    }
}

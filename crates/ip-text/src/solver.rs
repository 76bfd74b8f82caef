//! Penalised linear models, by stochastic dual coordinate ascent.
//!
//! At the optimum, a term's weight is its variance times the summed residuals of its rows, over the
//! penalty. So each row keeps its own fitted value, and a step moves that towards what the weights
//! predict, as far as raises the dual objective. There is no learning rate, and the fitted values
//! under one penalty are a good start for the next.

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::design::{Cell, Design};
use crate::relevance::variances;
use crate::targets::{Examples, Truth};

/// The intercept's variance under the prior, where that of a row's score is about 1.
const INTERCEPT_VARIANCE: f64 = 0.1;

/// It stops once a pass changes the residuals by less than this share of their size.
const TOLERANCE: f64 = 0.03;

/// It also stops after about this many steps, as many rows need fewer passes, but within these.
const MOST_STEPS: usize = 400_000;
const LEAST_PASS_LIMIT: usize = 6;
const MOST_PASSES: usize = 25;

/// The length of a step is found by halving an interval this many times.
const HALVINGS: usize = 8;

pub(crate) struct Solver<'a> {
    design: &'a Design,
    examples: &'a Examples,
    variances: Vec<f32>,
    /// For each row, the variance of its score under the prior.
    row_variances: Vec<f64>,
    /// For each row, its target less its fitted value: of every class, or of the amount.
    residuals: Vec<f32>,
    /// By term and output. Both are yet to be divided by the penalty.
    pub weights: Vec<f32>,
    pub intercepts: Vec<f64>,
    order: Vec<usize>,
    rng: Xoshiro256PlusPlus,
}

impl<'a> Solver<'a> {
    pub fn new(design: &'a Design, examples: &'a Examples, seed: u64) -> Self {
        let variances = variances(design, examples);
        let of_cell =
            |cell: &Cell| f64::from(sum_at(&variances, &cell.places) * cell.value.powi(2));
        let of_row =
            |cells: &Vec<Cell>| INTERCEPT_VARIANCE + cells.iter().map(of_cell).sum::<f64>();
        let outputs = examples.start.len();
        let rows = design.rows.len();
        Self {
            design,
            examples,
            row_variances: design.rows.iter().map(of_row).collect(),
            residuals: vec![0.0; rows * outputs],
            weights: vec![0.0; variances.len() * outputs],
            intercepts: vec![0.0; outputs],
            variances,
            order: (0..rows).collect(),
            rng: Xoshiro256PlusPlus::seed_from_u64(seed),
        }
    }

    /// Passes over the rows until the weights suit `penalty`.
    pub fn solve(&mut self, penalty: f64) {
        let outputs = self.intercepts.len();
        let mut scores = vec![0.0; outputs];
        let mut changes = vec![0.0; outputs];
        let mut line = Line::default();
        let passes = (MOST_STEPS / self.order.len()).clamp(LEAST_PASS_LIMIT, MOST_PASSES);
        for _ in 0..passes {
            self.order.shuffle(&mut self.rng);
            let mut moved = 0.0;
            for turn in 0..self.order.len() {
                let row = self.order[turn];
                self.score(row, penalty, &mut scores);
                let weight = self.examples.weights[row];
                let stiffness = weight * self.row_variances[row] / penalty;
                let residuals = &mut self.residuals[row * outputs..][..outputs];
                match &self.examples.truth {
                    Truth::Amounts(values) => {
                        let error = values[row] as f32 - scores[0] - residuals[0];
                        changes[0] = error / (1.0 + stiffness as f32);
                    }
                    Truth::Classes { indices, .. } => {
                        let class = indices[row] as usize;
                        line.aim(&scores, &self.examples.start, residuals, class);
                        line.step(stiffness, &mut changes);
                    }
                }
                for (residual, change) in residuals.iter_mut().zip(&mut changes) {
                    *residual += *change;
                    moved += f64::from(change.abs());
                    *change *= weight as f32;
                }
                self.update(row, &changes);
            }
            let sizes = self.residuals.iter().map(|size| f64::from(size.abs()));
            if moved <= TOLERANCE * sizes.sum::<f64>() {
                break;
            }
        }
    }

    /// A row's scores, less the constant start.
    fn score(&self, row: usize, penalty: f64, scores: &mut [f32]) {
        let outputs = scores.len();
        for (score, &intercept) in scores.iter_mut().zip(&self.intercepts) {
            *score = intercept as f32;
        }
        for cell in &self.design.rows[row] {
            let places = cell.places.iter().map(|&place| place as usize);
            if let [score] = scores {
                *score += cell.value * sum_at(&self.weights, &cell.places);
                continue;
            }
            for place in places {
                let weights = &self.weights[place * outputs..][..outputs];
                for (score, weight) in scores.iter_mut().zip(weights) {
                    *score += cell.value * weight;
                }
            }
        }
        for score in scores {
            *score /= penalty as f32;
        }
    }

    /// Follows a change in a row's weighted residuals.
    fn update(&mut self, row: usize, changes: &[f32]) {
        let outputs = changes.len();
        for (intercept, &change) in self.intercepts.iter_mut().zip(changes) {
            *intercept += INTERCEPT_VARIANCE * f64::from(change);
        }
        for cell in &self.design.rows[row] {
            let places = cell.places.iter().map(|&place| place as usize);
            if let [change] = changes {
                let change = cell.value * change;
                add_at(&mut self.weights, &self.variances, change, &cell.places);
                continue;
            }
            for place in places {
                let factor = cell.value * self.variances[place];
                let weights = &mut self.weights[place * outputs..][..outputs];
                for (weight, change) in weights.iter_mut().zip(changes) {
                    *weight += factor * change;
                }
            }
        }
    }
}

/// Four running totals, so that an addition need not wait for the one before.
fn sum_at(values: &[f32], places: &[u32]) -> f32 {
    let (fours, rest) = places.as_chunks::<4>();
    let mut totals = [0.0; 4];
    for four in fours {
        for (total, &place) in totals.iter_mut().zip(four) {
            *total += values[place as usize];
        }
    }
    let rest = rest.iter().map(|&place| values[place as usize]);
    rest.chain(totals).sum()
}

fn add_at(weights: &mut [f32], variances: &[f32], factor: f32, places: &[u32]) {
    for &place in places {
        weights[place as usize] += variances[place as usize] * factor;
    }
}

/// The way from a row's fitted probabilities to those that the weights predict. Each list has every
/// class, even if two share one score.
#[derive(Default)]
struct Line {
    scores: Vec<f64>,
    fitted: Vec<f64>,
    direction: Vec<f64>,
}

impl Line {
    fn aim(&mut self, scores: &[f32], start: &[f64], residuals: &[f32], class: usize) {
        self.scores.clear();
        self.fitted.clear();
        if let [residual] = residuals {
            self.scores.push(0.0);
            self.fitted.push(f64::from(*residual));
        }
        let pairs = scores.iter().zip(start);
        self.scores
            .extend(pairs.map(|(&score, start)| f64::from(score) + start));
        self.fitted
            .extend(residuals.iter().map(|&residual| -f64::from(residual)));
        self.fitted[class] += 1.0;

        let normaliser = ip_prob::log_sum_exp(self.scores.iter().copied());
        let pairs = self.scores.iter().zip(&self.fitted);
        self.direction.clear();
        self.direction
            .extend(pairs.map(|(score, fitted)| (score - normaliser).exp() - fitted));
    }

    /// Writes the best change of the residuals. `stiffness` is how far a score moves with its own.
    fn step(&self, stiffness: f64, changes: &mut [f32]) {
        let scored = &self.direction[self.direction.len() - changes.len()..];
        let curvature = stiffness * scored.iter().map(|part| part * part).sum::<f64>();
        let slope_at = |length: f64| {
            let of_class = |class: usize| {
                let fitted = self.fitted[class] + length * self.direction[class];
                self.direction[class] * (self.scores[class] - fitted.max(f64::MIN_POSITIVE).ln())
            };
            (0..self.scores.len()).map(of_class).sum::<f64>() - length * curvature
        };
        // The loss curves by at most a half, so the shortest is always safe.
        let mut short = (1.0 + stiffness / 2.0).recip();
        let mut long = 1.0;
        for _ in 0..HALVINGS {
            let middle = (short * long).sqrt();
            if slope_at(middle) > 0.0 {
                short = middle;
            } else {
                long = middle;
            }
        }
        for (change, part) in changes.iter_mut().zip(scored) {
            *change = (-short * part) as f32;
        }
    }
}

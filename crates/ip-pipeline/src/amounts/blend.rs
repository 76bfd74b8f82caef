//! How the learners' amounts become one mean.

use ip_amounts::{Scale, Stack};
use ip_prob::{Labels, narrow};
use ndarray::Array2;
use serde::{Deserialize, Serialize};

use crate::error::Error;

/// A row counts as having an amount of at least this share of the mean size.
const LEAST_SIZE: f64 = 0.01;

/// Noise is taken to grow with this power of the size, between that of counts and of proportions.
const VARIANCE_POWER: f64 = 1.5;

/// A weighted sum of the learners and, for skewed amounts, of their weighted product.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Blend {
    /// A stack on the logarithmic scale, where effects multiply.
    product: Option<ScaledStack>,
    /// Its weights are those of the learners, and then that of the product.
    sum: ScaledStack,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct ScaledStack {
    scale: Scale,
    stack: Stack,
}

/// One row for each learner's amounts, on a scale.
fn targets(scale: Scale, by_learner: &[Vec<f64>], rows: usize) -> Array2<f64> {
    let target = |(learner, row): (usize, usize)| scale.target(by_learner[learner][row]);
    Array2::from_shape_fn((by_learner.len(), rows), target)
}

impl ScaledStack {
    fn fit(scale: Scale, by_learner: &[Vec<f64>], truth: &Labels) -> Result<Self, Error> {
        let amounts = truth.amounts().unwrap_or_default().iter();
        let own = amounts.map(|&amount| scale.target(amount)).collect();
        let estimates = targets(scale, by_learner, truth.rows());
        let stack = Stack::fit(&estimates, &truth.clone().with_amounts(own)?);
        Ok(Self { scale, stack })
    }

    fn apply(&self, by_learner: &[Vec<f64>], rows: usize) -> Vec<f64> {
        let sums = self.stack.apply(&targets(self.scale, by_learner, rows));
        sums.into_iter().map(|sum| self.scale.amount(sum)).collect()
    }
}

/// Large amounts are noisier, and would otherwise buy their fit with nonsense for the small ones.
fn weighted_against_size(truth: &Labels, amounts: &[f64]) -> Result<Labels, Error> {
    let usual = amounts.iter().map(|it| it.abs()).sum::<f64>() / amounts.len() as f64;
    let weight = |(row, amount): (usize, &f64)| {
        let size = (amount.abs() / usual).max(LEAST_SIZE);
        narrow(f64::from(truth.weight(row)) / size.powf(VARIANCE_POWER)).max(f32::MIN_POSITIVE)
    };
    let weights = amounts.iter().enumerate().map(weight).collect();
    Ok(truth.clone().with_weights(weights)?)
}

impl Blend {
    /// `by_learner` has each learner's held-out amounts for the rows of `truth`. `learnt` are the
    /// amounts of all training rows.
    pub fn fit(
        mut by_learner: Vec<Vec<f64>>,
        truth: &Labels,
        learnt: &[f64],
    ) -> Result<Self, Error> {
        let logarithmic = Scale::logarithmic(learnt).filter(|_| !by_learner.is_empty());
        let product = logarithmic.map(|scale| ScaledStack::fit(scale, &by_learner, truth));
        let product = product.transpose()?;
        let mut truth = truth.clone();
        if let Some(product) = &product {
            let amounts = product.apply(&by_learner, truth.rows());
            truth = weighted_against_size(&truth, &amounts)?;
            by_learner.push(amounts);
        }
        let sum = ScaledStack::fit(Scale::straight(learnt), &by_learner, &truth)?;
        Ok(Self { product, sum })
    }

    /// The mean of each of so many rows.
    pub fn apply(&self, mut by_learner: Vec<Vec<f64>>, rows: usize) -> Vec<f64> {
        if let Some(product) = &self.product {
            by_learner.push(product.apply(&by_learner, rows));
        }
        self.sum.apply(&by_learner, rows)
    }

    /// Whether it has the weights for so many learners.
    pub fn suits(&self, learners: usize) -> bool {
        let mut products = self.product.iter();
        self.sum.stack.weights.len() == learners + products.len()
            && products.all(|product| product.stack.weights.len() == learners)
    }

    /// A learner's weight in the sum, with its part of the product's.
    pub fn weight(&self, learner: usize) -> f64 {
        let weights = &self.sum.stack.weights;
        let in_product =
            |product: &ScaledStack| product.stack.weights[learner] * weights[weights.len() - 1];
        weights[learner] + self.product.as_ref().map_or(0.0, in_product)
    }

    /// Forgets a learner whose weight is 0.
    pub fn remove(&mut self, learner: usize) {
        for stacked in self.product.iter_mut().chain([&mut self.sum]) {
            stacked.stack.weights.remove(learner);
        }
    }
}

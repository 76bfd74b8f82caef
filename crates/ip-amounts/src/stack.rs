//! How much each learner counts.

use ip_prob::Labels;
use ndarray::{Array1, Array2, ArrayView1, Axis};
use serde::{Deserialize, Serialize};

/// The weights are drawn toward equal ones, as firmly as this many rows of pure noise would.
const PRIOR_ROWS: f64 = 4.0;

const SWEEPS: usize = 2000;

/// A weighted sum of several estimates of one mean.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Stack {
    /// One for each learner. None is negative.
    pub weights: Vec<f64>,
    /// What is added to the sum.
    pub intercept: f64,
}

impl Stack {
    /// The stack of least squared error. `estimates` has one row a learner, with its predictions of
    /// rows that it did not learn from. `truth` has their amounts, in about standard units.
    ///
    /// # Panics
    /// If `truth` has no amounts, or not one for each column.
    pub fn fit(estimates: &Array2<f64>, truth: &Labels) -> Self {
        let amounts = ArrayView1::from(truth.amounts().expect("amounts"));
        let shares = Array1::from_shape_fn(truth.rows(), |row| f64::from(truth.weight(row)));
        let shares = shares / truth.total_weight();
        let means = estimates.dot(&shares);
        let centred = estimates - &means.view().insert_axis(Axis(1));
        let weighted = &centred * &shares;
        let deviations = &amounts - amounts.dot(&shares);

        let count = estimates.nrows();
        let mut weights = Array1::from_elem(count, 1.0 / count as f64);
        let noise = (&deviations - &weights.dot(&centred)).pow2().dot(&shares);
        let pull = (PRIOR_ROWS * noise / truth.effective_rows()).max(f64::EPSILON);
        let products = weighted.dot(&centred.t()) + Array2::<f64>::eye(count) * pull;
        let wanted = weighted.dot(&deviations) + &weights * pull;
        for _ in 0..SWEEPS {
            for learner in 0..count {
                let slope = wanted[learner] - products.row(learner).dot(&weights);
                let step = slope / products[[learner, learner]];
                weights[learner] = (weights[learner] + step).max(0.0);
            }
        }
        Self {
            intercept: amounts.dot(&shares) - weights.dot(&means),
            weights: weights.to_vec(),
        }
    }

    /// The sum for each column of `estimates`.
    pub fn apply(&self, estimates: &Array2<f64>) -> Vec<f64> {
        let mut sums = vec![self.intercept; estimates.ncols()];
        for (weight, estimates) in self.weights.iter().zip(estimates.rows()) {
            for (sum, estimate) in sums.iter_mut().zip(estimates) {
                *sum += weight * estimate;
            }
        }
        sums
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_finds_the_true_weights_and_gives_none_below_zero() {
        let wave = |(learner, row): (usize, usize)| ((learner + 1) as f64 * row as f64).sin();
        let estimates = Array2::from_shape_fn((3, 5000), wave);
        let amount = |row| 2.0 + 0.7 * wave((0, row)) + 0.3 * wave((1, row)) - wave((2, row));
        let truth = Labels::of_amounts((0..5000).map(amount).collect());
        let stack = Stack::fit(&estimates, &truth);
        for (weight, expected) in stack.weights.iter().zip([0.7, 0.3, 0.0]) {
            assert!((weight - expected).abs() < 0.01, "{stack:?}");
        }
        assert!((stack.intercept - 2.0).abs() < 0.01);
    }
}

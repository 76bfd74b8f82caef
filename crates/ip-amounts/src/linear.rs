//! Ridge regression on a table's cells. Unlike trees, it continues a trend past its training rows.

use ip_prob::{Inputs, Labels};
use ndarray::Array1;
use rayon::prelude::*;

/// It learns from about this many cells at most.
const MOST_CELLS: usize = 2_000_000;
const LEAST_ROWS: usize = 2000;

const PENALTIES: [f64; 4] = [0.3, 3.0, 30.0, 300.0];

/// Conjugate gradients stop after so many steps, or at this share of the first squared gradient.
const MOST_STEPS: usize = 60;
const TOLERANCE: f64 = 1e-8;

/// Rows in one task of a prediction.
const TASK_ROWS: usize = 512;

/// A sum of one term for each cell. A number has a slope, and each category and gap has an offset.
/// The numbers should be about standardised.
#[derive(Debug, Clone, PartialEq)]
pub struct Linear {
    /// The intercept, and then for each column its slope or its categories, and last its gap.
    pub weights: Vec<f64>,
}

/// Where each column's weights are.
struct Layout {
    /// Each column's first weight, and its number of categories if it has those.
    columns: Vec<(usize, Option<usize>)>,
    weights: usize,
}

/// A weight's place, and what it is multiplied by.
type Term = (u32, f32);

impl Layout {
    fn of(inputs: &dyn Inputs) -> Self {
        let mut columns = Vec::new();
        let mut weights = 1;
        for column in 0..inputs.width() {
            let categories = inputs.categories(column);
            columns.push((weights, categories));
            weights += categories.unwrap_or(1) + 1;
        }
        Self { columns, weights }
    }

    fn terms<'a>(&'a self, cells: &'a [f32]) -> impl Iterator<Item = Term> + 'a {
        let term = |(&(first, categories), &cell): (&(usize, Option<usize>), &f32)| {
            let (offset, factor) = match categories {
                _ if cell.is_nan() => (categories.unwrap_or(1), 1.0),
                Some(count) if cell as usize >= count => (0, 0.0),
                Some(_) => (cell as usize, 1.0),
                None => (0, cell),
            };
            ((first + offset) as u32, factor)
        };
        std::iter::once((0, 1.0)).chain(self.columns.iter().zip(cells).map(term))
    }
}

fn sum(weights: &[f64], terms: impl Iterator<Item = Term>) -> f64 {
    let product = |(place, factor): Term| weights[place as usize] * f64::from(factor);
    terms.map(product).sum()
}

/// The terms of a sample of rows, with their targets.
struct Design {
    terms: Vec<Term>,
    terms_a_row: usize,
    weight_count: usize,
    labels: Labels,
}

impl Design {
    fn of(inputs: &dyn Inputs, labels: &Labels, rows: &[usize]) -> Self {
        let layout = Layout::of(inputs);
        let most_rows = LEAST_ROWS.max(MOST_CELLS / inputs.width().max(1));
        let step = rows.len().div_ceil(most_rows).max(1);
        let rows = Vec::from_iter(rows.iter().copied().step_by(step));
        let mut cells = vec![0.0; inputs.width()];
        let mut terms = Vec::with_capacity(rows.len() * (cells.len() + 1));
        for &row in &rows {
            inputs.read_row(row, &mut cells);
            terms.extend(layout.terms(&cells));
        }
        Self {
            terms,
            terms_a_row: cells.len() + 1,
            weight_count: layout.weights,
            labels: labels.select(&rows).normalised(),
        }
    }

    /// Each row's terms, target and weight.
    fn rows(&self) -> impl Iterator<Item = (&[Term], f64, f64)> {
        let targets = self.labels.amounts().expect("amounts");
        let rows = self.terms.chunks(self.terms_a_row).enumerate();
        rows.map(|(row, terms)| (terms, targets[row], self.labels.weight(row).into()))
    }

    /// For each weight, the sum over the rows of its factor times what `of_row` gives.
    fn gather(&self, of_row: impl Fn(&[Term], f64) -> f64) -> Array1<f64> {
        let mut sums = vec![0.0; self.weight_count];
        for (terms, target, weight) in self.rows() {
            let value = weight * of_row(terms, target);
            for &(place, factor) in terms {
                sums[place as usize] += value * f64::from(factor);
            }
        }
        sums.into()
    }

    /// Conjugate gradients on the normal equations, scaled by their diagonal.
    fn solve(&self, penalty: f64) -> Linear {
        let mut diagonal = Array1::from_elem(self.weight_count, penalty);
        for (terms, _, weight) in self.rows() {
            for &(place, factor) in terms {
                diagonal[place as usize] += weight * f64::from(factor).powi(2);
            }
        }
        let mut weights = Array1::zeros(self.weight_count);
        let mut residual = self.gather(|_, target| target);
        let mut direction = &residual / &diagonal;
        let mut size = residual.dot(&direction);
        let least_size = TOLERANCE * size;
        for _ in 0..MOST_STEPS {
            if size <= least_size {
                break;
            }
            let along = direction.as_slice().expect("one axis");
            let mut curved = self.gather(|terms, _| sum(along, terms.iter().copied()));
            curved.scaled_add(penalty, &direction);
            let step = size / direction.dot(&curved);
            weights.scaled_add(step, &direction);
            residual.scaled_add(-step, &curved);
            let scaled = &residual / &diagonal;
            let last_size = std::mem::replace(&mut size, residual.dot(&scaled));
            direction = scaled + direction * (size / last_size);
        }
        Linear {
            weights: weights.to_vec(),
        }
    }

    fn squared_error(&self, linear: &Linear) -> f64 {
        let error = |(terms, target, weight): (&[Term], f64, f64)| {
            weight * (sum(&linear.weights, terms.iter().copied()) - target).powi(2)
        };
        self.rows().map(error).sum()
    }
}

impl Linear {
    /// One model for each fold. The first fold's held-out rows choose the penalty.
    ///
    /// # Panics
    /// If the labels have no amounts, or there is no fold.
    pub fn fit(inputs: &dyn Inputs, labels: &Labels, folds: &[ip_prob::Fold]) -> Vec<Self> {
        let design = |rows: &[usize]| Design::of(inputs, labels, rows);
        let training = design(&folds[0].training);
        let held_out = design(&folds[0].held_out);
        let judged = PENALTIES.par_iter().map(|&penalty| {
            let linear = training.solve(penalty);
            (held_out.squared_error(&linear), penalty, linear)
        });
        let best = judged.min_by(|first, second| first.0.total_cmp(&second.0));
        let (_, penalty, first) = best.expect("some penalties");
        let others = folds[1..].par_iter();
        let others = others.map(|fold| design(&fold.training).solve(penalty));
        rayon::iter::once(first).chain(others).collect()
    }

    /// The model whose scores are the mean of these models' scores. There must be one at least.
    pub fn mean(models: &[Self]) -> Self {
        let total = |place: usize| models.iter().map(|it| it.weights[place]).sum::<f64>();
        let places = 0..models[0].weights.len();
        Self {
            weights: places.map(|it| total(it) / models.len() as f64).collect(),
        }
    }

    /// The score of each row.
    ///
    /// # Errors
    /// If the rows have other columns than in training.
    pub fn scores(&self, inputs: &dyn Inputs) -> Result<Vec<f64>, ip_prob::Error> {
        let layout = Layout::of(inputs);
        ip_prob::Error::check_count("linear weights", layout.weights, self.weights.len())?;
        let score = |cells: &mut Vec<f32>, row: usize| {
            inputs.read_row(row, cells);
            sum(&self.weights, layout.terms(cells))
        };
        let rows = (0..inputs.row_count()).into_par_iter();
        let rows = rows.with_min_len(TASK_ROWS);
        Ok(rows.map_init(|| vec![0.0; inputs.width()], score).collect())
    }
}

#[cfg(test)]
mod tests {
    use ip_prob::Fold;
    use ndarray::{Array2, array};

    use super::*;

    #[test]
    fn it_recovers_slopes_and_a_gap_and_continues_the_trend() {
        let cell = |(row, column): (usize, usize)| match (row % 10, column) {
            (0, 1) => f32::NAN,
            _ => (row as f32 * (1.0 + column as f32)).sin(),
        };
        let inputs = Array2::from_shape_fn((2000, 2), cell);
        let amount = |row: usize| {
            let second = if row.is_multiple_of(10) {
                5.0
            } else {
                -inputs[[row, 1]]
            };
            f64::from(1.0 + 2.0 * inputs[[row, 0]] + second)
        };
        let labels = Labels::of_amounts((0..2000).map(amount).collect());
        let fold = Fold {
            training: (0..1500).collect(),
            held_out: (1500..2000).collect(),
        };
        let linear = Linear::mean(&Linear::fit(&inputs, &labels, &[fold]));
        let scores = linear
            .scores(&array![[10.0f32, 1.0], [0.0, f32::NAN]])
            .unwrap();
        assert!((scores[0] - 20.0).abs() < 0.05 && (scores[1] - 6.0).abs() < 0.05);
    }
}

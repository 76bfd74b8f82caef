//! Columns of categories. Each adds minus the logarithm of its smoothed frequency in a class to
//! that class's energy.

use ip_prob::{Inputs, Labels};
use ndarray::{Array2, ArrayView1, Axis};

use super::many_categories;

/// A column with more categories than this has its smoothing chosen on its rows.
const MOST_EVENLY_SMOOTHED: usize = 30;

/// A column keeps at most this many classes times categories, but no fewer than this many
/// categories. Later ones count as one, so the commonest should come first.
const MOST_CELLS: usize = 2_000_000;
const LEAST_KEPT_CATEGORIES: usize = 1000;

/// What a column of categories adds to the energies.
#[derive(Debug, Clone, PartialEq)]
pub struct Categorical {
    /// Its place among the columns.
    pub column: usize,
    /// One row a class and one column a category, then one for any category never seen.
    pub energies: Array2<f64>,
}

impl Categorical {
    /// Each class's energy for a value, unless that is missing.
    pub(super) fn energies_of(&self, value: f64) -> Option<ArrayView1<'_, f64>> {
        if value.is_nan() {
            return None;
        }
        let seen_categories = self.energies.ncols() - 1;
        Some(self.energies.column(category(value, seen_categories)))
    }
}

/// The value as an index among `count` categories, or `count` if it is none of them.
fn category(value: f64, count: usize) -> usize {
    if value >= 0.0 && value.fract() == 0.0 {
        (value as usize).min(count)
    } else {
        count
    }
}

/// How often each class has each category of one column.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Counts {
    pub column: usize,
    /// The sums of the rows' weights.
    pub by_class: Array2<f64>,
    /// The sums of their squares, if the rows have weights.
    pub squares: Option<Array2<f64>>,
}

impl Counts {
    pub fn of_rows(inputs: &dyn Inputs, labels: &Labels, rows: &[usize]) -> Vec<Self> {
        let most_categories = LEAST_KEPT_CATEGORIES.max(MOST_CELLS / labels.classes().max(1));
        let empty = |column| {
            let categories = inputs.categories(column)?.min(most_categories);
            let shape = (labels.classes(), categories + 1);
            Some(Self {
                column,
                by_class: Array2::zeros(shape),
                squares: labels.weights().map(|_| Array2::zeros(shape)),
            })
        };
        let mut all = Vec::from_iter((0..inputs.width()).filter_map(empty));
        if all.is_empty() {
            return all;
        }
        let mut values = vec![0.0; inputs.width()];
        for &row in rows {
            inputs.read_row_f64(row, &mut values);
            let class = labels.indices()[row] as usize;
            let weight = f64::from(labels.weight(row));
            for Self {
                column,
                by_class,
                squares,
            } in &mut all
            {
                let value = values[*column];
                if !value.is_nan() {
                    let category = category(value, by_class.ncols() - 1);
                    by_class[[class, category]] += weight;
                    if let Some(squares) = squares {
                        squares[[class, category]] += weight * weight;
                    }
                }
            }
        }
        all
    }

    pub fn squares(&self) -> &Array2<f64> {
        self.squares.as_ref().unwrap_or(&self.by_class)
    }

    pub fn merge(&mut self, other: &Self) {
        if self.squares.is_some() || other.squares.is_some() {
            self.squares = Some(self.squares() + other.squares());
        }
        self.by_class += &other.by_class;
    }

    /// The counts in effective rows of each class, so that weighting a whole class changes nothing.
    fn in_effective_rows(&self) -> Self {
        let mut scaled = self.clone();
        let Some(squares) = &mut scaled.squares else {
            return scaled;
        };
        for (mut weights, mut squares) in scaled
            .by_class
            .outer_iter_mut()
            .zip(squares.outer_iter_mut())
        {
            let unit = squares.sum() / weights.sum();
            if unit > 0.0 {
                weights /= unit;
                squares /= unit * unit;
            }
        }
        scaled
    }

    pub fn smoothed(&self) -> Categorical {
        Categorical {
            column: self.column,
            energies: self.in_effective_rows().energies(),
        }
    }

    /// Each class gets as many more rows as there are categories, spread as they are over all
    /// classes. A category that no class has is equally unlikely in each.
    fn energies(&self) -> Array2<f64> {
        let totals = self.by_class.sum_axis(Axis(0));
        let extra = self.by_class.ncols().saturating_sub(1).max(1) as f64;
        let rows = totals.sum();
        let unseen_energy = 2.0 * (rows + 2.0).ln();
        let seen_categories = totals.iter().filter(|&&total| total > 0.0).count();
        let has_forgotten_categories = totals.last().is_some_and(|&total| total > 0.0);
        if seen_categories > MOST_EVENLY_SMOOTHED || has_forgotten_categories {
            return many_categories::energies(
                self.by_class.view(),
                self.squares().view(),
                unseen_energy,
            );
        }
        let class_rows = self.by_class.sum_axis(Axis(1)).insert_axis(Axis(1));
        let pseudo_counts = &totals * (extra / rows.max(1.0));
        let frequencies = (&self.by_class + pseudo_counts) / (class_rows + extra);
        let mut energies = -frequencies.ln();
        for (category, &total) in totals.iter().enumerate() {
            if total == 0.0 {
                energies.column_mut(category).fill(unseen_energy);
            }
        }
        energies
    }
}

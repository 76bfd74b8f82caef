//! Taking rows out of [`Statistics`] again, to cross-validate a model whose other rows are elsewhere.

use ndarray::Zip;

use super::Statistics;
use super::categories::Counts;
use super::statistics::Moments;
use crate::Error;

/// A remainder below this share of its total is only rounding, as weights have single precision.
const LEAST_REMAINING_SHARE: f64 = 1e-6;

fn remainder(total: f64, part: f64) -> f64 {
    let left = total - part;
    if left > LEAST_REMAINING_SHARE * total {
        left
    } else {
        0.0
    }
}

impl Moments {
    /// The inverse of [`Moments::merged`].
    fn without(self, part: Self) -> Self {
        let count = remainder(self.count, part.count);
        if count == 0.0 {
            return Self::default();
        }
        let mean = self.mean + (self.mean - part.mean) * (part.count / count);
        let gap = part.mean - mean;
        let between = gap * (part.count / self.count) * gap * count;
        // Where one heavy row leaves, the difference has no digits left, but must stay above 0.
        let squared_weights = (self.squared_weights - part.squared_weights)
            .max(f64::EPSILON * self.squared_weights)
            .min(count * count);
        Self {
            count,
            mean,
            squares: remainder(self.squares, part.squares + between),
            squared_weights,
        }
    }
}

impl Counts {
    fn remove(&mut self, part: &Self) {
        let subtract = |total: &mut f64, part: &f64| *total = remainder(*total, *part);
        if self.squares.is_some() || part.squares.is_some() {
            let mut squares = self.squares().clone();
            squares.zip_mut_with(part.squares(), subtract);
            self.squares = Some(squares);
        }
        self.by_class.zip_mut_with(&part.by_class, subtract);
    }
}

impl Statistics {
    /// Takes out rows that these statistics include. It subtracts, so it is less exact than
    /// [`Statistics::merge`] where those rows hold nearly all of a column's variance.
    ///
    /// # Errors
    /// As [`Statistics::merge`].
    pub fn remove(&mut self, part: &Self) -> Result<(), Error> {
        self.check_same_layout(part)?;
        for (total, part) in self.categories.iter_mut().zip(&part.categories) {
            total.remove(part);
        }
        for (total, &rows) in self.class_rows.iter_mut().zip(&part.class_rows) {
            *total = total.saturating_sub(rows);
        }
        for (total, &weight) in self.class_weights.iter_mut().zip(&part.class_weights) {
            *total = remainder(*total, weight);
        }
        Zip::from(&mut self.moments)
            .and(&part.moments)
            .for_each(|total, &part| *total = total.without(part));
        Ok(())
    }
}

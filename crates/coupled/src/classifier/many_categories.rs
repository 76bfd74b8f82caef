//! The energies of a column with so many categories that most have few rows.
//!
//! A category's classes are shrunk toward the column's, by as many imagined rows as best predict
//! each row from the others. So a column of noise says nothing, however rare its categories are.

use ndarray::{Array1, Array2, ArrayView2, Axis};

use crate::maximise::Candidate;

/// The numbers of imagined rows that are tried. The first of them wins a tie.
const STRENGTHS: [f64; 11] = [
    1e6, 2000.0, 500.0, 150.0, 60.0, 25.0, 10.0, 4.0, 1.5, 0.5, 0.1,
];

/// A column's rows, by class and category.
struct Table<'a> {
    by_class: ArrayView2<'a, f64>,
    /// The sums of their squared weights.
    squares: ArrayView2<'a, f64>,
    /// The rows of each category.
    totals: Array1<f64>,
    /// Each class's share of all rows.
    shares: Array1<f64>,
}

/// One row a class and one column a category, as in `by_class`, which must hold some rows.
/// No category's rarity costs more than `most_rarity`.
pub(super) fn energies(
    by_class: ArrayView2<f64>,
    squares: ArrayView2<f64>,
    most_rarity: f64,
) -> Array2<f64> {
    let totals = by_class.sum_axis(Axis(0));
    let table = Table {
        by_class: by_class.reborrow(),
        squares: squares.reborrow(),
        shares: by_class.sum_axis(Axis(1)) / totals.sum(),
        totals,
    };
    let strength = table.best_strength();
    let rarities = table.rarities();

    // How much likelier a category makes each class, up to a factor that the classes share.
    let mut energies = Array2::from_shape_fn(by_class.dim(), |(class, category)| {
        match by_class[[class, category]] {
            0.0 => 0.0,
            rows => (rows / (strength * table.shares[class])).ln_1p(),
        }
    });
    for (mut lifts, rarity) in energies.columns_mut().into_iter().zip(rarities) {
        let highest = lifts.fold(0.0, |highest: f64, &lift| highest.max(lift));
        lifts.mapv_inplace(|lift| rarity.min(most_rarity) + highest - lift);
    }
    energies
}

impl Table<'_> {
    fn best_strength(&self) -> f64 {
        let mut scores = [0.0; STRENGTHS.len()];
        let cells = self.by_class.indexed_iter();
        for ((class, category), &rows) in cells.filter(|&(_, &rows)| rows > 0.0) {
            let left_out = self.squares[[class, category]] / rows;
            let classmates = (rows - left_out).max(0.0);
            let others = (self.totals[category] - left_out).max(0.0);
            for (score, strength) in scores.iter_mut().zip(STRENGTHS) {
                let probability =
                    (classmates + strength * self.shares[class]) / (others + strength);
                *score += rows * probability.ln();
            }
        }
        let candidates = STRENGTHS.into_iter().zip(scores);
        candidates
            .map(|(choice, score)| Candidate { choice, score })
            .reduce(Candidate::or_better)
            .expect("several strengths")
            .choice
    }

    /// For each category, minus the logarithm of the share of rows whose category is as rare or
    /// rarer. One without rows counts as having one. Unlike a frequency, this does not grow with
    /// the number of categories, and so does not mute the other columns under a heavy tail.
    fn rarities(&self) -> Vec<f64> {
        let mut rising = self.totals.to_vec();
        rising.sort_unstable_by(f64::total_cmp);
        let mut running = vec![0.0];
        for rows in &rising {
            running.push(running[running.len() - 1] + rows);
        }
        let all_rows = running[rising.len()];
        let rarity = |rows: &f64| {
            let as_rare = rising.partition_point(|&other| other <= rows.max(1.0));
            (all_rows / running[as_rare]).ln()
        };
        self.totals.iter().map(rarity).collect()
    }
}

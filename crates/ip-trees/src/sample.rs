//! The rows that choose a tree's splits. A row's chance grows with its derivatives, and those are
//! divided by that chance, so sums over the sample are unbiased.

use std::array::from_fn;

use ip_prob::dispatch;
use rand::RngExt;
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::loss::{Derivatives, add};

/// A sample has about this many rows at most.
const MOST_ROWS: f32 = 100_000.0;

#[derive(Default)]
pub(crate) struct Sample<const N: usize> {
    pub rows: Vec<u32>,
    pub derivatives: Vec<Derivatives<N>>,
    chances: Vec<f32>,
    folded: Vec<Derivatives<N>>,
}

/// Folds several bands into one, with a random sign for each class's gradient. A split's gain on
/// the result estimates its gain on all classes, at the cost of one band.
pub(crate) fn fold_bands<'a, const N: usize>(
    bands: &'a [Vec<Derivatives<N>>],
    folded: &'a mut Vec<Derivatives<N>>,
    rng: &mut Xoshiro256PlusPlus,
) -> &'a [Derivatives<N>] {
    if let [only] = bands {
        return only;
    }
    folded.clone_from(&bands[0]);
    for band in &bands[1..] {
        let signs: Derivatives<N> = from_fn(|_| [if rng.random() { 1.0 } else { -1.0 }, 1.0]);
        for (sum, term) in folded.iter_mut().zip(band) {
            add(
                sum,
                from_fn(|lane| from_fn(|order| signs[lane][order] * term[lane][order])),
            );
        }
    }
    folded
}

impl<const N: usize> Sample<N> {
    /// Replaces the sample by about `share` of the rows.
    pub fn draw(
        &mut self,
        bands: &[Vec<Derivatives<N>>],
        share: f32,
        rng: &mut Xoshiro256PlusPlus,
    ) {
        let all = fold_bands(bands, &mut self.folded, rng);
        let chances = &mut self.chances;
        chances.resize(all.len(), 1.0);
        if share < 1.0 {
            let wanted = (share * all.len() as f32).min(MOST_ROWS);
            dispatch!(|_simd| set_chances(all, wanted, chances));
        }

        // Each row is written, and kept by moving on, so that there is no branch to mispredict.
        self.rows.resize(all.len(), 0);
        let mut kept = 0;
        for (row, &chance) in chances.iter().enumerate() {
            self.rows[kept] = row as u32;
            kept += usize::from(rng.random::<f32>() < chance);
        }
        self.rows.truncate(kept);
        self.derivatives.clear();
        self.derivatives.extend(self.rows.iter().map(|&row| {
            let scale = 1.0 / chances[row as usize];
            let derivatives = all[row as usize];
            from_fn(|lane| from_fn(|order| derivatives[lane][order] * scale))
        }));
    }
}

#[inline(always)]
fn set_chances<const N: usize>(all: &[Derivatives<N>], wanted: f32, chances: &mut [f32]) {
    const LANES: usize = 16;
    for (size, derivatives) in chances.iter_mut().zip(all) {
        let squares = derivatives.as_flattened().iter().map(|value| value * value);
        *size = squares.sum::<f32>().sqrt();
    }
    let (whole, rest) = chances.as_chunks::<LANES>();
    let mut sums = [0.0; LANES];
    for sizes in whole {
        sums = from_fn(|lane| sums[lane] + sizes[lane]);
    }
    let total: f32 = sums.iter().chain(rest).sum();
    let scale = wanted / total.max(f32::EPSILON);
    for chance in chances {
        *chance = (*chance * scale).min(1.0);
    }
}

//! A few bits a row, which rows with the same telling words share.
//!
//! Each bit is the sign of a random projection of the row's words, which count by the size of their
//! weights. So the share of bits that differ estimates the angle between two rows.

use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::model::{Model, TASK_ROWS};
use crate::term::Kind;
use crate::terms::Terms;

/// The numbers in a sketch.
pub const SKETCH_WIDTH: usize = 4;

const BITS: usize = u64::BITS as usize;

/// What [`Model::sketches`] gives a row.
pub type Sketch = [u64; SKETCH_WIDTH];

/// The share of the bits that differ. It is about a half if the rows share no word.
pub fn sketch_distance(first: &Sketch, second: &Sketch) -> f32 {
    let pairs = first.iter().zip(second);
    let differing: u32 = pairs.map(|(one, other)| (one ^ other).count_ones()).sum();
    differing as f32 / (SKETCH_WIDTH * BITS) as f32
}

impl Model {
    /// The sketch of each row. Only words that the model knows are in it.
    pub fn sketches(&self, terms: &Terms) -> Vec<Sketch> {
        let rows = (0..terms.rows()).into_par_iter().with_min_len(TASK_ROWS);
        rows.map(|row| self.sketch(terms, row)).collect()
    }

    fn sketch(&self, terms: &Terms, row: usize) -> Sketch {
        let mut projections = [[0.0f32; BITS]; SKETCH_WIDTH];
        let all = terms.row(row).iter().flat_map(|cell| cell.iter().copied());
        for word in all.filter(|&term| Kind::Word.includes(term)) {
            let Some(weights) = self.weights_of(word) else {
                continue;
            };
            // The root keeps one strong word from deciding every bit.
            let size = weights.iter().map(|one| one.abs()).sum::<f32>().sqrt();
            for (projections, seed) in projections.iter_mut().zip(0..) {
                let signs = xxh3_64_with_seed(&word.to_le_bytes(), seed);
                for (bit, projection) in projections.iter_mut().enumerate() {
                    *projection += if signs >> bit & 1 == 1 { size } else { -size };
                }
            }
        }
        let with_sign = |bits: u64, projection: &f32| bits << 1 | u64::from(*projection > 0.0);
        projections.map(|projections| projections.iter().fold(0, with_sign))
    }
}

//! One pass over the rows gives each a hash, which copies share, and a sketch: a point in 16
//! dimensions, whose distances are about those between the standardised rows.

use ip_prob::{Inputs, dispatch};
use ndarray::{Array2, ArrayView1};
use rand::RngExt;
use rayon::prelude::*;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::sample::{self, Sample};

pub(crate) const DIMENSIONS: usize = 16;

pub(crate) type Sketch = [f32; DIMENSIONS];

/// A number counts as at most this many standard deviations from the mean.
const FARTHEST: f64 = 6.0;

/// What a category or a missing value adds to one dimension.
const CATEGORY_STEP: f32 = 2.0;

pub(crate) const TASK_ROWS: usize = 1024;

const LANES: usize = 32;

pub(crate) struct Sketcher {
    means: Vec<f64>,
    /// Each column's inverse standard deviation, with a random sign. It is 0 for categories.
    factors: Vec<f64>,
    is_categorical: Vec<bool>,
}

pub(crate) struct Summaries {
    pub hashes: Vec<u64>,
    pub sketches: Vec<Sketch>,
}

#[inline(always)]
pub(crate) fn squared_distance(first: &Sketch, second: &Sketch) -> f32 {
    // Summed in halves, which vectorises, as a sum from left to right may not.
    let squares: Sketch = std::array::from_fn(|place| (first[place] - second[place]).powi(2));
    let halves: [f32; 8] = std::array::from_fn(|place| squares[place] + squares[place + 8]);
    let quarters: [f32; 4] = std::array::from_fn(|place| halves[place] + halves[place + 4]);
    (quarters[0] + quarters[2]) + (quarters[1] + quarters[3])
}

/// The sketches of some rows, laid out so that vector lanes hold different rows.
pub(crate) struct Block {
    groups: Vec<[[f32; LANES]; DIMENSIONS]>,
    distances: Vec<[f32; LANES]>,
}

impl Block {
    pub fn of(sketches: &[Sketch], rows: &[usize]) -> Self {
        let mut groups = vec![[[0.0; LANES]; DIMENSIONS]; rows.len().div_ceil(LANES)];
        for (place, &row) in rows.iter().enumerate() {
            for (lanes, &value) in groups[place / LANES].iter_mut().zip(&sketches[row]) {
                lanes[place % LANES] = value;
            }
        }
        Self {
            distances: vec![[0.0; LANES]; groups.len()],
            groups,
        }
    }

    /// From a point to each of its first `count` rows.
    pub fn squared_distances(&mut self, point: &Sketch, count: usize) -> &[f32] {
        let groups = &self.groups[..count.div_ceil(LANES)];
        dispatch!(
            |_simd| for (group, distances) in groups.iter().zip(&mut self.distances) {
                let mut sums = [0.0; LANES];
                for (lanes, value) in group.iter().zip(point) {
                    for lane in 0..LANES {
                        sums[lane] += (lanes[lane] - value) * (lanes[lane] - value);
                    }
                }
                *distances = sums;
            }
        );
        &self.distances.as_flattened()[..count]
    }
}

fn mean_and_deviation(column: ArrayView1<f64>) -> (f64, f64) {
    let observed = || column.iter().filter(|value| value.is_finite());
    let count = observed().count().max(1) as f64;
    let mean = observed().sum::<f64>() / count;
    let variance = observed().map(|value| (value - mean).powi(2)).sum::<f64>() / count;
    (mean, variance.sqrt())
}

impl Sketcher {
    pub fn of(sample: &Sample) -> Self {
        let mut rng = sample::generator();
        let mut means = Vec::new();
        let mut factors = Vec::new();
        for (column, &is_categorical) in sample
            .values
            .columns()
            .into_iter()
            .zip(&sample.is_categorical)
        {
            let (mean, deviation) = mean_and_deviation(column);
            let sign = if rng.random() { 1.0 } else { -1.0 };
            let counts = !is_categorical && deviation.is_normal();
            means.push(if counts { mean } else { 0.0 });
            factors.push(if counts { sign / deviation } else { 0.0 });
        }
        Self {
            means,
            factors,
            is_categorical: sample.is_categorical.clone(),
        }
    }

    #[inline(always)]
    fn sketch(&self, values: &[f64]) -> Sketch {
        let mut sketch = [0.0; DIMENSIONS];
        let parts = values
            .chunks(DIMENSIONS)
            .zip(self.means.chunks(DIMENSIONS))
            .zip(self.factors.chunks(DIMENSIONS));
        for ((values, means), factors) in parts {
            for (((sum, value), mean), factor) in
                sketch.iter_mut().zip(values).zip(means).zip(factors)
            {
                let standard = ((value - mean) * factor).clamp(-FARTHEST, FARTHEST);
                *sum += if standard.is_nan() {
                    0.0
                } else {
                    standard as f32
                };
            }
        }
        for (column, (&value, &is_categorical)) in
            values.iter().zip(&self.is_categorical).enumerate()
        {
            if is_categorical || value.is_nan() {
                add_category(&mut sketch, column, value);
            }
        }
        sketch
    }

    pub fn sketch_all(&self, rows: &Array2<f64>) -> Vec<Sketch> {
        rows.outer_iter()
            .map(|row| self.sketch(row.as_slice().expect("standard layout")))
            .collect()
    }

    pub fn summarise(&self, inputs: &dyn Inputs) -> Summaries {
        let mut hashes = vec![0; inputs.row_count()];
        let mut sketches = vec![[0.0; DIMENSIONS]; inputs.row_count()];
        let tasks = hashes
            .par_chunks_mut(TASK_ROWS)
            .zip(sketches.par_chunks_mut(TASK_ROWS));
        tasks.enumerate().for_each(|(task, (hashes, sketches))| {
            let mut values = vec![0.0; inputs.width()];
            let mut bits = vec![0; inputs.width()];
            for ((hash, sketch), row) in hashes.iter_mut().zip(sketches).zip(task * TASK_ROWS..) {
                inputs.read_row_f64(row, &mut values);
                dispatch!(|_simd| {
                    for (bits, &value) in bits.iter_mut().zip(&values) {
                        *bits = sample::bits(value);
                    }
                    *sketch = self.sketch(&values);
                });
                *hash = xxh3_64(bytemuck::cast_slice(&bits));
            }
        });
        Summaries { hashes, sketches }
    }
}

/// Each category of each column has three random steps of its own, so two seldom coincide.
fn add_category(sketch: &mut Sketch, column: usize, value: f64) {
    let hash = xxh3_64_with_seed(&sample::bits(value).to_le_bytes(), column as u64);
    for byte in &hash.to_le_bytes()[..3] {
        let sign = if byte & 0x80 == 0 { 1.0 } else { -1.0 };
        sketch[usize::from(*byte) % DIMENSIONS] += sign * CATEGORY_STEP / 3f32.sqrt();
    }
}

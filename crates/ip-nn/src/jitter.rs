//! Noise and dropout on the inputs during training.

use ip_prob::{Inputs, dispatch};
use rand::{Rng as _, RngExt, SeedableRng};

use crate::schedule::Rng;

/// Values that are dropped or kept in one pass.
const RUN: usize = 256;

/// Each value draws one byte, which has this many outcomes.
pub(crate) const LOTS: f32 = 256.0;

/// Noise is drawn as an `i16`, whose size is at most this.
const NOISE_RANGE: f32 = 32768.0;

/// Inputs with uniform noise of this standard deviation, and then this share of zeros. Both depend
/// on the seed and the row.
pub(crate) struct Jittered<'a> {
    pub inputs: &'a dyn Inputs,
    pub deviation: f32,
    pub dropout: f32,
    pub seed: u64,
}

impl Inputs for Jittered<'_> {
    fn row_count(&self) -> usize {
        self.inputs.row_count()
    }

    fn width(&self) -> usize {
        self.inputs.width()
    }

    fn prefetch(&self, rows: &[usize]) {
        self.inputs.prefetch(rows);
    }

    fn read_row(&self, row: usize, out: &mut [f32]) {
        self.inputs.read_row(row, out);
        if self.deviation > 0.0 {
            let rng = Rng::seed_from_u64(self.seed ^ row as u64);
            add_noise(out, self.deviation, rng);
        }
        if self.dropout > 0.0 {
            let rng = Rng::seed_from_u64(!self.seed ^ row as u64);
            drop_out(out, self.dropout, rng);
        }
    }
}

pub(crate) fn add_noise(values: &mut [f32], deviation: f32, mut rng: Rng) {
    let scale = deviation * 3f32.sqrt() / NOISE_RANGE;
    for four in values.chunks_mut(4) {
        let parts: [i16; 4] = bytemuck::cast(rng.random::<u64>());
        four.iter_mut()
            .zip(parts)
            .for_each(|(value, part)| *value += scale * f32::from(part));
    }
}

pub(crate) fn drop_out(values: &mut [f32], share: f32, mut rng: Rng) {
    let least = (share * LOTS).round() as u8;
    let mut lots = [0; RUN];
    let growth = LOTS / (LOTS - f32::from(least));
    for values in values.chunks_mut(RUN) {
        rng.fill_bytes(&mut lots[..values.len()]);
        // A product, so that a value which is not finite is still noticed.
        dispatch!(|_simd| for (value, &lot) in values.iter_mut().zip(&lots) {
            *value *= if lot < least { 0.0 } else { growth };
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dropout_takes_its_share_and_keeps_the_mean() {
        let inputs = ndarray::Array2::<f32>::ones((1, 100_003));
        let mut row = vec![0.0; 100_003];
        Jittered {
            inputs: &inputs,
            deviation: 0.0,
            dropout: 0.25,
            seed: 1,
        }
        .read_row(0, &mut row);
        let mean =
            |of: fn(f32) -> f64| row.iter().map(|&value| of(value)).sum::<f64>() / row.len() as f64;
        assert!(
            (mean(|value| f64::from(value == 0.0)) - 0.25).abs() < 0.005
                && (mean(f64::from) - 1.0).abs() < 0.007
        );
    }
}

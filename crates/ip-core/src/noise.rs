//! Standard normal numbers, one independent stream a lane.

use std::f32::consts::PI;

use ip_prob::simd::{LANES, Lanes, Simd, Vector};

/// Sixteen xoshiro128++ generators side by side.
pub(crate) struct Noise {
    state: [[u32; LANES]; 4],
}

impl Noise {
    /// Lanes beyond the seeds get streams of no interest.
    pub fn new(seeds: &[u64]) -> Self {
        let mut state = [[1; LANES]; 4];
        for (lane, &seed) in seeds.iter().enumerate() {
            // SplitMix64's outputs, so that neighbouring seeds share nothing.
            for step in 0..2 {
                let mut bits =
                    seed.wrapping_add(0x9E37_79B9_7F4A_7C15u64.wrapping_mul(step as u64 + 1));
                bits = (bits ^ (bits >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
                bits = (bits ^ (bits >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
                bits ^= bits >> 31;
                state[2 * step][lane] = bits as u32;
                state[2 * step + 1][lane] = (bits >> 32) as u32;
            }
        }
        Self { state }
    }

    /// The numbers that a lane with this seed gives.
    pub fn of_seed(seed: u64) -> impl Iterator<Item = f32> {
        let mut noise = Self::new(&[seed]);
        std::iter::repeat_with(move || ip_prob::dispatch!(|simd| noise.normal(simd).lanes.0[0]))
    }

    /// Uniform between 0 and 1, both excluded.
    #[inline(always)]
    fn uniform(&mut self) -> Lanes {
        let [a, b, c, d] = &mut self.state;
        let mut values = Lanes::default();
        for lane in 0..LANES {
            let bits = a[lane]
                .wrapping_add(d[lane])
                .rotate_left(7)
                .wrapping_add(a[lane]);
            let new_c = c[lane] ^ a[lane];
            let new_d = d[lane] ^ b[lane];
            a[lane] ^= new_d;
            c[lane] = new_c ^ (b[lane] << 9);
            d[lane] = new_d.rotate_left(11);
            b[lane] ^= new_c;
            values.0[lane] = (bits >> 8 | 1) as i32 as f32 / (1 << 24) as f32;
        }
        values
    }

    /// The Box-Muller transform. Half a turn gives the sine the same distribution as a whole one.
    #[inline(always)]
    pub fn normal<S: Simd>(&mut self, simd: S) -> Vector<S> {
        let radius = (Vector::new(simd, self.uniform()).ln() * -2.0).sqrt();
        let angle = (Vector::new(simd, self.uniform()) - 0.5) * PI;
        let sine_series = [
            -1.0 / 39_916_800.0,
            1.0 / 362_880.0,
            -1.0 / 5040.0,
            1.0 / 120.0,
            -1.0 / 6.0,
            1.0,
        ];
        radius * angle * (angle * angle).polynomial(sine_series)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_noise_is_standard_normal_and_uncorrelated() {
        let stream = |seed| {
            Noise::of_seed(seed)
                .take(200_000)
                .map(f64::from)
                .collect::<Vec<_>>()
        };
        let first = stream(0);
        let second = stream(1);
        let mean =
            |of: &dyn Fn(usize) -> f64| (1..first.len()).map(of).sum::<f64>() / first.len() as f64;
        // Each tolerance is about four standard errors.
        for (power, expected, tolerance) in [
            (1, 0.0, 0.01),
            (2, 1.0, 0.013),
            (3, 0.0, 0.035),
            (4, 3.0, 0.09),
        ] {
            assert!(
                (mean(&|i| first[i].powi(power)) - expected).abs() < tolerance,
                "moment {power}"
            );
        }
        assert!((mean(&|i| f64::from(first[i] > 2.0)) - 0.02275).abs() < 0.0014);
        assert!(
            mean(&|i| first[i] * first[i - 1]).abs() < 0.01
                && mean(&|i| first[i] * second[i]).abs() < 0.01
        );
    }
}

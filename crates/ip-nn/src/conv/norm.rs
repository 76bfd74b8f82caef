//! Batch normalisation.

use ip_prob::dispatch;
use ip_prob::simd::{Lanes, Vector};
use rayon::prelude::*;

use super::maps::{Band, Maps, TASK_ROWS};
use crate::architecture::{NORM_EPSILON, NORM_MOMENTUM};

/// A batch normalisation, with one value a channel in each vector.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Norm {
    pub gain: Vec<f32>,
    pub bias: Vec<f32>,
    pub running: Statistics,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Statistics {
    pub means: Vec<f32>,
    pub variances: Vec<f32>,
}

/// `value * scale + shift`, channel by channel.
pub(super) struct Affine {
    pub scales: Vec<Lanes>,
    shifts: Vec<Lanes>,
}

fn lanes(values: impl Iterator<Item = f32>) -> Vec<Lanes> {
    bytemuck::pod_collect_to_vec(&Vec::from_iter(values))
}

/// For each channel, the sums over all rows of `first` and of `first * second`.
fn sums(first: &Maps, second: &Maps) -> Vec<[f64; 2]> {
    let rows = first.grid.rows();
    let band = |start: usize| {
        let mut sums = vec![[Lanes::default(); 2]; first.panels()];
        dispatch!(|simd| for row in start..rows.min(start + TASK_ROWS) {
            for ((sums, &first), &second) in
                sums.iter_mut().zip(first.row(row)).zip(second.row(row))
            {
                let first = Vector::new(simd, first);
                *sums = [(first + sums[0]).lanes, (first * second + sums[1]).lanes];
            }
        });
        sums
    };
    let mut totals = vec![[0.0; 2]; first.channels];
    let starts = (0..rows).into_par_iter().step_by(TASK_ROWS);
    let band_sums: Vec<_> = starts.map(band).collect();
    for sums in band_sums {
        let pairs = sums
            .iter()
            .flat_map(|[plain, product]| plain.0.iter().zip(&product.0));
        for (total, (&plain, &product)) in totals.iter_mut().zip(pairs) {
            *total = [total[0] + f64::from(plain), total[1] + f64::from(product)];
        }
    }
    totals
}

impl Statistics {
    pub fn of(maps: &Maps) -> Self {
        let rows = maps.grid.rows() as f64;
        let moments = |[sum, squares]: [f64; 2]| {
            let mean = sum / rows;
            let variance = (squares / rows - mean.powi(2)).max(0.0);
            (mean as f32, variance as f32)
        };
        let (means, variances) = sums(maps, maps).into_iter().map(moments).unzip();
        Self { means, variances }
    }

    fn deviation(&self, channel: usize) -> f32 {
        (self.variances[channel] + NORM_EPSILON).sqrt()
    }

    /// The gradient of a channel's gain, from the sums of its slopes and of its slopes times its
    /// values before they were normalised.
    pub fn gain_gradient(&self, channel: usize, [slopes, products]: [f64; 2]) -> f32 {
        (products - f64::from(self.means[channel]) * slopes) as f32 / self.deviation(channel)
    }
}

impl Norm {
    /// The gain, the bias, the running means and the running variances.
    pub fn vectors(&self) -> [&[f32]; 4] {
        [
            &self.gain,
            &self.bias,
            &self.running.means,
            &self.running.variances,
        ]
    }

    pub fn affine(&self, statistics: &Statistics) -> Affine {
        let scale = |channel: usize| self.gain[channel] / statistics.deviation(channel);
        let shift =
            |channel: usize| self.bias[channel] - scale(channel) * statistics.means[channel];
        Affine {
            scales: lanes((0..self.gain.len()).map(scale)),
            shifts: lanes((0..self.gain.len()).map(shift)),
        }
    }

    pub fn follow(&mut self, batch: &Statistics) {
        let Statistics { means, variances } = &mut self.running;
        let pairs = means
            .iter_mut()
            .zip(&batch.means)
            .chain(variances.iter_mut().zip(&batch.variances));
        pairs.for_each(|(running, batch)| *running += NORM_MOMENTUM * (batch - *running));
    }

    /// Takes `slopes` back through the normalisation of `raw` by its own statistics. Returns the
    /// sums that [`Statistics::gain_gradient`] takes.
    pub fn backward(&self, raw: &Maps, batch: &Statistics, slopes: &mut Maps) -> Vec<[f64; 2]> {
        let sums = sums(slopes, raw);
        let rows = raw.grid.rows() as f32;
        let scales = self.affine(batch).scales;
        let tilt = |channel: usize| {
            batch.gain_gradient(channel, sums[channel]) / batch.deviation(channel) / rows
        };
        let level =
            |channel: usize| sums[channel][0] as f32 / rows - tilt(channel) * batch.means[channel];
        let tilts = lanes((0..raw.channels).map(tilt));
        let levels = lanes((0..raw.channels).map(level));
        slopes.bands(TASK_ROWS).for_each(|mut band| {
            dispatch!(|simd| for (row, slopes) in band.rows() {
                for (panel, (slope, &raw)) in slopes.iter_mut().zip(raw.row(row)).enumerate() {
                    let explained = Vector::new(simd, raw) * tilts[panel] + levels[panel];
                    *slope = ((Vector::new(simd, *slope) - explained) * scales[panel]).lanes;
                }
            });
        });
        sums
    }
}

impl Affine {
    /// Normalises a band, or those rows of `raw` into it; adds `residual`; and applies the ReLU.
    pub fn apply(&self, band: &mut Band, raw: Option<&Maps>, residual: Option<&Maps>, relu: bool) {
        dispatch!(|simd| for (row, values) in band.rows() {
            let least = Vector::splat(simd, if relu { 0.0 } else { f32::NEG_INFINITY });
            let raw = raw.map(|maps| maps.row(row));
            let residual = residual.map(|maps| maps.row(row));
            for (panel, (out, (&scale, &shift))) in values
                .iter_mut()
                .zip(self.scales.iter().zip(&self.shifts))
                .enumerate()
            {
                let mut value =
                    Vector::new(simd, raw.map_or(*out, |raw| raw[panel])) * scale + shift;
                if let Some(residual) = residual {
                    value = value + residual[panel];
                }
                // Not `max`, which would hide a NaN.
                *out = least.if_above(value, least, value).lanes;
            }
        });
    }
}

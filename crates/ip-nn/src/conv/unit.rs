//! A convolution with its batch normalisation, residual and ReLU.

use ip_prob::dispatch;
use ip_prob::simd::{LANES, Lanes, Vector};
use ndarray::{Array4, ArrayView4};
use rayon::prelude::*;

use super::convolve::{Panels, convolve};
use super::correlate::Correlation;
use super::maps::{Band, Maps, TASK_ROWS};
use super::norm::{Affine, Norm, Statistics};
use crate::architecture::SlidingWindow;

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Unit {
    /// The weights, laid out as [`Panels`] says.
    pub weights: Vec<Lanes>,
    pub norm: Norm,
    pub window: SlidingWindow,
    pub relu: bool,
}

/// A unit's output before it was normalised, and the statistics of that.
#[derive(Debug)]
pub(super) struct Raw {
    maps: Maps,
    pub statistics: Statistics,
}

/// Weights by output, input, line and column, as PyTorch has them, in panels.
pub(super) fn into_panels(weights: ArrayView4<f32>) -> Vec<Lanes> {
    let (outputs, inputs, size, _) = weights.dim();
    let weights = weights.as_standard_layout();
    let taps = size * size;
    let mut panels: Vec<Lanes> = bytemuck::zeroed_vec(outputs / LANES * taps * inputs);
    let sources = weights
        .as_slice()
        .expect("standard layout")
        .par_chunks(LANES * inputs * taps);
    panels
        .par_chunks_mut(taps * inputs)
        .zip(sources)
        .for_each(|(panel, weights)| {
            for (tap, vectors) in panel.chunks_mut(inputs).enumerate() {
                for (input, vector) in vectors.iter_mut().enumerate() {
                    vector.0 =
                        std::array::from_fn(|lane| weights[(lane * inputs + input) * taps + tap]);
                }
            }
        });
    panels
}

/// Undoes [`into_panels`].
pub(super) fn from_panels(panels: &[Lanes], [outputs, inputs, size]: [usize; 3]) -> Array4<f32> {
    Array4::from_shape_fn(
        (outputs, inputs, size, size),
        |(output, input, line, column)| {
            panels[((output / LANES * size + line) * size + column) * inputs + input].0
                [output % LANES]
        },
    )
}

/// Adds `earlier` to a band of slopes, and takes them back through the ReLU that gave `output`.
pub(super) fn through_relu(band: &mut Band, earlier: Option<&Maps>, output: &Maps) {
    dispatch!(|simd| for (row, slopes) in band.rows() {
        let earlier = earlier.map(|maps| maps.row(row));
        for (panel, (slope, &output)) in slopes.iter_mut().zip(output.row(row)).enumerate() {
            let sum = Vector::new(simd, *slope)
                + earlier.map_or(Lanes::default(), |earlier| earlier[panel]);
            *slope = Vector::new(simd, output)
                .keep_if_above(sum.filled(0.0), sum)
                .lanes;
        }
    });
}

impl Unit {
    fn convolve(&self, input: &Maps, finish: impl Fn(&mut Band) + Sync) -> Maps {
        let window = self.window;
        let weights = Panels {
            vectors: &self.weights,
            taps: self.window.taps(),
        };
        convolve(
            input,
            weights,
            window.output(input.grid),
            |place, tap| window.source(input.grid, place, tap),
            finish,
        )
    }

    /// The output, normalised by the running statistics.
    pub fn forward(&self, input: &Maps, residual: Option<&Maps>) -> Maps {
        let affine = self.norm.affine(&self.norm.running);
        self.convolve(input, |band| affine.apply(band, None, residual, self.relu))
    }

    /// The output, normalised by the batch's own statistics, and what the backward pass needs.
    pub fn forward_by_batch(&self, input: &Maps, residual: Option<&Maps>) -> (Maps, Raw) {
        let raw = self.convolve(input, |_| {});
        let statistics = Statistics::of(&raw);
        let mut out = raw.sibling(raw.grid, raw.channels);
        let affine = self.norm.affine(&statistics);
        out.bands(TASK_ROWS)
            .for_each(|mut band| affine.apply(&mut band, Some(&raw), residual, self.relu));
        (
            out,
            Raw {
                maps: raw,
                statistics,
            },
        )
    }

    /// Starts the backward pass, from the slopes before the ReLU. With `raw`, those are changed.
    pub fn backward<'a>(
        &'a mut self,
        input: &'a Maps,
        raw: Option<&'a Raw>,
        slopes: &'a mut Maps,
    ) -> Backward<'a> {
        let normalisation = match raw {
            Some(Raw {
                maps: raw,
                statistics: batch,
            }) => Normalisation::Batch(batch, self.norm.backward(raw, batch, slopes)),
            None => Normalisation::Fixed(self.norm.affine(&self.norm.running)),
        };
        Backward {
            unit: self,
            input,
            slopes,
            normalisation,
        }
    }
}

enum Normalisation<'a> {
    /// The slopes are past it already, and these are their sums from before.
    Batch(&'a Statistics, Vec<[f64; 2]>),
    /// Its scales are yet to be applied, which is cheaper on the weights than on the slopes.
    Fixed(Affine),
}

pub(super) struct Backward<'a> {
    unit: &'a mut Unit,
    input: &'a Maps,
    slopes: &'a Maps,
    normalisation: Normalisation<'a>,
}

impl Backward<'_> {
    fn scales(&self) -> Vec<Lanes> {
        match &self.normalisation {
            Normalisation::Batch(..) => vec![Lanes([1.0; LANES]); self.slopes.panels()],
            Normalisation::Fixed(affine) => affine.scales.clone(),
        }
    }

    /// The input's slopes, with `earlier` ones added, before the ReLU that every input has passed.
    pub fn input_slopes(&self, earlier: Option<&Maps>) -> Maps {
        let Self {
            unit,
            input,
            slopes,
            ..
        } = self;
        let scales = self.scales();
        let window = unit.window;
        let taps = unit.window.taps();
        let mut transposed = input.buffer.buffers.take(unit.weights.len());
        transposed
            .par_chunks_mut(taps * slopes.channels)
            .enumerate()
            .for_each(|(block, transposed)| {
                for (tap, transposed) in transposed.chunks_mut(slopes.channels).enumerate() {
                    for (panel, out) in transposed.as_chunks_mut::<LANES>().0.iter_mut().enumerate()
                    {
                        let weights = &unit.weights
                            [(panel * taps + tap) * input.channels + block * LANES..][..LANES];
                        for (lane, out) in out.iter_mut().enumerate() {
                            out.0 = std::array::from_fn(|input| {
                                weights[input].0[lane] * scales[panel].0[lane]
                            });
                        }
                    }
                }
            });
        convolve(
            slopes,
            Panels {
                vectors: &transposed,
                taps,
            },
            input.grid,
            |place, tap| window.reader(slopes.grid, place, tap),
            |band| through_relu(band, earlier, input),
        )
    }

    /// Vectors of weights in each task of [`Self::finish`].
    pub fn task_vectors(&self) -> usize {
        (self.slopes.panels() / 4).clamp(1, 4) * self.unit.weights.len() / self.slopes.panels()
    }

    /// Gives `sink` each task's weights, their gradient and its item of `companions`, while they
    /// are in the cache. Returns the gradients of the gains and the biases.
    pub fn finish<T: Send>(
        self,
        companions: impl IndexedParallelIterator<Item = T>,
        sink: impl Fn(&mut [Lanes], &[Lanes], T) + Sync,
    ) -> [Vec<f32>; 2] {
        let correlation = Correlation::new(self.input, self.slopes, self.unit.window);
        let scales = self.scales();
        let length = self.task_vectors();
        let depth = self.unit.weights.len() / self.slopes.panels();
        let task = |(index, (weights, companion)): (usize, (&mut [Lanes], T))| {
            let panels = index * length / depth..(index * length + weights.len()) / depth;
            let mut gradient = correlation.gradient(panels.clone());
            let mut sums = Vec::new();
            for ((gradient, weights), panel) in gradient
                .chunks_mut(depth)
                .zip(weights.chunks(depth))
                .zip(panels)
            {
                let [slopes, products] = dispatch!(|simd| {
                    let mut slopes = Vector::splat(simd, 0.0);
                    let mut products = Vector::splat(simd, 0.0);
                    for &slope in correlation.slopes(panel) {
                        slopes = slopes + slope;
                    }
                    // Slopes times raw outputs sum to this, so those need not be kept.
                    for (gradient, &weight) in gradient.iter_mut().zip(weights) {
                        products = Vector::new(simd, *gradient) * weight + products;
                        *gradient = (Vector::new(simd, *gradient) * scales[panel]).lanes;
                    }
                    [slopes.lanes.0, products.lanes.0]
                });
                sums.extend((0..LANES).map(|lane| [slopes[lane], products[lane]].map(f64::from)));
            }
            sink(weights, &gradient, companion);
            sums
        };
        let sums: Vec<_> = self
            .unit
            .weights
            .par_chunks_mut(length)
            .zip(companions)
            .enumerate()
            .map(task)
            .collect();
        let (statistics, sums) = match self.normalisation {
            Normalisation::Batch(batch, sums) => (batch, sums),
            Normalisation::Fixed(_) => (&self.unit.norm.running, sums.concat()),
        };
        let gains = sums
            .iter()
            .enumerate()
            .map(|(channel, &sums)| statistics.gain_gradient(channel, sums));
        [
            gains.collect(),
            sums.iter().map(|sums| sums[0] as f32).collect(),
        ]
    }
}

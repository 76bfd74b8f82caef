//! The product behind the gradient of a convolution's weights.

use ip_prob::dispatch;
use ip_prob::simd::{LANES, Lanes, Simd, Vector};
use rayon::prelude::*;

use super::maps::{Buffer, Maps};
use crate::architecture::SlidingWindow;

/// The most rows in a run, so that a panel of inputs and a few of slopes share the first cache.
const RUN_ROWS: usize = 128;

/// Rows of the input, and as many rows of the output that read them at one tap.
#[derive(Clone, Copy)]
struct Run {
    input: usize,
    output: usize,
    length: usize,
}

/// A convolution's input and the slopes of its output, each with a panel's rows side by side.
pub(super) struct Correlation {
    inputs: Buffer,
    slopes: Buffer,
    input_rows: usize,
    output_rows: usize,
    channels: usize,
    /// The runs of each tap.
    runs: Vec<Vec<Run>>,
}

fn by_panel(maps: &Maps) -> Buffer {
    let rows = maps.grid.rows();
    let mut packed = maps.buffer.buffers.take(rows * maps.panels());
    let together = (maps.panels() / 2).clamp(1, 8);
    packed
        .par_chunks_mut(together * rows)
        .enumerate()
        .for_each(|(index, packed)| {
            dispatch!(|_simd| for first in (0..rows).step_by(16) {
                for (panel, packed) in packed.chunks_exact_mut(rows).enumerate() {
                    for (out, row) in packed[first..].iter_mut().zip(first..first + 16) {
                        *out = maps.buffer[row * maps.stride + index * together + panel];
                    }
                }
            });
        });
    packed
}

impl Correlation {
    pub fn new(input: &Maps, slopes: &Maps, window: SlidingWindow) -> Self {
        let grid = slopes.grid;
        let length = slopes.grid.images;
        let runs = |tap| {
            let mut runs: Vec<Run> = Vec::new();
            for output in (0..grid.rows()).step_by(length) {
                let Some(input) = window.source(input.grid, grid.place(output), tap) else {
                    continue;
                };
                if let Some(last) = runs.last_mut()
                    && input == last.input + last.length
                    && output == last.output + last.length
                {
                    last.length += length;
                } else {
                    runs.push(Run {
                        input,
                        output,
                        length,
                    });
                }
            }
            let cut = |run: Run| {
                let part = move |by| Run {
                    input: run.input + by,
                    output: run.output + by,
                    length: RUN_ROWS.min(run.length - by),
                };
                (0..run.length).step_by(RUN_ROWS).map(part)
            };
            runs.into_iter().flat_map(cut).collect()
        };
        Self {
            inputs: by_panel(input),
            slopes: by_panel(slopes),
            input_rows: input.grid.rows(),
            output_rows: grid.rows(),
            channels: input.channels,
            runs: (0..window.taps()).map(runs).collect(),
        }
    }

    /// The slopes of one panel of outputs.
    #[inline(always)]
    pub fn slopes(&self, panel: usize) -> &[Lanes] {
        &self.slopes[panel * self.output_rows..][..self.output_rows]
    }

    /// The gradient of some panels of weights, laid out as they are.
    pub fn gradient(&self, panels: std::ops::Range<usize>) -> Buffer {
        let depth = self.runs.len() * self.channels;
        let mut gradient = self.inputs.buffers.take(panels.len() * depth);
        gradient.fill(Lanes::default());
        dispatch!(|simd| for (tap, runs) in self.runs.iter().enumerate() {
            for run in runs {
                for (block, inputs) in self.inputs.chunks_exact(self.input_rows).enumerate() {
                    let inputs = &inputs[run.input..][..run.length];
                    let first = block * LANES;
                    for (gradient, panel) in gradient.chunks_exact_mut(depth).zip(panels.clone()) {
                        let slopes = &self.slopes(panel)[run.output..][..run.length];
                        let out = &mut gradient[tap * self.channels..]
                            [first..self.channels.min(first + LANES)];
                        add_products::<_, 0, 6>(simd, inputs, slopes, out);
                        add_products::<_, 6, 5>(simd, inputs, slopes, out);
                        add_products::<_, 11, 5>(simd, inputs, slopes, out);
                    }
                }
            }
        });
        gradient
    }
}

/// Adds to `out[i]`, for `COUNT` lanes i from `FIRST`, the sum of `inputs[row][i] * slopes[row]`.
#[inline(always)]
fn add_products<S: Simd, const FIRST: usize, const COUNT: usize>(
    simd: S,
    inputs: &[Lanes],
    slopes: &[Lanes],
    out: &mut [Lanes],
) {
    if out.len() <= FIRST {
        return;
    }
    let mut sums = [Vector::splat(simd, 0.0); COUNT];
    for (inputs, &slopes) in inputs.iter().zip(slopes) {
        for (lane, sum) in sums.iter_mut().enumerate() {
            *sum = sum
                .filled(inputs.0[FIRST + lane])
                .mul_add(Vector::new(simd, slopes), *sum);
        }
    }
    for (lane, sum) in sums.into_iter().enumerate() {
        if let Some(out) = out.get_mut(FIRST + lane) {
            *out = (sum + *out).lanes;
        }
    }
}

//! A training step of a [`Trunk`].

use bytemuck::{cast_slice, cast_slice_mut};
use ndarray::{Array2, ArrayView2};
use rayon::prelude::*;

use super::maps::{Buffers, Maps};
use super::norm::Norm;
use super::pool::{max_pool, unpool};
use super::trunk::Trunk;
use super::unit::{Raw, Unit};
use crate::architecture::Operation;

/// Adam's means and squares.
type Moments = [Vec<f32>; 2];

/// Changes some weights, given their gradient and their moments.
pub(super) type Update<'a> = &'a (dyn Fn(&mut [f32], &[f32], &mut [f32], &mut [f32]) + Sync);

/// What an operation's backward pass needs besides its input.
#[derive(Debug)]
enum Kept {
    Raw(Option<Raw>),
    Winners(Maps),
}

#[derive(Debug)]
pub(super) struct TrunkLearner<'a> {
    pub trunk: &'a mut Trunk,
    /// For each unit, the moments of its weights, gains and biases.
    moments: Vec<[Moments; 3]>,
    values: Vec<Maps>,
    kept: Vec<Kept>,
    buffers: Buffers,
}

fn units(trunk: &mut Trunk) -> impl Iterator<Item = &mut Unit> {
    trunk.operations.iter_mut().filter_map(|operation| {
        if let Operation::Convolve { unit, .. } = operation {
            Some(unit)
        } else {
            None
        }
    })
}

impl<'a> TrunkLearner<'a> {
    pub fn new(trunk: &'a mut Trunk) -> Self {
        trunk.placement = Default::default();
        let zeros = |unit: &mut Unit| {
            let counts = [
                cast_slice::<_, f32>(&unit.weights).len(),
                unit.norm.gain.len(),
                unit.norm.gain.len(),
            ];
            counts.map(|count| [vec![0.0; count], vec![0.0; count]])
        };
        Self {
            moments: units(trunk).map(zeros).collect(),
            trunk,
            values: Vec::new(),
            kept: Vec::new(),
            buffers: Buffers::default(),
        }
    }

    /// Every number that training changes.
    pub fn state(&mut self) -> Vec<&mut [f32]> {
        let mut state = Vec::from_iter(
            self.moments
                .iter_mut()
                .flatten()
                .flatten()
                .map(Vec::as_mut_slice),
        );
        for unit in units(self.trunk) {
            let Norm {
                gain,
                bias,
                running,
            } = &mut unit.norm;
            state.push(cast_slice_mut(&mut unit.weights));
            state.extend(
                [gain, bias, &mut running.means, &mut running.variances].map(Vec::as_mut_slice),
            );
        }
        state
    }

    pub fn forward(&mut self, images: ArrayView2<f32>) -> Array2<f32> {
        let Self {
            trunk,
            values,
            kept,
            buffers,
            ..
        } = self;
        let by_batch = trunk.layout().normalises_by_batch();
        values.clear();
        kept.clear();
        values.push(trunk.patches(images, buffers));
        for operation in &mut trunk.operations {
            let value = match operation {
                Operation::Convolve {
                    unit,
                    input,
                    residual,
                } => {
                    let input = &values[*input];
                    let residual = residual.map(|index| &values[index]);
                    if by_batch {
                        let (value, raw) = unit.forward_by_batch(input, residual);
                        unit.norm.follow(&raw.statistics);
                        kept.push(Kept::Raw(Some(raw)));
                        value
                    } else {
                        kept.push(Kept::Raw(None));
                        unit.forward(input, residual)
                    }
                }
                Operation::Pool { window, input } => {
                    let [largest, winners] = max_pool(&values[*input], *window);
                    kept.push(Kept::Winners(winners));
                    largest
                }
            };
            values.push(value);
        }
        trunk.read_out(&values[values.len() - 1])
    }

    /// Takes the gradient of the last features back, and updates each unit as it is reached.
    pub fn backward(&mut self, gradient: &Array2<f32>, update: Update) {
        let Some(last) = self.values.last() else {
            return;
        };
        let mut all_slopes = Vec::from_iter(self.kept.iter().map(|_| None));
        all_slopes.push(Some(self.trunk.last_slopes(last, gradient)));
        let mut moments = self.moments.iter_mut().rev();
        for (operation, kept) in self
            .trunk
            .operations
            .iter_mut()
            .zip(self.kept.drain(..))
            .rev()
        {
            self.values.pop();
            let mut slopes = all_slopes.pop().flatten().expect("every value is used");
            match (operation, kept) {
                (Operation::Pool { window, input }, Kept::Winners(winners)) => {
                    all_slopes[*input] =
                        Some(unpool(&slopes, &winners, *window, self.values[*input].grid));
                }
                (
                    Operation::Convolve {
                        unit,
                        input,
                        residual,
                    },
                    Kept::Raw(raw),
                ) => {
                    let [[means, squares], gains, biases] =
                        moments.next().expect("one for each unit");
                    let backward = unit.backward(&self.values[*input], raw.as_ref(), &mut slopes);
                    if *input > 0 {
                        all_slopes[*input] =
                            Some(backward.input_slopes(all_slopes[*input].as_ref()));
                    }
                    let length = backward.task_vectors() * ip_prob::simd::LANES;
                    let [by_gain, by_bias] = backward.finish(
                        means
                            .par_chunks_mut(length)
                            .zip(squares.par_chunks_mut(length)),
                        |weights, gradient, (means, squares)| {
                            update(
                                cast_slice_mut(weights),
                                cast_slice(gradient),
                                means,
                                squares,
                            )
                        },
                    );
                    let [means, squares] = gains;
                    update(&mut unit.norm.gain, &by_gain, means, squares);
                    let [means, squares] = biases;
                    update(&mut unit.norm.bias, &by_bias, means, squares);
                    // Only ResNet has residuals, and its fixed statistics leave the slopes unchanged.
                    if let Some(residual) = residual {
                        all_slopes[*residual] = Some(slopes);
                    }
                }
                _ => unreachable!("kept by the same operation"),
            }
        }
        self.values.clear();
    }
}

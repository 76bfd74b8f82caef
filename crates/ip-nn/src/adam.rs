use std::cell::RefCell;

use candle_core::backprop::GradStore;
use candle_core::{CpuStorage, InplaceOp2, Layout, Result, Var, bail};
use ip_prob::dispatch;
use rayon::prelude::*;

const MEAN_DECAY: f32 = 0.9;
const SQUARE_DECAY: f32 = 0.999;
const EPSILON: f32 = 1e-8;

/// Moments below this are 0. Those of an unused weight would otherwise decay into slow denormals.
const TINY: f32 = 1e-30;

/// Values in one thread's share of a variable.
const TASK_VALUES: usize = 16_384;

/// Adam with the usual constants (0.9, 0.999, 1e-8), in one threaded pass over each variable.
#[derive(Debug)]
pub struct Adam {
    variables: Vec<(Var, Moments)>,
}

#[derive(Debug)]
struct Moments {
    means: Vec<f32>,
    squares: Vec<f32>,
    steps: i32,
}

impl Adam {
    /// An optimiser for single-precision CPU variables.
    pub fn new(variables: Vec<Var>) -> Self {
        let with_moments = |variable: Var| {
            let zeros = vec![0.0; variable.elem_count()];
            (variable, Moments { means: zeros.clone(), squares: zeros, steps: 0 })
        };
        Self { variables: variables.into_iter().map(with_moments).collect() }
    }

    /// Updates every variable that has a gradient.
    ///
    /// # Errors
    /// If a variable is not a single-precision CPU tensor.
    pub fn step(&mut self, gradients: &GradStore, learning_rate: f32) -> Result<()> {
        for (variable, moments) in &mut self.variables {
            if let Some(gradient) = gradients.get(variable) {
                moments.steps = moments.steps.saturating_add(1);
                variable.inplace_op2(
                    &gradient.contiguous()?,
                    &Update { moments: RefCell::new(moments), learning_rate },
                )?;
            }
        }
        Ok(())
    }
}

struct Update<'a> {
    moments: RefCell<&'a mut Moments>,
    learning_rate: f32,
}

impl InplaceOp2 for Update<'_> {
    fn name(&self) -> &'static str {
        "adam"
    }

    fn cpu_fwd(
        &self,
        values: &mut CpuStorage,
        layout: &Layout,
        gradient: &CpuStorage,
        its_layout: &Layout,
    ) -> Result<()> {
        let (CpuStorage::F32(values), Some((start, end))) = (values, layout.contiguous_offsets()) else {
            bail!("adam: a variable must be contiguous and in single precision");
        };
        let gradient = &gradient.as_slice::<f32>()?[its_layout.start_offset()..][..end - start];
        let Moments { means, squares, steps } = &mut **self.moments.borrow_mut();
        // Both bias corrections, moved out of the loop.
        let correction = (1.0 - f64::from(SQUARE_DECAY).powi(*steps)).sqrt() as f32;
        let rate = self.learning_rate * correction / (1.0 - f64::from(MEAN_DECAY).powi(*steps)) as f32;
        let moments = means.par_chunks_mut(TASK_VALUES).zip(squares.par_chunks_mut(TASK_VALUES));
        let shares = values[start..end].par_chunks_mut(TASK_VALUES).zip(gradient.par_chunks(TASK_VALUES));
        shares.zip(moments).for_each(|((values, gradient), (means, squares))| {
            dispatch!(|_simd| update(values, gradient, means, squares, rate, EPSILON * correction));
        });
        Ok(())
    }
}

#[inline(always)]
fn update(
    values: &mut [f32],
    gradient: &[f32],
    means: &mut [f32],
    squares: &mut [f32],
    rate: f32,
    epsilon: f32,
) {
    let flush = |value: f32, least: f32| if value.abs() < least { 0.0 } else { value };
    for (((value, &gradient), mean), square) in values.iter_mut().zip(gradient).zip(means).zip(squares) {
        let gradient = flush(gradient, 1e-15);
        *mean = flush(MEAN_DECAY * *mean + (1.0 - MEAN_DECAY) * gradient, TINY);
        *square = flush(SQUARE_DECAY * *square + (1.0 - SQUARE_DECAY) * gradient * gradient, TINY);
        *value -= rate * *mean / (square.sqrt() + epsilon);
    }
}

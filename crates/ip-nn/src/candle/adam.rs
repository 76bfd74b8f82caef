use std::cell::RefCell;

use candle_core::backprop::GradStore;
use candle_core::{CpuStorage, InplaceOp2, Layout, Result, Var, bail};
use rayon::prelude::*;

use crate::adam::Step;

/// Values in one thread's share of a variable.
const TASK_VALUES: usize = 16_384;

/// Adam for candle variables, with the usual constants (0.9, 0.999, 1e-8), in one threaded pass.
#[derive(Debug)]
pub struct Adam {
    variables: Vec<(Var, Moments)>,
    /// Each step also shrinks the variables, by this times the learning rate. It starts at 0.
    pub weight_decay: f32,
}

#[derive(Debug)]
struct Moments {
    means: Vec<f32>,
    squares: Vec<f32>,
    steps: usize,
}

impl Adam {
    /// An optimiser for single-precision CPU variables.
    pub fn new(variables: Vec<Var>) -> Self {
        let with_moments = |variable: Var| {
            let zeros = vec![0.0; variable.elem_count()];
            (
                variable,
                Moments {
                    means: zeros.clone(),
                    squares: zeros,
                    steps: 0,
                },
            )
        };
        Self {
            variables: variables.into_iter().map(with_moments).collect(),
            weight_decay: 0.0,
        }
    }

    /// Updates every variable that has a gradient.
    ///
    /// # Errors
    /// If a variable is not a single-precision CPU tensor.
    pub fn step(&mut self, gradients: &GradStore, learning_rate: f32) -> Result<()> {
        for (variable, moments) in &mut self.variables {
            if let Some(gradient) = gradients.get(variable) {
                moments.steps += 1;
                let update = Update {
                    step: Step::decaying(moments.steps, learning_rate, self.weight_decay),
                    moments: RefCell::new(moments),
                };
                variable.inplace_op2(&gradient.contiguous()?, &update)?;
            }
        }
        Ok(())
    }
}

struct Update<'a> {
    step: Step,
    moments: RefCell<&'a mut Moments>,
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
        let (CpuStorage::F32(values), Some((start, end))) = (values, layout.contiguous_offsets())
        else {
            bail!("adam: a variable must be contiguous and in single precision");
        };
        let step = self.step;
        let gradient = &gradient.as_slice::<f32>()?[its_layout.start_offset()..][..end - start];
        let Moments { means, squares, .. } = &mut **self.moments.borrow_mut();
        let moments = means
            .par_chunks_mut(TASK_VALUES)
            .zip(squares.par_chunks_mut(TASK_VALUES));
        let shares = values[start..end]
            .par_chunks_mut(TASK_VALUES)
            .zip(gradient.par_chunks(TASK_VALUES));
        shares
            .zip(moments)
            .for_each(|((values, gradient), (means, squares))| {
                step.apply(values, gradient, means, squares)
            });
        Ok(())
    }
}

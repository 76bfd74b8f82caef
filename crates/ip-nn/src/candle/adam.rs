//! Adam for candle's variables: tensor operations on a GPU, and one fused pass on the CPU.

use std::cell::RefCell;

use candle_core::backprop::GradStore;
use candle_core::{CpuStorage, InplaceOp2, Layout, Result, Tensor, Var, bail};
use rayon::prelude::*;

use crate::adam::{AdamStep, MEAN_DECAY, SQUARE_DECAY};

/// Values in one thread's share of a variable.
const TASK_VALUES: usize = 16_384;

/// Adam for candle variables on any device, with the usual constants (0.9, 0.999, 1e-8).
#[derive(Debug)]
pub struct Adam {
    variables: Vec<Optimised>,
    /// Each step also shrinks the variables, by this times the learning rate. It starts at 0.
    pub weight_decay: f32,
}

/// A variable, and what Adam keeps for it.
#[derive(Debug)]
struct Optimised {
    variable: Var,
    steps: usize,
    /// Made at the variable's first step.
    moments: Option<Moments>,
}

#[derive(Debug)]
enum Moments {
    Fused(FusedMoments),
    Tensors(TensorMoments),
}

/// The running means of a CPU variable's gradient and of its square.
#[derive(Debug)]
struct FusedMoments {
    means: Vec<f32>,
    squares: Vec<f32>,
}

/// The running means of a gradient and of its square, on the device of the weights.
#[derive(Debug)]
pub(super) struct TensorMoments {
    pub means: Tensor,
    pub squares: Tensor,
}

impl TensorMoments {
    pub fn zeros_like(weights: &Tensor) -> Result<Self> {
        Ok(Self {
            means: weights.zeros_like()?,
            squares: weights.zeros_like()?,
        })
    }

    /// Takes in `gradient`, and returns `weights` after one step.
    pub fn moved(&mut self, step: AdamStep, weights: &Tensor, gradient: &Tensor) -> Result<Tensor> {
        let blend = |old: &Tensor, new: &Tensor, decay: f32| {
            (old * f64::from(decay))? + (new * f64::from(1.0 - decay))?
        };
        let gradient = gradient.detach();
        self.means = blend(&self.means, &gradient, MEAN_DECAY)?;
        self.squares = blend(&self.squares, &gradient.sqr()?, SQUARE_DECAY)?;
        let scale = (self.squares.sqrt()? + f64::from(step.epsilon))?;
        let change = ((&self.means * f64::from(step.rate))? / scale)?;
        (weights.detach() * f64::from(step.kept))? - change
    }
}

impl Moments {
    fn zeros_like(variable: &Var) -> Result<Self> {
        if !variable.device().is_cpu() {
            return Ok(Self::Tensors(TensorMoments::zeros_like(variable)?));
        }
        Ok(Self::Fused(FusedMoments {
            means: vec![0.0; variable.elem_count()],
            squares: vec![0.0; variable.elem_count()],
        }))
    }

    fn apply(&mut self, step: AdamStep, variable: &Var, gradient: &Tensor) -> Result<()> {
        match self {
            Self::Tensors(moments) => variable.set(&moments.moved(step, variable, gradient)?),
            Self::Fused(moments) => {
                let update = Update {
                    step,
                    moments: RefCell::new(moments),
                };
                variable.inplace_op2(&gradient.contiguous()?, &update)
            }
        }
    }
}

impl Adam {
    /// An optimiser for single-precision variables.
    pub fn new(variables: Vec<Var>) -> Self {
        let fresh = |variable| Optimised {
            variable,
            steps: 0,
            moments: None,
        };
        Self {
            variables: variables.into_iter().map(fresh).collect(),
            weight_decay: 0.0,
        }
    }

    /// Updates every variable that has a gradient.
    ///
    /// # Errors
    /// If a variable on the CPU is not in single precision, or the device fails.
    pub fn step(&mut self, gradients: &GradStore, learning_rate: f32) -> Result<()> {
        for Optimised {
            variable,
            steps,
            moments,
        } in &mut self.variables
        {
            let Some(gradient) = gradients.get(variable) else {
                continue;
            };
            let moments = match moments {
                Some(moments) => moments,
                None => moments.insert(Moments::zeros_like(variable)?),
            };
            *steps += 1;
            let step = AdamStep::decaying(*steps, learning_rate, self.weight_decay);
            moments.apply(step, variable, gradient)?;
        }
        Ok(())
    }
}

/// One step as an op, which is the only way to change a variable's storage in place.
struct Update<'a> {
    step: AdamStep,
    moments: RefCell<&'a mut FusedMoments>,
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
        let FusedMoments { means, squares, .. } = &mut **self.moments.borrow_mut();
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

#[cfg(test)]
mod tests {
    use candle_core::Device;

    use super::*;

    #[test]
    fn the_tensor_operations_of_a_gpu_take_the_fused_steps() -> Result<()> {
        let start = [0.5f32, -1.0, 2.0];
        let fused = Var::new(&start, &Device::Cpu)?;
        let plain = Var::new(&start, &Device::Cpu)?;
        let mut adam = Adam::new(vec![fused.clone(), plain.clone()]);
        adam.weight_decay = 0.5;
        adam.variables[1].moments = Some(Moments::Tensors(TensorMoments::zeros_like(&plain)?));
        for _ in 0..5 {
            let loss = (fused.sqr()? + plain.sqr()?)?.sum_all()?;
            adam.step(&loss.backward()?, 0.05)?;
        }
        let fused = fused.to_vec1::<f32>()?;
        let plain = plain.to_vec1::<f32>()?;
        for index in 0..start.len() {
            assert!(fused[index].abs() < start[index].abs() - 0.2);
            assert!((fused[index] - plain[index]).abs() < 1e-5);
        }
        Ok(())
    }
}

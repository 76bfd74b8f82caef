//! candle's custom ops save no context. This one is given its output, and a closure that holds
//! whatever its gradient needs.

use std::sync::Mutex;

use candle_core::{CpuStorage, CustomOp1, Error, Layout, Result, Shape, Tensor};
use ndarray::{Array2, ArrayView2};

use crate::candle::tensor::{into_tensor, into_values, with_matrix};

struct Precomputed<F> {
    name: &'static str,
    output: Mutex<Option<Array2<f32>>>,
    backward: F,
}

/// Records `output` as a function of `input`. `backward` turns the output's gradient into the input's.
pub(super) fn matrix_op<F>(
    name: &'static str,
    input: &Tensor,
    output: Array2<f32>,
    backward: F,
) -> Result<Tensor>
where
    F: Fn(ArrayView2<f32>) -> Result<Array2<f32>> + Send + Sync + 'static,
{
    input.apply_op1(Precomputed {
        name,
        output: Mutex::new(Some(output)),
        backward,
    })
}

/// Records a scalar whose gradient with respect to `input` is already known.
pub(super) fn scalar_op(
    name: &'static str,
    input: &Tensor,
    value: f32,
    gradient: Array2<f32>,
) -> Result<Tensor> {
    let backward = move |upstream: ArrayView2<f32>| Ok(&gradient * upstream[[0, 0]]);
    matrix_op(name, input, Array2::from_elem((1, 1), value), backward)?.reshape(())
}

impl<F: Fn(ArrayView2<f32>) -> Result<Array2<f32>>> CustomOp1 for Precomputed<F> {
    fn name(&self) -> &'static str {
        self.name
    }

    fn cpu_fwd(&self, _: &CpuStorage, _: &Layout) -> Result<(CpuStorage, Shape)> {
        let output = self.output.lock().ok().and_then(|mut output| output.take());
        let output =
            output.ok_or_else(|| Error::msg(format!("{} was applied twice", self.name)))?;
        let shape = output.dim().into();
        Ok((CpuStorage::F32(into_values(output)), shape))
    }

    fn bwd(&self, _: &Tensor, _: &Tensor, upstream: &Tensor) -> Result<Option<Tensor>> {
        into_tensor(with_matrix(upstream, &self.backward)??).map(Some)
    }
}

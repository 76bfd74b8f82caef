use candle_core::{CpuStorage, CustomOp3, Layout, Result, Shape, Tensor, bail};
use ndarray::Axis;

use crate::activation::{activate, through_relu};
use crate::candle::tensor::{into_tensor, into_values, matrix, with_matrix};
use crate::product::threaded_product;

/// What follows a dense layer's bias.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Activation {
    /// Nothing.
    Identity,
    /// `max(x, 0)`.
    Relu,
}

/// `activation(inputs * weights + bias)`, with one row of `weights` for each input column.
///
/// # Errors
/// If the shapes do not agree.
pub fn dense(
    inputs: &Tensor,
    weights: &Tensor,
    bias: &Tensor,
    activation: Activation,
) -> Result<Tensor> {
    let (_, width) = inputs.dims2()?;
    let (rows, outputs) = weights.dims2()?;
    if width != rows || bias.dims1()? != outputs {
        bail!(
            "dense: inputs {:?} do not fit weights {:?} and bias {:?}",
            inputs.dims(),
            weights.dims(),
            bias.dims()
        );
    }
    if inputs.device().is_cpu() {
        return inputs.apply_op3(weights, bias, Dense(activation));
    }
    let linear = inputs.matmul(weights)?.broadcast_add(bias)?;
    match activation {
        Activation::Identity => Ok(linear),
        Activation::Relu => linear.relu(),
    }
}

struct Dense(Activation);

impl CustomOp3 for Dense {
    fn name(&self) -> &'static str {
        "dense"
    }

    fn cpu_fwd(
        &self,
        inputs: &CpuStorage,
        input_layout: &Layout,
        weights: &CpuStorage,
        weight_layout: &Layout,
        bias: &CpuStorage,
        bias_layout: &Layout,
    ) -> Result<(CpuStorage, Shape)> {
        let mut out = threaded_product(
            matrix(inputs, input_layout)?,
            matrix(weights, weight_layout)?,
        );
        let bias = matrix(bias, bias_layout)?.row(0).to_vec();
        for row in out
            .as_slice_mut()
            .expect("a new matrix")
            .chunks_mut(bias.len().max(1))
        {
            activate(row, &bias, self.0 == Activation::Relu);
        }
        let shape = out.dim().into();
        Ok((CpuStorage::F32(into_values(out)), shape))
    }

    fn bwd(
        &self,
        inputs: &Tensor,
        weights: &Tensor,
        _bias: &Tensor,
        outputs: &Tensor,
        upstream: &Tensor,
    ) -> Result<(Option<Tensor>, Option<Tensor>, Option<Tensor>)> {
        let mut slope = with_matrix(upstream, |upstream| upstream.to_owned())?;
        if self.0 == Activation::Relu {
            with_matrix(outputs, |outputs| {
                slope.zip_mut_with(&outputs, through_relu)
            })?;
        }
        let by_weights = into_tensor(with_matrix(inputs, |inputs| {
            threaded_product(inputs.t(), slope.view())
        })?)?;
        // The first layer's inputs are data, and their gradient would cost as much as the weights'.
        let by_inputs = match inputs.track_op() {
            true => Some(into_tensor(with_matrix(weights, |weights| {
                threaded_product(slope.view(), weights.t())
            })?)?),
            false => None,
        };
        let by_bias = into_tensor(slope.sum_axis(Axis(0)).insert_axis(Axis(0)))?.squeeze(0)?;
        Ok((by_inputs, Some(by_weights), Some(by_bias)))
    }
}

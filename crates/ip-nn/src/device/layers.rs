//! The forward passes of the dense layers and of a trunk.

use candle_core::{Result, Tensor};

use crate::conv::{EPSILON, IMAGENET, Plan, Step, Window};
use crate::{Architecture, Layout};

/// `weights` holds each layer's weights and then its bias.
pub(crate) fn dense(weights: &[Tensor], rows: &Tensor) -> Result<Tensor> {
    weights
        .chunks(2)
        .enumerate()
        .try_fold(rows.clone(), |rows, (index, layer)| {
            if index == 0 { rows } else { rows.relu()? }
                .matmul(&layer[0])?
                .broadcast_add(&layer[1])
        })
}

/// `tensors` are in the order of [`Trunk::tensors`](crate::Trunk::tensors). With `batches`, each
/// normalisation uses the batch's own means and variances, and adds them to that list.
pub(crate) fn features(
    layout: &Layout,
    tensors: &[Tensor],
    images: &Tensor,
    mut batches: Option<&mut Vec<[Tensor; 2]>>,
) -> Result<Tensor> {
    let mut values = vec![Some(colours(layout, images)?)];
    let mut units = tensors.as_chunks().0.iter();
    let steps = layout.steps();
    for (index, step) in steps.iter().enumerate() {
        let value = |index: usize| values[index].as_ref().expect("still in use");
        values.push(Some(match step {
            Step::Pool { window, input } => {
                max_along(&max_along(value(*input), 2, *window)?, 3, *window)?
            }
            Step::Convolve {
                unit: Plan { window, relu, .. },
                input,
                residual,
            } => {
                let [gain, bias, means, variances, weights] =
                    units.next().expect("five tensors a unit");
                let raw = convolve(value(*input), weights, *window)?;
                let [means, variances] = match &mut batches {
                    Some(batches) => batches.push_mut(statistics(&raw)?).clone(),
                    None => [means.clone(), variances.clone()],
                };
                let scale = (gain / (variances + f64::from(EPSILON))?.sqrt()?)?;
                let shift = (bias - (&scale * means)?)?;
                let out = raw
                    .broadcast_mul(&by_channel(&scale)?)?
                    .broadcast_add(&by_channel(&shift)?)?;
                let out = residual
                    .iter()
                    .try_fold(out, |out, &residual| out + value(residual))?;
                if *relu { out.relu()? } else { out }
            }
        }));
        Step::last_reads(&steps, index).for_each(|used| values[used] = None);
    }
    let last = values.pop().flatten().expect("some steps");
    match layout.architecture {
        Architecture::Cnn => last.permute((0, 2, 3, 1))?.flatten_from(1),
        Architecture::Resnet50 => last.flatten_from(2)?.mean(2),
    }
}

fn by_channel(values: &Tensor) -> Result<Tensor> {
    values.reshape((1, (), 1, 1))
}

fn colours(layout: &Layout, images: &Tensor) -> Result<Tensor> {
    let count = images.dim(0)?;
    let colours = layout.colours();
    let images = images.reshape((count, layout.channels, layout.height, layout.width))?;
    let images = images.broadcast_as((count, colours, layout.height, layout.width))?;
    if !layout.standardise {
        return Ok(images);
    }
    let [means, deviations] = [IMAGENET.map(|pair| pair.0), IMAGENET.map(|pair| pair.1)]
        .map(|values| by_channel(&Tensor::new(&values[..colours], images.device())?));
    images.broadcast_sub(&means?)?.broadcast_div(&deviations?)
}

fn statistics(maps: &Tensor) -> Result<[Tensor; 2]> {
    let means = maps.mean((0, 2, 3))?;
    let variances = maps
        .broadcast_sub(&by_channel(&means)?)?
        .sqr()?
        .mean((0, 2, 3))?;
    Ok([means, variances])
}

/// candle's gradient assumes that both sides leave the same remainder to the stride. The zeros that
/// make it so lie where the padding would.
fn convolve(maps: &Tensor, weights: &Tensor, window: Window) -> Result<Tensor> {
    let even = [2, 3].into_iter().try_fold(maps.clone(), |maps, axis| {
        let length = maps.dim(axis)?;
        maps.pad_with_zeros(axis, 0, length.next_multiple_of(window.stride) - length)
    })?;
    even.contiguous()?
        .conv2d(weights, window.padding(), window.stride, 1, 1)
}

/// Max pooling along one axis, since candle's own has a wrong gradient. The maps have passed a
/// ReLU, so padding with zeros changes no maximum.
fn max_along(maps: &Tensor, axis: usize, window: Window) -> Result<Tensor> {
    let length = maps.dim(axis)?;
    let mut shape = maps.dims().to_vec();
    let outputs = length.div_ceil(window.stride);
    let span = outputs * window.stride;
    let padded = maps.pad_with_zeros(axis, window.padding(), span + window.size - length)?;
    shape.splice(axis..=axis, [outputs, window.stride]);
    let at = |tap| {
        padded
            .narrow(axis, tap, span)?
            .reshape(&*shape)?
            .narrow(axis + 1, 0, 1)?
            .squeeze(axis + 1)
    };
    // The first of equal values wins, as in the fused kernel.
    (1..window.size).try_fold(at(0)?, |best, tap| {
        let next = at(tap)?;
        next.gt(&best)?.where_cond(&next, &best)
    })
}

//! The forward passes of the dense layers and of a trunk.
//!
//! `Linear`, `Conv2d` and `BatchNorm` are candle-nn's. Max pooling is written out, and a strided
//! convolution is padded, because candle's gradients are wrong for the one and assume square maps
//! for the other.

use candle_core::{Module, ModuleT, Result, Tensor};
use candle_nn::{BatchNorm, Conv2d, Conv2dConfig, Linear};

use crate::architecture::{
    Architecture, IMAGENET_DEVIATIONS, IMAGENET_MEANS, Layout, NORM_EPSILON, Operation,
    SlidingWindow, UNIT_TENSORS,
};

/// A dense layer has a matrix of weights and then a bias.
pub(super) const LAYER_TENSORS: usize = 2;

/// Maps have the axes image, channel, line and column.
const LINES: usize = 2;
const COLUMNS: usize = 3;

/// Dense layers with a ReLU between them. Each matrix of weights has one row an input.
pub(crate) fn dense(tensors: &[Tensor], rows: &Tensor) -> Result<Tensor> {
    let (layers, _) = tensors.as_chunks::<LAYER_TENSORS>();
    let mut rows = rows.clone();
    for (index, [weights, bias]) in layers.iter().enumerate() {
        if index > 0 {
            rows = rows.relu()?;
        }
        rows = Linear::new(weights.t()?, Some(bias.clone())).forward(&rows)?;
    }
    Ok(rows)
}

/// A trunk's features. `tensors` are in the order of [`Trunk::tensors`](crate::Trunk::tensors).
/// With `batches`, each normalisation uses the batch's own means and variances, and adds them to
/// that list.
pub(crate) fn features(
    layout: &Layout,
    tensors: &[Tensor],
    images: &Tensor,
    mut batches: Option<&mut Vec<[Tensor; 2]>>,
) -> Result<Tensor> {
    let (units, _) = tensors.as_chunks::<UNIT_TENSORS>();
    let mut units = units.iter();
    let operations = layout.operations();
    let mut values = vec![Some(colours(layout, images)?)];
    for (index, operation) in operations.iter().enumerate() {
        let value = |index: usize| values[index].as_ref().expect("still in use");
        let output = match operation {
            Operation::Pool { window, input } => {
                let by_line = max_along(value(*input), LINES, *window)?;
                max_along(&by_line, COLUMNS, *window)?
            }
            Operation::Convolve {
                unit,
                input,
                residual,
            } => {
                let tensors = units.next().expect("tensors for every unit");
                let [gain, bias, means, variances, weights] = tensors.clone();
                let raw = convolve(value(*input), weights, unit.window)?;
                // `BatchNorm` keeps an unbiased running variance, and the fused kernel a biased one.
                if let Some(batches) = &mut batches {
                    batches.push(statistics(&raw.detach())?);
                }
                let norm = BatchNorm::new(
                    unit.outputs,
                    means,
                    variances,
                    gain,
                    bias,
                    NORM_EPSILON.into(),
                )?;
                let mut maps = norm.forward_t(&raw, batches.is_some())?;
                if let Some(residual) = residual {
                    maps = (maps + value(*residual))?;
                }
                if unit.relu { maps.relu()? } else { maps }
            }
        };
        values.push(Some(output));
        for used in Operation::last_reads(&operations, index) {
            values[used] = None;
        }
    }
    let last = values.pop().flatten().expect("some operations");
    match layout.architecture {
        Architecture::Cnn => last.permute((0, LINES, COLUMNS, 1))?.flatten_from(1),
        Architecture::Resnet50 => last.flatten_from(LINES)?.mean(LINES),
    }
}

fn by_channel(values: &Tensor) -> Result<Tensor> {
    values.reshape((1, (), 1, 1))
}

/// Rows of pixels as the maps that the first convolution takes.
fn colours(layout: &Layout, images: &Tensor) -> Result<Tensor> {
    let count = images.dim(0)?;
    let colours = layout.colours();
    let images = images.reshape((count, layout.channels, layout.height, layout.width))?;
    let images = images.broadcast_as((count, colours, layout.height, layout.width))?;
    if !layout.standardise {
        return Ok(images);
    }
    let means = Tensor::new(&IMAGENET_MEANS[..colours], images.device())?;
    let deviations = Tensor::new(&IMAGENET_DEVIATIONS[..colours], images.device())?;
    images
        .broadcast_sub(&by_channel(&means)?)?
        .broadcast_div(&by_channel(&deviations)?)
}

/// Each channel's mean and biased variance.
fn statistics(maps: &Tensor) -> Result<[Tensor; 2]> {
    let means = maps.mean((0, LINES, COLUMNS))?;
    let variances = maps
        .broadcast_sub(&by_channel(&means)?)?
        .sqr()?
        .mean((0, LINES, COLUMNS))?;
    Ok([means, variances])
}

/// candle's gradient assumes that both sides leave the same remainder to the stride. The zeros that
/// make it so lie where the padding would.
fn convolve(maps: &Tensor, weights: Tensor, window: SlidingWindow) -> Result<Tensor> {
    let mut maps = maps.clone();
    for axis in [LINES, COLUMNS] {
        let length = maps.dim(axis)?;
        maps = maps.pad_with_zeros(axis, 0, length.next_multiple_of(window.stride) - length)?;
    }
    let config = Conv2dConfig {
        padding: window.padding(),
        stride: window.stride,
        ..Conv2dConfig::default()
    };
    Conv2d::new(weights, None, config).forward(&maps.contiguous()?)
}

/// Max pooling along one axis, since candle's own has a wrong gradient. The maps have passed a
/// ReLU, so padding with zeros changes no maximum.
fn max_along(maps: &Tensor, axis: usize, window: SlidingWindow) -> Result<Tensor> {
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

//! Images as the first convolution takes them. With so few channels, a window's values are laid
//! side by side, and the convolution becomes one of a single tap.

use ndarray::ArrayView2;
use rayon::prelude::*;

use super::maps::{Buffers, Grid, Maps, TASK_ROWS};
use crate::architecture::{IMAGENET_DEVIATIONS, IMAGENET_MEANS, Layout, SlidingWindow};

/// `images` has one row an image, channel after channel. Grey is repeated to fill `colours`.
pub(super) fn patches(
    images: ArrayView2<f32>,
    layout: &Layout,
    colours: usize,
    window: SlidingWindow,
    buffers: &Buffers,
) -> Maps {
    let &Layout {
        channels,
        height,
        width,
        standardise,
        ..
    } = layout;
    let padding = window.padding();
    let pitch = (width + window.size) * colours;
    let interleave = |index: usize| {
        let image = images.row(index);
        let mut padded = vec![0.0; (height + window.size) * pitch];
        let image = image.as_standard_layout();
        let planes = image
            .as_slice()
            .expect("standard layout")
            .chunks(height * width)
            .cycle();
        for (colour, plane) in planes.take(colours.max(channels)).enumerate() {
            let mean = if standardise {
                IMAGENET_MEANS[colour]
            } else {
                0.0
            };
            let deviation = if standardise {
                IMAGENET_DEVIATIONS[colour]
            } else {
                1.0
            };
            for (line, out) in plane
                .chunks(width)
                .zip(padded.chunks_mut(pitch).skip(padding))
            {
                let pixels = out[padding * colours..].chunks_exact_mut(colours);
                pixels
                    .zip(line)
                    .for_each(|(pixel, value)| pixel[colour] = (value - mean) / deviation);
            }
        }
        padded
    };
    let padded: Vec<Vec<f32>> = (0..images.nrows())
        .into_par_iter()
        .map(interleave)
        .collect();
    let grid = window.output(Grid {
        height,
        width,
        images: images.nrows(),
    });
    let span = window.size * colours;
    let mut out = buffers.maps(grid, window.size * span);
    out.bands(TASK_ROWS).for_each(|mut band| {
        for (row, out) in band.rows() {
            let [line, column, image] = grid.place(row);
            let lines =
                padded[image][(line * pitch + column * colours) * window.stride..].chunks(pitch);
            *out.last_mut().expect("some channels") = Default::default();
            for (out, line) in bytemuck::cast_slice_mut(out)
                .chunks_mut(span)
                .zip(lines)
                .take(window.size)
            {
                <[f32]>::copy_from_slice(out, &line[..span]);
            }
        }
    });
    out
}

//! Images at the size that a model takes.

use image::imageops::{self, FilterType};
use image::{Pixel, Rgb, RgbImage};

use crate::image_shape::ImageShape;

/// From one byte a value, channel after channel.
pub(crate) fn image(
    levels: &[u8],
    ImageShape {
        channels,
        height,
        width,
    }: ImageShape,
) -> RgbImage {
    RgbImage::from_fn(width as u32, height as u32, |x, y| {
        Rgb([0, 1, 2]
            .map(|colour| levels[(colour % channels * height + y as usize) * width + x as usize]))
    })
}

/// The image stretched to `shape`, channel after channel.
pub(crate) fn planes(image: &RgbImage, shape: ImageShape) -> Vec<u8> {
    let resized = imageops::resize(
        image,
        shape.width as u32,
        shape.height as u32,
        FilterType::Triangle,
    );
    match shape.channels {
        1 => resized.pixels().map(|pixel| pixel.to_luma()[0]).collect(),
        _ => (0..3)
            .flat_map(|colour| resized.pixels().map(move |pixel| pixel[colour]))
            .collect(),
    }
}

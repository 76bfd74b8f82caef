//! Images at the size that a model takes.

use image::imageops::{self, FilterType};
use image::{Pixel, Rgb, RgbImage};

use crate::image_shape::ImageShape;

/// An image from one byte a value, channel after channel.
pub(crate) fn image(levels: &[u8], shape: ImageShape) -> RgbImage {
    let level = |colour: usize, x: u32, y: u32| {
        // A grey image has one plane for all three colours.
        let plane = colour % shape.channels;
        let line = plane * shape.height + y as usize;
        levels[line * shape.width + x as usize]
    };
    let pixel = |x, y| Rgb([0, 1, 2].map(|colour| level(colour, x, y)));
    RgbImage::from_fn(shape.width as u32, shape.height as u32, pixel)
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

//! Images at the size that a model takes.

use image::imageops::{self, FilterType};
use image::{Pixel, Rgb, RgbImage};
use ip_prob::Pixels;
use ndarray::Array2;
use rayon::prelude::*;

use crate::{Error, Features, ImageShape};

/// From one byte a value, channel after channel.
pub(super) fn image(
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
pub(super) fn planes(image: &RgbImage, shape: ImageShape) -> Vec<u8> {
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

impl Features {
    /// The size of the images, or the usual size of photos. A table has none.
    pub fn image_shape(&self) -> Option<ImageShape> {
        match self {
            Self::Images(shape, _) | Self::ScaledImages(shape, ..) => Some(*shape),
            Self::Photos(photos) => Some(photos.usual),
            Self::Table(_) => None,
        }
    }

    /// Some of the images, each stretched to `shape` with a bilinear filter.
    ///
    /// # Errors
    /// If a photo no longer decodes.
    ///
    /// # Panics
    /// If this is a table, or `shape` has no pixels, or neither 1 nor 3 channels.
    pub fn pixels(&self, rows: &[usize], shape: ImageShape) -> Result<Pixels, Error> {
        let levels =
            |row: usize| match self {
                Self::Images(own, pixels) | Self::ScaledImages(own, pixels, _) => {
                    let levels = pixels.0.row(row).to_vec();
                    Ok(if *own == shape {
                        levels
                    } else {
                        planes(&image(&levels, *own), shape)
                    })
                }
                Self::Photos(photos) => photos
                    .open(row)
                    .map(|image| planes(&image, shape))
                    .map_err(|problem| Error::Malformed {
                        path: photos.path(row),
                        problem,
                    }),
                Self::Table(_) => panic!("a table has no pixels"),
            };
        let mut all = vec![0; rows.len() * shape.values()];
        let tasks = all.par_chunks_mut(shape.values()).zip(rows);
        tasks.try_for_each(|(out, &row)| levels(row).map(|levels| out.copy_from_slice(&levels)))?;
        Ok(Pixels(
            Array2::from_shape_vec((rows.len(), shape.values()), all).expect("whole images"),
        ))
    }
}

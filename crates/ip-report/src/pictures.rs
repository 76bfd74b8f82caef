//! Small images side by side, and the regions of one that matter.

use ip_data::{Features, ImageShape};
use ip_pipeline::Explanation;
use ip_plot::Picture;
use ip_prob::Pixels;
use ndarray::arr2;

use crate::error::Error;

/// The white pixels between two images.
pub const GAP: usize = 2;

/// Images of one shape in a line.
///
/// # Errors
/// If there are none.
pub fn strip(images: &Pixels, shape: ImageShape) -> Result<Picture, Error> {
    let values = images.0.mapv(|level| f32::from(level) / 255.0);
    let shape = (shape.channels, shape.height, shape.width);
    Ok(Picture::mosaic(values.view(), shape, values.nrows(), GAP)?)
}

/// An image, and beside it the same in grey. There, the regions that speak for the prediction are
/// blue, and those against it orange.
///
/// # Errors
/// If a photo no longer decodes.
pub fn with_regions(
    images: &Features,
    row: usize,
    shape: ImageShape,
    explanation: &Explanation,
) -> Result<Picture, Error> {
    let image = strip(&images.pixels(&[row], shape)?, shape)?;
    let regions = explanation.regions.unwrap_or_default();
    let regions = arr2(&regions);
    let largest = regions.abs().into_iter().fold(f64::MIN_POSITIVE, f64::max);
    let tinted = image.clone().tinted((regions / largest).view());
    Ok(image.beside(&tinted, GAP)?)
}

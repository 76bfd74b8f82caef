//! The sizes that images are stretched to.

use ip_data::ImageShape;

/// No encoder takes larger images than this.
pub(crate) const MOST_SIDE: usize = 1024;

pub(crate) fn square(shape: ImageShape, side: usize) -> ImageShape {
    ImageShape {
        height: side,
        width: side,
        ..shape
    }
}

/// The shape itself if no side is over `most`, and otherwise a square.
pub(crate) fn at_most(shape: ImageShape, most: usize, side_otherwise: usize) -> ImageShape {
    if shape.height.max(shape.width) <= most {
        shape
    } else {
        square(shape, side_otherwise)
    }
}

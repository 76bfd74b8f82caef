//! Arrays of three or four axes as images.

use ip_prob::Pixels;
use ndarray::{Array2, Array4};

use super::element::{Class, Element};
use crate::dataset::Features;
use crate::extent::Extent;
use crate::image_shape::ImageShape;
use crate::message::note::{Note, OnNote};
use crate::message::problem::Problem;
use crate::pixel_scale::{PixelScale, PixelType};

/// An array is a table if bytes would flatten more than one in this many of its positions.
const POSITIONS_FOR_EACH_FLAT_ONE: usize = 10;

/// The images' size, and whether their channels come last, if the axes are those of images.
pub(crate) fn shape(axes: &[usize]) -> Option<(ImageShape, bool)> {
    let (channels, height, width) = match *axes {
        [_, height, width] => (1, height, width),
        [_, height, width, channels @ (1 | 3)] => {
            return Some((
                ImageShape {
                    channels,
                    height,
                    width,
                },
                true,
            ));
        }
        [_, channels @ (1 | 3), height, width] => (channels, height, width),
        _ => return None,
    };
    Some((
        ImageShape {
            channels,
            height,
            width,
        },
        false,
    ))
}

/// The values of an array of images, as its file holds them.
pub(crate) struct ImageValues {
    pub element: Element,
    pub bytes: Vec<u8>,
    pub shape: ImageShape,
}

impl ImageValues {
    fn images(&self) -> impl Iterator<Item = Vec<f64>> {
        self.bytes
            .chunks(self.element.size * self.shape.values())
            .map(|image| {
                let mut numbers = Vec::new();
                self.element.push_numbers(image, &mut numbers);
                numbers
            })
    }

    fn numbers(&self) -> impl Iterator<Item = f64> {
        self.images().flatten()
    }

    fn pixel_type(&self, extent: &Extent) -> PixelType {
        match self.element.class {
            Class::Boolean => PixelType::Booleans,
            Class::Float if extent.is_whole => PixelType::WholeFloats,
            Class::Float => PixelType::Floats,
            _ if self.element == Element::BYTE => PixelType::Bytes,
            _ => PixelType::Integers,
        }
    }

    fn extent(&self) -> Option<Extent> {
        if self.element != Element::BYTE {
            let peaks = self
                .images()
                .map(|image| image.into_iter().fold(f64::NEG_INFINITY, f64::max));
            return Some(
                Extent::of(|| self.numbers())?.without_stray_images(&Vec::from_iter(peaks)),
            );
        }
        // Counting is far quicker, and most sets of images are bytes.
        let mut counts = [0; 256];
        for &byte in &self.bytes {
            counts[usize::from(byte)] += 1;
        }
        Some(Extent::of_counts(&counts))
    }

    fn clipped_share(&self, scale: &PixelScale, extent: &Extent) -> f64 {
        if !scale.clips(extent.least) && !scale.clips(extent.most) {
            return 0.0;
        }
        let clipped = self.numbers().filter(|&value| scale.clips(value)).count();
        clipped as f64 / (self.bytes.len() / self.element.size) as f64
    }

    /// Whether they are measurements in several units, such as a sensor's channels over time. One
    /// scale for them all would flatten those that vary least.
    fn have_mixed_units(&self, scale: &PixelScale, extent: &Extent) -> bool {
        if extent.is_whole || scale.white == 1.0 || extent.lies_within(0.0, u8::MAX.into()) {
            return false;
        }
        let mut ends = vec![(f64::INFINITY, f64::NEG_INFINITY); self.shape.values()];
        for image in self.images() {
            for ((least, most), value) in ends.iter_mut().zip(image) {
                *least = least.min(value);
                *most = most.max(value);
            }
        }
        let flattened = ends
            .iter()
            .filter(|&&(least, most)| least < most && scale.level(most) - scale.level(least) <= 1);
        flattened.count() > ends.len() / POSITIONS_FOR_EACH_FLAT_ONE
    }

    /// Their own scale, unless they are not the values of images.
    pub fn detect_scale(&self, note: &mut OnNote) -> Option<PixelScale> {
        let extent = self.extent()?;
        let scale = PixelScale::detect(&extent, self.pixel_type(&extent))?;
        if self.have_mixed_units(&scale, &extent) {
            return None;
        }
        note(Note::PixelScale(scale));
        let clipped_share = self.clipped_share(&scale, &extent);
        for warning in scale.warnings(&extent, clipped_share) {
            note(Note::Other(warning));
        }
        Some(scale)
    }

    /// Their scale for a model that was fitted on `training`.
    pub fn scale_for(
        &self,
        training: PixelScale,
        note: &mut OnNote,
    ) -> Result<PixelScale, Problem> {
        let extent = self.extent().ok_or("a pixel is NaN or infinite")?;
        let scale = training.for_new_images(&extent, self.pixel_type(&extent));
        let clipped_share = self.clipped_share(&scale, &extent);
        scale.check(&extent, clipped_share)?;
        if !scale.has_ends_of(&training) {
            note(Note::PixelScale(scale));
        }
        for warning in scale.warnings(&extent, clipped_share) {
            note(Note::Other(warning));
        }
        Ok(scale)
    }

    pub fn into_features(self, scale: PixelScale, channels_last: bool) -> Features {
        let shape = self.shape;
        if self.element == Element::BYTE && scale.has_ends_of(&PixelScale::BYTES) {
            return Features::Images(shape, pixels(self.bytes, shape, channels_last));
        }
        let levels = self.numbers().map(|value| scale.level(value)).collect();
        Features::ScaledImages(shape, pixels(levels, shape, channels_last), scale)
    }
}

/// One row an image, channel after channel.
pub(crate) fn pixels(levels: Vec<u8>, shape: ImageShape, channels_last: bool) -> Pixels {
    let rows = levels.len() / shape.values();
    let ImageShape {
        channels,
        height,
        width,
    } = shape;
    let levels = if channels_last && channels > 1 {
        let images = Array4::from_shape_vec((rows, height, width, channels), levels);
        let planes = images.expect("whole images").permuted_axes([0, 3, 1, 2]);
        planes.iter().copied().collect()
    } else {
        levels
    };
    Pixels(Array2::from_shape_vec((rows, shape.values()), levels).expect("whole images"))
}

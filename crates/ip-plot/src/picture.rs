use base64::Engine;
use ndarray::{ArrayView1, ArrayView2};

use crate::Error;

/// The most pixels in a picture.
const MAX_PIXELS: usize = 100_000_000;

/// The red, green and blue of a heat map at 0 and at 1.
const LIGHTEST: [f32; 3] = [244.0, 248.0, 255.0];
const DARKEST: [f32; 3] = [8.0, 48.0, 107.0];

/// The colours of a tint, and its greatest opacity.
const BLUE: [f64; 3] = [0.0, 114.0, 255.0];
const ORANGE: [f64; 3] = [255.0, 110.0, 0.0];
const MOST_TINT: f64 = 0.7;

/// The size of an image: channels (1 or 3), height and width.
pub type Shape = (usize, usize, usize);

/// A grid of red, green and blue pixels.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Picture {
    pub(crate) width: usize,
    pub(crate) height: usize,
    pixels: Vec<[u8; 3]>,
}

impl Picture {
    /// A white picture.
    ///
    /// # Errors
    /// If it has no pixels, or over 100 million.
    pub fn blank(width: usize, height: usize) -> Result<Self, Error> {
        match width.saturating_mul(height) {
            count @ 1..=MAX_PIXELS => Ok(Self {
                width,
                height,
                pixels: vec![[255; 3]; count],
            }),
            _ => Err(Error(format!(
                "a picture must have from 1 to {MAX_PIXELS} pixels, not {width} x {height}"
            ))),
        }
    }

    /// Images side by side, `columns` to a line, with `gap` white pixels between them. Each row of
    /// `images` holds values from 0 to 1: channel after channel, each line by line.
    ///
    /// # Errors
    /// If the rows do not have that shape, and as [`Picture::blank`].
    pub fn mosaic(
        images: ArrayView2<f32>,
        shape: Shape,
        columns: usize,
        gap: usize,
    ) -> Result<Self, Error> {
        let (channels, height, width) = shape;
        let values = height
            .checked_mul(width)
            .and_then(|area| area.checked_mul(channels));
        if ![1, 3].contains(&channels) || values != Some(images.ncols()) || columns == 0 {
            return Err(Error(format!(
                "rows of {} values are not images of the shape {shape:?}",
                images.ncols()
            )));
        }
        let length =
            |count: usize, each: usize| count.saturating_mul(each + gap).saturating_sub(gap);
        let lines = images.nrows().div_ceil(columns);
        let mut picture = Self::blank(length(columns, width), length(lines, height))?;
        for (index, image) in images.outer_iter().enumerate() {
            let left = index % columns * (width + gap);
            let top = index / columns * (height + gap);
            picture.paste(image, shape, left, top);
        }
        Ok(picture)
    }

    fn paste(
        &mut self,
        image: ArrayView1<f32>,
        (channels, height, width): Shape,
        left: usize,
        top: usize,
    ) {
        for place in 0..height * width {
            let level = |channel: usize| {
                // A grey image's one channel serves for all three.
                let start = channel % channels * height * width;
                (image[start + place] * 255.0).round() as u8
            };
            self.set(
                left + place % width,
                top + place / width,
                [0, 1, 2].map(level),
            );
        }
    }

    /// Values from 0, light, to 1, dark blue.
    ///
    /// # Errors
    /// As [`Picture::blank`].
    pub fn heat_map(values: ArrayView2<f32>) -> Result<Self, Error> {
        let mut picture = Self::blank(values.ncols(), values.nrows())?;
        for ((y, x), &value) in values.indexed_iter() {
            let darkness = value.clamp(0.0, 1.0);
            let level = |channel: usize| {
                let light = LIGHTEST[channel];
                (light + (DARKEST[channel] - light) * darkness) as u8
            };
            picture.set(x, y, [0, 1, 2].map(level));
        }
        Ok(picture)
    }

    /// The picture in grey, tinted by a grid of values from -1 to 1 that is stretched over it: blue
    /// above 0, and orange below.
    #[must_use]
    pub fn tinted(mut self, grid: ArrayView2<f64>) -> Self {
        for (place, pixel) in self.pixels.iter_mut().enumerate() {
            let line = place / self.width * grid.nrows() / self.height;
            let column = place % self.width * grid.ncols() / self.width;
            let value = grid[[line, column]].clamp(-1.0, 1.0);
            let tint = if value < 0.0 { ORANGE } else { BLUE };
            let opacity = MOST_TINT * value.abs();
            let grey = pixel.map(f64::from).iter().sum::<f64>() / 3.0;
            *pixel = tint.map(|level| (grey + opacity * (level - grey)) as u8);
        }
        self
    }

    /// The picture with another to its right, `gap` white pixels away.
    ///
    /// # Errors
    /// As [`Picture::blank`].
    pub fn beside(&self, right: &Self, gap: usize) -> Result<Self, Error> {
        let width = self.width + gap + right.width;
        let mut both = Self::blank(width, self.height.max(right.height))?;
        for (part, left) in [(self, 0), (right, self.width + gap)] {
            for (place, &colour) in part.pixels.iter().enumerate() {
                both.set(left + place % part.width, place / part.width, colour);
            }
        }
        Ok(both)
    }

    /// Colours a pixel, if it is inside.
    pub(crate) fn set(&mut self, x: usize, y: usize, colour: [u8; 3]) {
        if x < self.width && y < self.height {
            self.pixels[y * self.width + x] = colour;
        }
    }

    /// As a PNG file's bytes.
    pub fn png(&self) -> Vec<u8> {
        let grey = self
            .pixels
            .iter()
            .all(|&[red, green, blue]| red == green && red == blue);
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, self.width as u32, self.height as u32);
        encoder.set_color(if grey {
            png::ColorType::Grayscale
        } else {
            png::ColorType::Rgb
        });
        let stride = if grey { 3 } else { 1 };
        let levels = Vec::from_iter(self.pixels.as_flattened().iter().copied().step_by(stride));
        let written = encoder
            .write_header()
            .and_then(|mut writer| writer.write_image_data(&levels));
        written.expect("a sound picture, written to memory");
        bytes
    }

    /// The PNG as an address that holds it.
    pub(crate) fn data_url(&self) -> String {
        format!(
            "data:image/png;base64,{}",
            base64::engine::general_purpose::STANDARD.encode(self.png())
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn colour_planes_and_gaps_land_in_their_places() {
        let images = ndarray::array![[1.0, 0.0, 0.0, 1.0, 0.0, 0.2], [0.0; 6], [0.4; 6]];
        let picture = Picture::mosaic(images.view(), (3, 1, 2), 2, 1).unwrap();
        assert_eq!((picture.width, picture.height), (5, 3));
        assert_eq!(
            picture.pixels[..4],
            [[255, 0, 0], [0, 255, 51], [255; 3], [0; 3]]
        );
        assert_eq!(picture.pixels[10..13], [[102; 3], [102; 3], [255; 3]]);
        assert!(Picture::mosaic(images.view(), (1, 2, 2), 2, 1).is_err());
    }
}

//! Decoding every photo once, to find those that fail and what the others are like.

use std::path::Path;
use std::sync::{Mutex, MutexGuard};

use rayon::prelude::*;

use super::decode;
use super::files::Photos;
use crate::extent::Extent;
use crate::image_shape::ImageShape;
use crate::pixel_scale::{PixelScale, PixelType};

/// The values of the photos that have 16 bits a colour.
#[derive(Default)]
pub(crate) struct DeepCounts(Mutex<Tally>);

#[derive(Default)]
struct Tally {
    /// How often each value occurs.
    counts: Vec<u64>,
    /// The highest value of each photo.
    peaks: Vec<f64>,
}

impl Tally {
    /// None if there are no photos.
    fn extent(&self) -> Option<Extent> {
        (!self.peaks.is_empty())
            .then(|| Extent::of_counts(&self.counts).without_stray_images(&self.peaks))
    }
}

impl DeepCounts {
    fn tally(&self) -> MutexGuard<'_, Tally> {
        self.0.lock().expect("counting does not panic")
    }

    fn add(&self, photo: impl Iterator<Item = u16>) {
        let mut tally = self.tally();
        tally.counts.resize(usize::from(u16::MAX) + 1, 0);
        let mut peak = 0;
        for value in photo {
            tally.counts[usize::from(value)] += 1;
            peak = peak.max(value);
        }
        tally.peaks.push(peak.into());
    }

    /// One scale for them all, if there are any. Scaling each photo alone would hide which are dark.
    pub fn detect_scale(&self) -> Option<PixelScale> {
        PixelScale::detect(&self.tally().extent()?, PixelType::Integers)
    }

    /// Their extent, and the share of their values that `scale` clips. None if there are no such photos.
    pub fn measure(&self, scale: PixelScale) -> Option<(Extent, f64)> {
        let tally = self.tally();
        let extent = tally.extent()?;
        let clipped = tally
            .counts
            .iter()
            .enumerate()
            .filter(|&(value, _)| scale.clips(value as f64));
        let clipped: u64 = clipped.map(|(_, count)| count).sum();
        let total: u64 = tally.counts.iter().sum();
        Some((extent, clipped as f64 / total as f64))
    }
}

impl Photos {
    /// Skips the files that do not decode, and finds the usual shape of the others.
    pub(crate) fn checked(self) -> Self {
        self.surveyed(&DeepCounts::default())
    }

    /// [`Self::checked`], which also adds the values of 16-bit photos to `counts`.
    pub(crate) fn surveyed(mut self, counts: &DeepCounts) -> Self {
        let results: Vec<_> = self
            .files
            .par_iter()
            .map(|file| self.measure(file, counts))
            .collect();
        let mut shapes = Vec::new();
        for (file, result) in std::mem::take(&mut self.files).into_iter().zip(results) {
            match result {
                Ok(shape) => {
                    self.files.push(file);
                    shapes.push(shape);
                }
                Err(why) => self.skipped.push((file, why)),
            }
        }
        if let Some(channels) = shapes.iter().map(|shape| shape.channels).max() {
            self.usual = ImageShape {
                channels,
                height: median(shapes.iter().map(|shape| shape.height).collect()),
                width: median(shapes.iter().map(|shape| shape.width).collect()),
            };
        }
        self
    }

    fn measure(&self, file: &Path, counts: &DeepCounts) -> Result<ImageShape, String> {
        let image = decode::open(&self.root.join(file))?;
        let height = image.height() as usize;
        let width = image.width() as usize;
        let mut is_deep = false;
        if let Some(values) = decode::deep_values(&image) {
            counts.add(values);
            is_deep = true;
        }
        let is_grey = if !image.color().has_color() {
            true
        } else if is_deep {
            // As bytes, the colours of a dim photo could all be 0.
            image.into_rgb16().pixels().all(|pixel| is_grey(pixel.0))
        } else {
            decode::to_bytes(image, PixelScale::SIXTEEN_BITS)
                .pixels()
                .all(|pixel| is_grey(pixel.0))
        };
        Ok(ImageShape {
            channels: if is_grey { 1 } else { 3 },
            height,
            width,
        })
    }
}

fn is_grey<T: PartialEq>([red, green, blue]: [T; 3]) -> bool {
    red == green && red == blue
}

/// The upper one, if there are two in the middle.
fn median(mut sides: Vec<usize>) -> usize {
    let middle = sides.len() / 2;
    sides.select_nth_unstable(middle);
    sides[middle]
}

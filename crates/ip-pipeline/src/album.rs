//! Thumbnails of training images.

use std::collections::BTreeMap;

use ip_data::{Features, ImageShape, Thumbnail};
use ip_prob::Pixels;
use ndarray::{Array2, ArrayView1};
use rayon::prelude::*;

use crate::error::Error;
use crate::sizes::at_most;

const SIDE: usize = 64;

/// Thumbnails of the training images that a model remembers, with their files' names.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Album {
    /// The size of each.
    pub shape: ImageShape,
    /// By index among the training rows. An image from an array has no name.
    pub entries: BTreeMap<u32, (Thumbnail, Option<String>)>,
}

impl Album {
    /// The size of the thumbnails of such images.
    pub fn shape_for(images: ImageShape) -> ImageShape {
        at_most(images, SIDE, SIDE)
    }

    /// `places` has the place among `images` of each training row, and `shape` is the model's.
    pub(crate) fn of(
        images: &Features,
        places: &BTreeMap<u32, usize>,
        shape: ImageShape,
    ) -> Result<Self, Error> {
        let shape = Self::shape_for(shape);
        let entry = |(&row, &place): (&u32, &usize)| {
            let levels = images.pixels(&[place], shape)?.0;
            let name = images.photos().map(|photos| photos.name(place));
            Ok((
                row,
                (
                    Thumbnail::new(levels.as_slice().expect("standard layout"), shape),
                    name,
                ),
            ))
        };
        Ok(Self {
            shape,
            entries: places.par_iter().map(entry).collect::<Result<_, Error>>()?,
        })
    }

    /// The file of a training row, counted from 0.
    pub fn file(&self, row: usize) -> Option<&str> {
        self.entries.get(&(row as u32))?.1.as_deref()
    }

    /// The thumbnails of training rows, counted from 0. One that it lacks is white.
    pub fn pixels(&self, rows: &[usize]) -> Pixels {
        let mut pixels = Array2::from_elem((rows.len(), self.shape.values()), u8::MAX);
        for (mut out, &row) in pixels.outer_iter_mut().zip(rows) {
            if let Some(levels) = self
                .entries
                .get(&(row as u32))
                .and_then(|(thumbnail, _)| thumbnail.levels(self.shape))
            {
                out.assign(&ArrayView1::from(&levels));
            }
        }
        Pixels(pixels)
    }
}

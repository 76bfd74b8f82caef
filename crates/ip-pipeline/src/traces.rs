//! What a model keeps of its training images.

use std::collections::BTreeMap;

use ip_data::Features;
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use crate::album::Album;
use crate::error::Error;
use crate::members::remembered_labels;
use crate::model::Model;
use crate::schema::Schema;

/// What is kept of the images in a model's memory, besides their encodings.
#[derive(Debug, Default)]
pub(crate) struct Traces {
    /// A hash of each, by training row. Models before format 4 have none.
    pub fingerprints: BTreeMap<u32, u64>,
    pub album: Option<Album>,
}

impl Traces {
    /// Nothing for a table, or for a model without a memory.
    pub fn of(
        model: &Model,
        images: &Features,
        schema: &Schema,
        thumbnails: bool,
    ) -> Result<Self, Error> {
        let Some(shape) = schema.image_shape() else {
            return Ok(Self::default());
        };
        let places = BTreeMap::from_iter(
            remembered_classes(model)
                .into_keys()
                .map(|row| (row, row as usize)),
        );
        let fingerprints = places
            .par_iter()
            .map(|(&row, &place)| Ok((row, fingerprint(images, place)?)));
        let has_album = thumbnails && !places.is_empty();
        Ok(Self {
            fingerprints: fingerprints.collect::<Result<_, Error>>()?,
            album: has_album
                .then(|| Album::of(images, &places, shape))
                .transpose()?,
        })
    }
}

/// The class of each training row that a model remembers.
pub(crate) fn remembered_classes(model: &Model) -> BTreeMap<u32, u32> {
    let mut classes = BTreeMap::new();
    for memory in model.memories() {
        let labels = remembered_labels(memory);
        classes.extend(memory.ids().iter().zip(labels.indices()));
    }
    classes
}

/// A hash of a photo's file, or of the pixels of an image in an array.
pub(crate) fn fingerprint(images: &Features, place: usize) -> Result<u64, Error> {
    let bytes = match images.photos() {
        Some(photos) => {
            let path = photos.path(place);
            std::fs::read(&path).map_err(ip_data::Error::io(&path))?
        }
        None => images
            .images()
            .expect("images in memory")
            .1
            .0
            .row(place)
            .to_vec(),
    };
    Ok(xxh3_64(&bytes))
}

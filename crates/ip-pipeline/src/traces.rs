//! What a model keeps of its training rows.

use std::collections::BTreeMap;

use ip_data::{Features, IdColumn, Table};
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use crate::album::Album;
use crate::error::Error;
use crate::members::remembered_labels;
use crate::model::Model;
use crate::schema::Schema;

/// What is kept of the rows in a model's memory, besides their encodings.
#[derive(Debug, Default)]
pub(crate) struct Traces {
    /// A hash of each image, by training row. Models before format 4 have none.
    pub fingerprints: BTreeMap<u32, u64>,
    pub album: Option<Album>,
    pub ids: RememberedIds,
}

/// The identifiers that the user declared, of the rows in a model's memory.
#[derive(Debug, Default)]
pub(crate) struct RememberedIds {
    /// In rising order.
    pub records: Vec<u32>,
    /// Each has one text for each of the records.
    pub columns: Vec<IdColumn>,
}

impl RememberedIds {
    fn of(model: &Model, table: &Table) -> Self {
        let identifiers = table.identifiers.iter();
        let declared = Vec::from_iter(identifiers.filter(|column| column.is_declared));
        if declared.is_empty() || model.remembered_rows().is_none() {
            return Self::default();
        }
        let remembered = remembered_classes(model).into_keys();
        let (records, rows): (Vec<u32>, Vec<usize>) = remembered
            .filter_map(|record| Some((record, table.row_of(record as usize)?)))
            .unzip();
        Self {
            records,
            columns: declared.iter().map(|column| column.select(&rows)).collect(),
        }
    }

    /// Each column's name and text, or nothing if the record is not remembered.
    pub fn of_record(&self, record: usize) -> Vec<(&str, &str)> {
        let Ok(row) = self
            .records
            .binary_search_by_key(&record, |&own| own as usize)
        else {
            return Vec::new();
        };
        let columns = self.columns.iter();
        columns
            .map(|column| (&*column.name, column.texts.get(row)))
            .collect()
    }
}

impl Traces {
    /// Nothing for a model without a memory.
    pub fn of(
        model: &Model,
        features: &Features,
        schema: &Schema,
        thumbnails: bool,
    ) -> Result<Self, Error> {
        if let Features::Table(table) = features {
            return Ok(Self {
                ids: RememberedIds::of(model, table),
                ..Self::default()
            });
        }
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
            .map(|(&row, &place)| Ok((row, fingerprint(features, place)?)));
        let has_album = thumbnails && !places.is_empty();
        Ok(Self {
            fingerprints: fingerprints.collect::<Result<_, Error>>()?,
            album: has_album
                .then(|| Album::of(features, &places, shape))
                .transpose()?,
            ids: RememberedIds::default(),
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

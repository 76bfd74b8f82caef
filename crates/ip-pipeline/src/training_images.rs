//! Finding a model's training images again.

use std::collections::{BTreeMap, HashMap};

use ip_data::{Dataset, Features, ImageShape};
use rayon::prelude::*;

use crate::album::Album;
use crate::error::Error;
use crate::pipeline::Pipeline;
use crate::schema::Schema;
use crate::traces::{fingerprint, remembered_classes};

/// The images that a model remembers, found again among the data that it was fitted on.
#[derive(Debug)]
pub struct TrainingImages {
    images: Features,
    /// Where each training row is among the images.
    places: BTreeMap<u32, usize>,
    shape: ImageShape,
    missing: usize,
}

impl TrainingImages {
    /// How many of the remembered images are not there, or have changed.
    pub fn missing(&self) -> usize {
        self.missing
    }

    /// The thumbnails and names of some training rows, counted from 0, without any that are missing.
    ///
    /// # Errors
    /// If a photo no longer decodes.
    pub fn album(&self, rows: &[usize]) -> Result<Album, Error> {
        let found = rows
            .iter()
            .filter_map(|&row| self.places.get_key_value(&(row as u32)));
        Album::of(
            &self.images,
            &found.map(|(&row, &place)| (row, place)).collect(),
            self.shape,
        )
    }
}

impl Pipeline {
    /// Finds the images that it remembers, by their contents, so others may have been added, and any
    /// renamed or moved. A model from before format 4 needs its training data just as it was.
    ///
    /// # Errors
    /// If the model remembers no images, or `training` holds none of them.
    pub fn find_training_images(&self, training: Dataset) -> Result<TrainingImages, Error> {
        let remembered = remembered_classes(&self.model);
        let shape = match self.description.schema {
            Schema::Images(shape) if !remembered.is_empty() => shape,
            _ => return Err(Error::NoRememberedImages),
        };
        if training.features.image_shape().is_none() {
            return Err(Error::WrongInputs {
                expected: "images".into(),
                found: "a table".into(),
            });
        }
        let places = if self.traces.fingerprints.is_empty() {
            self.places_by_order(&training, &remembered)
                .unwrap_or_default()
        } else {
            self.places_by_fingerprint(&training.features)?
        };
        if places.is_empty() {
            return Err(Error::NotTrainingImages);
        }
        let missing = remembered.len().saturating_sub(places.len());
        Ok(TrainingImages {
            images: training.features,
            places,
            shape,
            missing,
        })
    }

    fn places_by_fingerprint(&self, images: &Features) -> Result<BTreeMap<u32, usize>, Error> {
        let all = (0..images.inputs().row_count()).into_par_iter();
        let found: Vec<u64> = all
            .map(|place| fingerprint(images, place))
            .collect::<Result<_, _>>()?;
        let mut copies: HashMap<u64, Vec<usize>> = HashMap::new();
        for (place, fingerprint) in found.into_iter().enumerate() {
            copies.entry(fingerprint).or_default().push(place);
        }
        // Of several copies, the first from the row's old place on is likeliest to be the same file.
        let locate = |(&row, fingerprint): (&u32, &u64)| {
            let places = copies.get(fingerprint)?;
            let earlier = places.partition_point(|&place| place < row as usize);
            Some((row, *places.get(earlier).or(places.last())?))
        };
        Ok(self.traces.fingerprints.iter().filter_map(locate).collect())
    }

    /// None unless the data has as many rows as the model was fitted on, with the same classes.
    fn places_by_order(
        &self,
        training: &Dataset,
        remembered: &BTreeMap<u32, u32>,
    ) -> Option<BTreeMap<u32, usize>> {
        let class_at = |place: usize| {
            let named = training.labels.as_ref()?;
            Some(&named.classes[named.labels.indices()[place] as usize])
        };
        // Fitting skipped the photos outside any class's folder.
        let is_fitted = |&place: &usize| class_at(place).is_none_or(|class| !class.is_empty());
        let fitted = Vec::from_iter((0..training.rows()).filter(is_fitted));
        if fitted.len() != self.description.training_rows {
            return None;
        }
        let locate = |(&row, &class): (&u32, &u32)| {
            let place = *fitted.get(row as usize)?;
            let expected = &self.description.classes[class as usize];
            class_at(place)
                .is_none_or(|found| found == expected)
                .then_some((row, place))
        };
        remembered.iter().map(locate).collect()
    }
}

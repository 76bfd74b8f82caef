//! What a partition contributes to a model.

use coupled::Statistics;
use ip_data::{Dataset, Features, quoted};
use ip_prob::Labels;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::PartitionError;
use crate::description::Description;
use crate::error::Error;
use crate::pipeline::Pipeline;

/// All that the diagonal coupled field needs to know of some rows. Its size depends on the classes,
/// columns and categories, and not on the rows.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FieldStatistics {
    /// Of the schema and the classes, which number the values.
    pub(super) fingerprint: u64,
    pub(super) statistics: Statistics,
}

pub(super) fn fingerprint(description: &Description) -> u64 {
    let numbering = (&description.schema, &description.classes);
    xxh3_64(&serde_json::to_vec(&numbering).expect("a schema is plain data"))
}

/// The labels with any weights of `data`, as its source gave them. A reader divides weights by their
/// mean, which differs between partitions.
pub(super) fn with_source_weights(labels: Labels, data: &Dataset) -> Result<Labels, Error> {
    let Some(weights) = data.labels.as_ref().and_then(|it| it.labels.weights()) else {
        return Ok(labels);
    };
    let unit = match &data.features {
        Features::Table(table) => table.weight_unit.unwrap_or(1.0),
        _ => 1.0,
    };
    let restored = |&weight: &f32| (f64::from(weight) * unit) as f32;
    Ok(labels.with_weights(weights.iter().map(restored).collect())?)
}

impl FieldStatistics {
    /// Adds the rows of another partition. The order changes the result by rounding only.
    ///
    /// # Errors
    /// If the drafts that made the two have other columns or classes.
    pub fn merge(&mut self, other: &Self) -> Result<(), Error> {
        if self.fingerprint != other.fingerprint {
            return Err(PartitionError::OtherSample.into());
        }
        Ok(self.statistics.merge(&other.statistics)?)
    }

    /// The number of rows so far.
    pub fn rows(&self) -> usize {
        self.statistics.class_rows().iter().sum()
    }
}

impl Pipeline {
    /// The statistics of labelled rows, of which there may be none, in this model's columns and
    /// classes. Categories that it does not know count as one. Weights must be on one scale in all
    /// partitions.
    ///
    /// # Errors
    /// If the rows have no labels, or a class that the model lacks, and as [`Pipeline::predict`].
    pub fn summarise(&self, data: &Dataset) -> Result<FieldStatistics, Error> {
        let named = data.labels.as_ref().ok_or(Error::NoLabels)?;
        let classes = self.description.classes.len();
        let truth = self.truth(data)?;
        let is_unknown = |&class: &u32| class as usize >= classes;
        if let Some(row) = truth.indices().iter().position(is_unknown) {
            let class = quoted(&named.classes[named.labels.indices()[row] as usize]).to_string();
            return Err(PartitionError::ClassNotSampled { class }.into());
        }
        // The partition may name further classes that none of its rows has.
        let labels = Labels::new(truth.indices().to_vec(), classes)?;
        let labels = with_source_weights(labels, data)?;
        let batch = self.stage().batch(&data.features)?;
        Ok(FieldStatistics {
            fingerprint: fingerprint(&self.description),
            statistics: Statistics::of(batch.columns(), &labels)?,
        })
    }
}

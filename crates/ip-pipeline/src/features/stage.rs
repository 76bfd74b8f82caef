//! The fitted stage between a user's data and the members.

use ip_data::Features;

use super::embedding::Embedding;
use super::encoder::ImageEncoder;
use super::texts;
use crate::batch::Batch;
use crate::error::Error;
use crate::member::Shape;
use crate::schema::Schema;

/// A table's vectors are computed this many values at a time.
const PART_VALUES: usize = 1 << 22;

/// A schema, and the encoder that images then pass.
#[derive(Clone, Copy)]
pub(crate) struct FeatureStage<'a, 'e> {
    pub schema: &'a Schema,
    pub encoder: Option<&'e dyn ImageEncoder>,
    pub embedding: &'a Embedding,
}

impl<'a> FeatureStage<'a, '_> {
    pub fn batch(&self, features: &'a Features) -> Result<Batch<'a>, Error> {
        match self.encoder {
            Some(encoder) => Ok(Batch::of(self.embedding.features(encoder, features)?)),
            None => {
                let batch = self.schema.batch(features)?;
                Ok(batch.with_texts(texts::terms(self.schema, features)?))
            }
        }
    }

    /// What `predict` makes of each part of the rows. If several networks read them, a part's
    /// vectors are computed once for all.
    pub fn map_parts<T>(
        &self,
        features: &'a Features,
        has_several_readers: bool,
        predict: impl Fn(&Batch) -> Result<T, Error>,
    ) -> Result<Vec<T>, Error> {
        let batch = self.batch(features)?;
        if !has_several_readers || !batch.is_lazy() || batch.rows() == 0 {
            return Ok(vec![predict(&batch)?]);
        }
        let part_rows = PART_VALUES.div_ceil(batch.vectors().width().max(1));
        let rows = Vec::from_iter(0..batch.rows());
        rows.chunks(part_rows)
            .map(|rows| predict(&batch.select(rows).held()))
            .collect()
    }

    /// What the members of a model with so many classes must fit.
    pub fn shape(&self, classes: usize) -> Shape {
        let columns = self.schema.columns();
        let encoded_width = self.encoder.map(|encoder| encoder.width());
        Shape {
            classes,
            columns: encoded_width.unwrap_or(self.schema.width()),
            categorical_columns: (0..columns.len())
                .filter(|&place| columns[place].categories.is_some())
                .collect(),
            vector_width: encoded_width.unwrap_or(self.schema.network_width()),
            image_values: self.schema.image_shape().map(|shape| shape.values()),
        }
    }
}

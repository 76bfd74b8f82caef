//! From a sample and the statistics of all rows to an ordinary model.

use std::any::Any;
use std::sync::Arc;

use coupled::{Config, Covariance, Statistics};
use ip_data::{Dataset, NamedLabels, quoted};
use ip_nn::quietly;
use ip_prob::{Labels, narrow};

use super::member::{MergedField, WholeTable};
use super::statistics::{fingerprint, with_source_weights};
use super::{FieldStatistics, PartitionError};
use crate::error::Error;
use crate::options::Options;
use crate::pipeline::Pipeline;
use crate::recipe::{ModelChoice, Recipe};
use crate::splitting::Splitting;

impl Recipe {
    /// Checks that it can be fitted on partitions, before any is read.
    ///
    /// # Errors
    /// If it is not a coupled field with diagonal covariances, and as [`Recipe::settings`].
    pub fn check_mergeable(&self) -> Result<(), Error> {
        self.diagonal_field().map(drop)
    }

    /// The diagonal coupled field of all the rows in `statistics`. `sample` is some of those rows,
    /// with every class, on which this recipe fitted the draft that [summarised](Pipeline::summarise)
    /// them. Its classes may have been drawn at different rates.
    ///
    /// The sample chooses kappa, shrinkage and blend. The estimate, the novelty threshold and the
    /// sets come from folds of the sample, each predicted by the model of all other rows.
    ///
    /// # Errors
    /// If the statistics are not those of this sample's draft, or do not include the sample, and as
    /// [`Recipe::check_mergeable`] and [`Recipe::fit_with`].
    pub fn fit_merged(
        &self,
        sample: &Dataset,
        splitting: Splitting,
        statistics: &FieldStatistics,
    ) -> Result<Pipeline, Error> {
        let config = self.diagonal_field()?;
        if splitting.validation.is_some() {
            return Err(PartitionError::Validation.into());
        }
        let named = sample.labels.as_ref().ok_or(Error::NoLabels)?;
        let weighted = Dataset {
            features: sample.features.clone(),
            labels: Some(NamedLabels {
                labels: standing_for_all(named, &statistics.statistics)?,
                ..named.clone()
            }),
        };
        let table = Some(Arc::new(WholeTable {
            statistics: statistics.statistics.clone(),
            sample_labels: with_source_weights(named.labels.clone(), sample)?,
        }));
        let merged = Self {
            model: ModelChoice::Given(MergedField { config, table }.into()),
            options: Options::default(),
            paper: false,
            trains_on_every_row: !self.is_guarded(),
            ..self.clone()
        };
        let mut pipeline = merged.fit_with(&weighted, splitting, &mut quietly)?;
        if fingerprint(&pipeline.description) != statistics.fingerprint {
            return Err(PartitionError::OtherSample.into());
        }
        pipeline.settings = self.settings(false)?;
        pipeline.description.sample_rows = Some(sample.rows());
        pipeline.description.training_rows = statistics.rows();
        Ok(pipeline)
    }

    fn diagonal_field(&self) -> Result<Config, Error> {
        let settings = self.settings(false)?;
        let [only] = settings.members() else {
            return Err(PartitionError::NotDiagonalField.into());
        };
        let config = (&**only as &dyn Any).downcast_ref::<Config>();
        let diagonal = config.filter(|config| config.covariance == Covariance::Diagonal);
        Ok(diagonal.ok_or(PartitionError::NotDiagonalField)?.clone())
    }
}

/// The sample's labels, weighted so that each class weighs what it does in the whole table.
fn standing_for_all(sample: &NamedLabels, all: &Statistics) -> Result<Labels, Error> {
    let labels = &sample.labels;
    if labels.classes() != all.class_rows().len() {
        return Err(PartitionError::OtherSample.into());
    }
    let sampled_rows = labels.class_rows();
    for ((name, sampled), rows) in sample
        .classes
        .iter()
        .zip(&sampled_rows)
        .zip(all.class_rows())
    {
        if sampled > rows {
            let class = quoted(name).to_string();
            return Err(PartitionError::SampleNotIncluded { class }.into());
        }
    }
    let sampled_weights = labels.class_weights();
    let weight = |(row, &class): (usize, &u32)| {
        let factor = all.class_weights()[class as usize] / sampled_weights[class as usize];
        narrow(factor * f64::from(labels.weight(row)))
    };
    let weights = labels.indices().iter().enumerate().map(weight).collect();
    Ok(labels.clone().with_weights(weights)?)
}

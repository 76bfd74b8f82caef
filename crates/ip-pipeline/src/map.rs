//! Rows as points in a plane.

use ip_data::Features;
use ndarray::Array2;

use crate::error::Error;
use crate::pipeline::Pipeline;
use crate::principal_plane::principal_plane;

/// A log-probability below this counts as this.
const LEAST_LOG_PROBABILITY: f64 = -1e3;

/// Rows in the plane of their two main directions.
#[derive(Debug, Clone, PartialEq)]
pub struct Map {
    /// What the plane was cut from.
    pub space: &'static str,
    /// One a row.
    pub points: Vec<[f32; 2]>,
}

impl Pipeline {
    /// The first two principal components of the rows' latent means. A model that has none gives
    /// those of its network's output, or of its softened log-probabilities.
    ///
    /// # Errors
    /// As [`Pipeline::predict`].
    pub fn map(&self, features: &Features) -> Result<Map, Error> {
        let (space, values) = self.latent_points(features)?;
        Ok(Map {
            space,
            points: principal_plane(values),
        })
    }

    fn latent_points(&self, features: &Features) -> Result<(&'static str, Array2<f64>), Error> {
        let batch = self.stage().batch(features)?;
        if batch.rows() == 0 {
            return Ok(("nothing", Array2::zeros((0, 0))));
        }
        for member in self.model.members() {
            if let Some(points) = member.latent_points(&batch)? {
                return Ok(points);
            }
        }
        let predicted = self.blended(self.model.log_probabilities(&batch)?)?;
        let softened = predicted
            .view()
            .mapv(|log| log.max(LEAST_LOG_PROBABILITY).asinh());
        Ok(("the log-probabilities", softened))
    }
}

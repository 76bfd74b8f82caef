//! Rows as points in a plane.

use ip_data::Features;
use ip_nn::encode_all;
use ndarray::{Array2, s};

use crate::principal_plane::principal_plane;
use crate::{Error, Model, Pipeline};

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
        let views = self.views(features)?;
        let (space, values) = match (&self.model, self.model.posteriors().first()) {
            _ if views.for_network.row_count() == 0 => ("nothing", Array2::zeros((0, 0))),
            (_, Some(network)) => {
                let encoded = encode_all(network.encoder(), &*views.for_network)?;
                (
                    "the latent means",
                    encoded
                        .slice_move(s![.., ..network.memory().dimensions()])
                        .mapv(f64::from),
                )
            }
            (Model::Ipnn(model), _) => (
                "the latent scores",
                encode_all(model.encoder(), &*views.for_network)?.mapv(f64::from),
            ),
            _ => (
                "the log-probabilities",
                self.log_probabilities(features)?
                    .view()
                    .mapv(|log| log.max(-1e3).asinh()),
            ),
        };
        Ok(Map {
            space,
            points: principal_plane(values),
        })
    }
}

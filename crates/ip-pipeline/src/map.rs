//! Rows as points in a plane.

use ip_data::Features;
use ip_nn::encode_all;
use ndarray::{Array1, Array2, Axis, s};

use crate::{Error, Model, Pipeline};

const ITERATIONS: usize = 40;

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

/// By power iteration. A row counts by its direction once it is far out, so that a few wild rows
/// cannot claim the plane.
fn principal_plane(mut values: Array2<f64>) -> Vec<[f32; 2]> {
    if values.is_empty() {
        return Vec::new();
    }
    let quantile = |mut values: Vec<f64>, tenths: usize| {
        let place = values.len() * tenths / 10;
        *values.select_nth_unstable_by(place, f64::total_cmp).1
    };
    values -= &values.map_axis(Axis(0), |column| quantile(column.to_vec(), 5));
    let lengths = values.map_axis(Axis(1), |row| row.dot(&row).sqrt().max(f64::MIN_POSITIVE));
    let most = quantile(lengths.to_vec(), 9);
    let mut tamed = &values
        * &lengths
            .mapv(|length| (most / length).min(1.0))
            .insert_axis(Axis(1));
    tamed -= &tamed.mean_axis(Axis(0)).expect("some rows");
    let coordinates = [(); 2].map(|()| {
        let mut direction =
            Array1::from_shape_fn(values.ncols(), |place| (place as f64 + 1.0).sin());
        for _ in 0..ITERATIONS {
            direction = tamed.dot(&direction).dot(&tamed);
            direction /= direction.dot(&direction).sqrt().max(f64::MIN_POSITIVE);
        }
        tamed -= &tamed
            .dot(&direction)
            .insert_axis(Axis(1))
            .dot(&direction.view().insert_axis(Axis(0)));
        values.dot(&direction)
    });
    coordinates[0]
        .iter()
        .zip(&coordinates[1])
        .map(|(&x, &y)| [x as f32, y as f32])
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_plane_has_the_two_widest_directions_despite_a_wild_row() {
        let value = |(row, column): (usize, usize)| {
            [0.1, 9.0, 3.0][column] * (row as f64 * [1.3, 0.7, 2.9][column]).sin()
        };
        let mut values = Array2::from_shape_fn((400, 3), value);
        values[[0, 0]] = 1e9;
        let points = principal_plane(values.clone());
        assert!((1..400).all(|row| {
            (0..2).all(|axis| {
                (f64::from(points[row][axis].abs()) - values[[row, axis + 1]].abs()).abs() < 0.4
            })
        }));
    }
}

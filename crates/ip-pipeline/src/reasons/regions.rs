//! The contributions of an image's regions, measured from a blank image of its median colour.

use ip_data::{Features, ImageShape};
use ip_prob::Pixels;
use ndarray::{Array1, Array2, ArrayView1, Zip};

use super::walks::{log_odds, orders};
use crate::error::Error;
use crate::features::{Embedding, FeatureStage};
use crate::pipeline::Pipeline;

/// An image is cut into a grid with this many regions across and down. They are numbered line by
/// line, from the top left.
pub const REGIONS_A_SIDE: usize = 4;
const REGIONS: usize = REGIONS_A_SIDE * REGIONS_A_SIDE;

const LINES: [&str; REGIONS_A_SIDE] = ["top", "upper middle", "lower middle", "bottom"];
const PLACES: [&str; REGIONS_A_SIDE] = ["left", "centre left", "centre right", "right"];

/// The walks to an image, and the fewer that a convolutional encoder has time for.
const WALKS: usize = 16;
const WALKS_THROUGH_AN_ENCODER: usize = 8;

pub(super) fn names() -> Vec<String> {
    let of_line = |line| PLACES.map(|place| format!("{line}, {place}"));
    LINES.into_iter().flat_map(of_line).collect()
}

#[derive(Debug)]
pub(super) struct RegionReasons<'a> {
    pipeline: &'a Pipeline,
    /// The size at which the model sees an image.
    shape: ImageShape,
    /// The region of each of an image's values.
    regions: Array1<usize>,
    orders: Vec<Vec<usize>>,
}

impl<'a> RegionReasons<'a> {
    pub fn new(pipeline: &'a Pipeline, schema_shape: ImageShape) -> Self {
        let (shape, walks) = match pipeline.encoder() {
            Some(encoder) => (encoder.shape(), WALKS_THROUGH_AN_ENCODER),
            None => (schema_shape, WALKS),
        };
        let region_of = |place: usize| {
            let x = place % shape.width;
            let y = place / shape.width % shape.height;
            y * REGIONS_A_SIDE / shape.height * REGIONS_A_SIDE + x * REGIONS_A_SIDE / shape.width
        };
        Self {
            pipeline,
            shape,
            regions: (0..shape.values()).map(region_of).collect(),
            orders: orders(REGIONS, walks),
        }
    }

    /// For each of `classes`, the blank image's log-odds and each region's contribution.
    pub fn of_image(
        &self,
        images: &Features,
        row: usize,
        classes: ArrayView1<usize>,
    ) -> Result<(Array1<f64>, Array2<f64>), Error> {
        let image = images.pixels(&[row], self.shape)?.0;
        let stops = Features::Images(self.shape, self.stops(image.row(0)));
        // These images are of no use to the cache.
        let stage = FeatureStage {
            embedding: &Embedding::default(),
            ..self.pipeline.stage()
        };
        let predicted = self
            .pipeline
            .model
            .log_probabilities(&stage.batch(&stops)?)?;
        let predicted = self.pipeline.blended(predicted)?;
        let at_stop = |stop| classes.mapv(|class| log_odds(predicted.view().row(stop), class));

        let mut credits = Array2::zeros((classes.len(), REGIONS));
        for (walk, order) in self.orders.iter().enumerate() {
            let mut before = at_stop(0);
            for (turn, &region) in order.iter().enumerate() {
                let after = at_stop(1 + walk * REGIONS + turn);
                let mut credit = credits.column_mut(region);
                credit += &(&after - before);
                before = after;
            }
        }
        Ok((at_stop(0), credits / self.orders.len() as f64))
    }

    /// The blank image, and then the image after each step of each walk.
    fn stops(&self, image: ArrayView1<u8>) -> Pixels {
        let blank = self.blank(image);
        let mut stops = Array2::zeros((1 + self.orders.len() * REGIONS, image.len()));
        stops.row_mut(0).assign(&blank);
        for (walk, order) in self.orders.iter().enumerate() {
            let mut shown = blank.clone();
            for (turn, &next) in order.iter().enumerate() {
                let values = Zip::from(&mut shown).and(image).and(&self.regions);
                values.for_each(|shown, &level, &region| {
                    if region == next {
                        *shown = level;
                    }
                });
                stops.row_mut(1 + walk * REGIONS + turn).assign(&shown);
            }
        }
        Pixels(stops)
    }

    fn blank(&self, image: ArrayView1<u8>) -> Array1<u8> {
        let mut levels = image.to_vec();
        for channel in levels.chunks_mut(self.shape.height * self.shape.width) {
            let (_, &mut median, _) = channel.select_nth_unstable(channel.len() / 2);
            channel.fill(median);
        }
        levels.into()
    }
}

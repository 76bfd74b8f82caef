//! All that is known of one row's prediction.

use std::array;

use ip_data::Features;
use ip_prob::InvalidSetting;
use serde::Serialize;

use super::explainer::{Evidence, Explainer};
use super::outputs::Outputs;
use super::regions::REGIONS_A_SIDE;
use super::similar::{Neighbourhood, TrainingRow, Votes};
use crate::error::Error;
use crate::pipeline::Pipeline;

/// What lies behind one prediction.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Explanation {
    /// The most probable class. It is empty for an amount.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub prediction: String,
    /// The mean of an amount. The base and the contributions are then in its unit.
    #[serde(rename = "prediction", skip_serializing_if = "Option::is_none")]
    pub amount: Option<f64>,
    /// The next, if there are two.
    pub runner_up: Option<String>,
    /// The log-odds of the prediction, against all other classes. It is NaN for an amount.
    #[serde(skip_serializing_if = "is_nan")]
    pub log_odds: f64,
    /// The same for the background of a table, or for a blank image.
    pub base: f64,
    /// The largest contributions, in falling order of size. All of them sum to the log-odds less the
    /// base.
    pub features: Vec<Evidence>,
    /// For an image, the contribution of every region, line by line.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub regions: Option<[[f64; REGIONS_A_SIDE]; REGIONS_A_SIDE]>,
    /// The training rows that vote on the row, if the model has a memory.
    pub neighbourhood: Option<Neighbourhood>,
    /// The remembered rows that are most like it, the likest first. Each class has as many of them as
    /// its share of the vote.
    pub training_rows: Vec<TrainingRow>,
}

fn is_nan(value: &f64) -> bool {
    value.is_nan()
}

impl Pipeline {
    /// [`Explainer::explain`], for a single row.
    ///
    /// # Errors
    /// As that.
    pub fn explain(
        &self,
        features: &Features,
        row: usize,
        count: usize,
    ) -> Result<Explanation, Error> {
        self.explainer()?.explain(features, row, count)
    }
}

impl Explainer<'_> {
    /// Explains the prediction of one row, counted from 0, with at most `count` features and
    /// training rows.
    ///
    /// # Errors
    /// If there is no such row, and as [`Pipeline::predict`].
    pub fn explain(
        &self,
        features: &Features,
        row: usize,
        count: usize,
    ) -> Result<Explanation, Error> {
        let rows = features.inputs().row_count();
        InvalidSetting::check(row < rows, "the row", format_args!("below {rows}"), row)?;
        let pipeline = self.pipeline;
        let features = features.select(&[row]);
        let batch = pipeline.stage().batch(&features)?;
        let predicted = Outputs::of(pipeline, &batch)?;
        let outputs = predicted.all();
        let mut ranking = Vec::from_iter(0..outputs.len());
        ranking.sort_by(|&first, &second| outputs[[0, second]].total_cmp(&outputs[[0, first]]));
        let chosen = ranking[0];
        let output = outputs[[0, chosen]];
        let amount = pipeline.predicts_amounts().then_some(output);
        let classes = &pipeline.description.classes;

        let contributions = self.contributions(&features, &[chosen])?;
        let votes = Votes::on(&batch, pipeline)?;
        let region = |line, place| contributions.values[[0, line * REGIONS_A_SIDE + place]];
        let grid = |_| array::from_fn(|line| array::from_fn(|place| region(line, place)));
        Ok(Explanation {
            prediction: amount.map_or(classes[chosen].clone(), |_| String::new()),
            amount,
            runner_up: ranking.get(1).map(|&class| classes[class].clone()),
            log_odds: amount.map_or(output, |_| f64::NAN),
            base: contributions.base[0],
            features: self.strongest(&features, &contributions, count).remove(0),
            regions: features.image_shape().map(grid),
            neighbourhood: votes.neighbourhood(chosen),
            training_rows: votes.likest_rows(count),
        })
    }
}

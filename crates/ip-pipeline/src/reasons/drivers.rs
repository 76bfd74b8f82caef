//! What drives a model overall: each column's importance, and its effect along its values.

use ip_data::{Features, Table};
use ip_prob::LogProbabilities;
use ndarray::{Array2, ArrayView2, Axis, s};
use serde::Serialize;

use super::explainer::Explainer;
use super::outputs::Outputs;
use super::word_effects::{self, WordEffect};
use super::words;
use crate::cell::Cell;
use crate::error::Error;
use crate::value_groups::value_groups;

/// Drivers are measured on this many rows of a table, and on this many images.
const TABLE_ROWS: usize = 600;
const IMAGES: usize = 16;

/// A curve has about this many points, besides one for gaps.
const POINTS: usize = 10;

/// With more than two classes, the commonest so many have curves.
const MOST_CURVES: usize = 6;

/// The features of a model, as they bear on some rows.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Drivers {
    /// The number of rows that were explained. They are evenly spaced among all.
    pub rows: usize,
    /// The classes that effects are given for: the positive one of two, or else the commonest. For
    /// amounts it is the label alone, and log-odds give way to the mean.
    pub classes: Vec<String>,
    /// The most important first.
    pub features: Vec<Driver>,
}

/// One column, or one region of the images.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Driver {
    /// Its name.
    pub feature: String,
    /// The mean size of its contribution to the log-odds of the predicted class.
    pub importance: f64,
    /// Its share of all features' importance.
    pub share: f64,
    /// Its effect curve: rising numbers or the commonest categories, and then gaps. A text has its
    /// strongest words, and a region has none.
    pub effects: Vec<Effect>,
}

/// A column's mean contribution, over the rows that have about the same value.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Effect {
    /// Their median number, their category, or the word that they share.
    pub value: Cell,
    /// Their number.
    pub rows: usize,
    /// For each of [`Drivers::classes`], the mean contribution to its log-odds.
    pub contributions: Vec<f64>,
}

impl Effect {
    fn of_word(effect: WordEffect) -> Self {
        Self {
            value: Cell::Word(effect.word.into()),
            rows: effect.rows,
            contributions: effect.means,
        }
    }
}

impl Explainer<'_> {
    /// The importance and the effect of each feature, on a sample of the rows.
    ///
    /// # Errors
    /// If there are no rows, and as [`Pipeline::predict`](crate::Pipeline::predict).
    pub fn drivers(&self, features: &Features) -> Result<Drivers, Error> {
        let all_rows = features.inputs().row_count();
        let rows = all_rows.min(features.image_shape().map_or(TABLE_ROWS, |_| IMAGES));
        if rows == 0 {
            return Err(ip_eval::Error::NoRows.into());
        }
        let sample = Vec::from_iter((0..rows).map(|index| index * all_rows / rows));
        let sample = features.select(&sample);
        let predicted = Outputs::of(self.pipeline, &self.pipeline.stage().batch(&sample)?)?;
        let description = &self.pipeline.description;
        let (curves, names) = match &predicted {
            Outputs::Classes(logs) => (self.classes_with_curves(logs), &description.classes[..]),
            Outputs::Amounts(_) => (vec![0], std::slice::from_ref(&description.label)),
        };
        // Each row's first class is its prediction.
        let class_at = |(row, slot): (usize, usize)| match slot.checked_sub(1) {
            Some(curve) => curves[curve],
            None => predicted.top_class(row),
        };
        let classes = Array2::from_shape_fn((rows, 1 + curves.len()), class_at);
        let (_, contributions) = self.by_class(&sample, classes.view())?;

        let sizes = contributions.index_axis(Axis(1), 0).abs();
        let importances = sizes.sum_axis(Axis(0)) / rows as f64;
        let total = importances.sum().max(f64::MIN_POSITIVE);
        let places = self.places_in(&sample);
        let words_of = |slot: usize| {
            let contributions = contributions.index_axis(Axis(1), slot);
            words::of_rows(self.pipeline, &sample, classes.column(slot), contributions)
        };
        let words = (1..classes.ncols()).map(words_of);
        let words = words.collect::<Result<Vec<_>, _>>()?;
        let effects_of = |feature: usize| match places[feature] {
            Some((table, column)) => {
                effects(table, column, contributions.slice(s![.., 1.., feature]))
            }
            None => Vec::from_iter(
                word_effects::strongest(&words, feature)
                    .into_iter()
                    .map(Effect::of_word),
            ),
        };
        let driver = |(feature, name): (usize, &String)| Driver {
            feature: name.clone(),
            importance: importances[feature],
            share: importances[feature] / total,
            effects: effects_of(feature),
        };
        let mut drivers = Vec::from_iter(self.features().iter().enumerate().map(driver));
        drivers.sort_by(|first, second| second.importance.total_cmp(&first.importance));
        Ok(Drivers {
            rows,
            classes: curves.iter().map(|&class| names[class].clone()).collect(),
            features: drivers,
        })
    }

    fn classes_with_curves(&self, predicted: &LogProbabilities) -> Vec<usize> {
        let expected_rows = predicted.probabilities().sum_axis(Axis(0)).to_vec();
        let sizes = self.pipeline.class_frequencies().unwrap_or(&expected_rows);
        if let Some(class) = ip_eval::positive_class(sizes) {
            return vec![class];
        }
        let mut classes = Vec::from_iter(0..sizes.len());
        classes.sort_by(|&first, &second| sizes[second].total_cmp(&sizes[first]));
        classes.truncate(MOST_CURVES);
        classes.sort_unstable();
        classes
    }
}

/// `contributions` have one row for each of the table's, and one column a class.
fn effects(table: &Table, column: usize, contributions: ArrayView2<f64>) -> Vec<Effect> {
    let effect = |rows: Vec<usize>| {
        let totals = contributions.select(Axis(0), &rows).sum_axis(Axis(0));
        Effect {
            value: Cell::at(table, rows[rows.len() / 2], column),
            rows: rows.len(),
            contributions: (totals / rows.len() as f64).to_vec(),
        }
    };
    let points = value_groups(table, column, POINTS);
    points.into_iter().map(effect).collect()
}

//! The contributions to a model's log-odds, for tables and images alike.

use ip_data::{Features, Table};
use ip_prob::InvalidSetting;
use ndarray::{Array1, Array2, Array3, ArrayView2, Axis, aview1, s};
use serde::Serialize;

use super::columns::ColumnReasons;
use super::regions::{self, RegionReasons};
use super::words::{self, WordContribution};
use crate::cell::Cell;
use crate::error::Error;
use crate::pipeline::Pipeline;

const MOST_TABULATED_WORDS: usize = 100;

/// Finds the reasons for a model's predictions. Making one takes up to a second or two, so keep it
/// for all rows. A row's reasons do not depend on the other rows.
#[derive(Debug)]
pub struct Explainer<'a> {
    pub(super) pipeline: &'a Pipeline,
    method: Method<'a>,
    names: Vec<String>,
}

#[derive(Debug)]
enum Method<'a> {
    Columns(Box<ColumnReasons<'a>>),
    Regions(RegionReasons<'a>),
}

/// Shapley values of the whole model's log-odds of one class for each row, against all the others.
/// For amounts, they are those of the mean.
#[derive(Debug, Clone, PartialEq)]
pub struct Contributions {
    /// For each row, the log-odds that its contributions start from.
    pub base: Vec<f64>,
    /// One row a row, and one column for each of [`Explainer::features`]. With the base, a row sums
    /// to its log-odds.
    pub values: Array2<f64>,
    /// For each row, the words of its texts. Those of one column sum to that column's value.
    pub words: Vec<Vec<WordContribution>>,
}

/// A feature of a row, or one word of it.
struct Part<'a> {
    feature: usize,
    word: Option<&'a str>,
    value: f64,
}

impl<'a> Part<'a> {
    fn of_word(word: &'a WordContribution) -> Self {
        Self {
            feature: word.feature,
            word: Some(&word.word),
            value: word.value,
        }
    }
}

/// One feature's part in a prediction.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Evidence {
    /// The column, or the region of an image.
    pub feature: String,
    /// The row's cell, if the feature is one column. Of a text, it is one word.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<Cell>,
    /// Its contribution to the class's log-odds. Below 0, it speaks against the class.
    pub evidence: f64,
    /// That over the summed sizes of every feature's.
    pub share: f64,
}

impl Pipeline {
    /// What explains its predictions.
    ///
    /// # Errors
    /// If a member fails to predict.
    pub fn explainer(&self) -> Result<Explainer<'_>, Error> {
        let method = match self.description.schema.image_shape() {
            Some(shape) => Method::Regions(RegionReasons::new(self, shape)),
            None => Method::Columns(Box::new(ColumnReasons::new(self)?)),
        };
        let names = match &method {
            Method::Columns(reasons) => reasons.names(),
            Method::Regions(_) => regions::names(),
        };
        Ok(Explainer {
            pipeline: self,
            method,
            names,
        })
    }
}

impl Explainer<'_> {
    /// The names of the model's columns, in their order, or of an image's regions. Of more than 256
    /// columns, it has the strongest 255 and then the others as one. Text columns come last.
    pub fn features(&self) -> &[String] {
        &self.names
    }

    /// The contributions to the mean of each row's amount, in its own unit.
    ///
    /// # Errors
    /// As [`Pipeline::means`].
    pub fn contributions_to_means(&self, features: &Features) -> Result<Contributions, Error> {
        self.pipeline.regressor("a mean")?;
        self.contributions(features, &vec![0; features.inputs().row_count()])
    }

    /// The contributions to the log-odds of each row's class in `classes`.
    ///
    /// # Errors
    /// If there is not one of the model's classes for each row, and as [`Pipeline::predict`].
    pub fn contributions(
        &self,
        features: &Features,
        classes: &[usize],
    ) -> Result<Contributions, Error> {
        ip_prob::Error::check_count("classes", features.inputs().row_count(), classes.len())?;
        let count = match self.pipeline.description.amounts {
            Some(_) => 1,
            None => self.pipeline.description.classes.len(),
        };
        for &class in classes {
            InvalidSetting::check_range("the class", class, 0, count - 1)?;
        }
        let (base, values) = self.by_class(features, aview1(classes).insert_axis(Axis(1)))?;
        let values = values.index_axis_move(Axis(1), 0);
        Ok(Contributions {
            base: base.into_iter().collect(),
            words: words::of_rows(self.pipeline, features, aview1(classes), values.view())?,
            values,
        })
    }

    /// The most reasons that a table of them should have room for in each row.
    pub fn most_reasons(&self) -> usize {
        let text_columns = self.pipeline.description.schema.text_columns().len();
        self.names.len() + text_columns * (MOST_TABULATED_WORDS - 1)
    }

    /// Each row's `count` largest contributions, the largest first. A text counts word by word, so
    /// some rows may have fewer than others.
    pub fn strongest(
        &self,
        features: &Features,
        contributions: &Contributions,
        count: usize,
    ) -> Vec<Vec<Evidence>> {
        let places = self.places_in(features);
        let schema = &self.pipeline.description.schema;
        let first_text = self.names.len() - schema.text_columns().len();
        let has_words = words::model_of(self.pipeline).is_some();
        let of_row = |row: usize| {
            let values = contributions.values.row(row);
            let words = &contributions.words[row];
            let is_whole = |&feature: &usize| words.iter().all(|word| word.feature != feature);
            let whole = (0..values.len()).filter(is_whole).map(|feature| Part {
                feature,
                word: None,
                value: values[feature],
            });
            let mut parts = Vec::from_iter(whole.chain(words.iter().map(Part::of_word)));
            let sizes = Array1::from_iter(parts.iter().map(|part| part.value.abs()));
            let total = sizes.sum().max(f64::MIN_POSITIVE);
            parts.sort_by(|first, second| second.value.abs().total_cmp(&first.value.abs()));
            let cell = |part: &Part| match (part.word, places[part.feature]) {
                (Some(word), _) => Some(Cell::Word(word.into())),
                (None, Some((table, column))) => Some(Cell::at(table, row, column)),
                (None, None) => (has_words && part.feature >= first_text).then_some(Cell::Missing),
            };
            let evidence = |part: &Part| Evidence {
                feature: self.names[part.feature].clone(),
                value: cell(part),
                evidence: part.value,
                share: part.value / total,
            };
            parts.iter().take(count).map(evidence).collect()
        };
        (0..contributions.values.nrows()).map(of_row).collect()
    }

    /// The bases and the contributions: by row, by each of that row's `classes`, and by feature.
    pub(super) fn by_class(
        &self,
        features: &Features,
        classes: ArrayView2<usize>,
    ) -> Result<(Array2<f64>, Array3<f64>), Error> {
        let reasons = match &self.method {
            Method::Columns(reasons) => {
                let batch = self.pipeline.stage().batch(features)?;
                let values = reasons.contributions(&batch, classes)?;
                return Ok((classes.mapv(|class| reasons.base(class)), values));
            }
            Method::Regions(reasons) => reasons,
        };
        // What the model would refuse to predict must not be stretched to fit.
        self.pipeline.log_probabilities(&features.select(&[]))?;
        let mut bases = Array2::zeros(classes.dim());
        let mut values = Array3::zeros((classes.nrows(), classes.ncols(), self.names.len()));
        for (row, classes) in classes.outer_iter().enumerate() {
            let (base, credits) = reasons.of_image(features, row, classes)?;
            bases.row_mut(row).assign(&base);
            values.slice_mut(s![row, .., ..]).assign(&credits);
        }
        Ok((bases, values))
    }

    /// For each feature that is one column, the table and its place there.
    pub(super) fn places_in<'t>(&self, features: &'t Features) -> Vec<Option<(&'t Table, usize)>> {
        let place_of = |name: &String| {
            let Features::Table(table) = features else {
                return None;
            };
            Some((table, table.names.iter().position(|own| own == name)?))
        };
        self.names.iter().map(place_of).collect()
    }
}

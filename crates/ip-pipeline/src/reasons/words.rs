//! The contribution of a text column, shared among its words.
//!
//! The linear model of text says how much each word weighs against the others. The whole model says
//! what they sum to, and how far its prediction moves when a word is deleted.

use ip_data::Features;
use ip_prob::log_sum_exp;
use ip_text::{Change, Model, Terms, Word, rescale, without_word};
use ndarray::{ArrayView1, ArrayView2};
use rayon::prelude::*;

use super::outputs::Outputs;
use crate::amounts::Regressor;
use crate::batch::Batch;
use crate::error::Error;
use crate::features::text_columns;
use crate::members::text::Text;
use crate::pipeline::Pipeline;

/// One word's part in the contribution of a text column.
#[derive(Debug, Clone, PartialEq)]
pub struct WordContribution {
    /// The column's place among [`Explainer::features`](crate::Explainer::features).
    pub feature: usize,
    /// In lower case. It may be a mark, such as `!`.
    pub word: String,
    /// Its contribution, wherever it stands in the text.
    pub value: f64,
}

/// A number for each row that rests on a model of text, such as a class's log-odds or a mean.
struct Explained<'a> {
    model: &'a Model,
    batch: &'a Batch<'a>,
    /// By text column and row.
    texts: Vec<Vec<&'a str>>,
    /// For each row, how its number grows with each of the model's scores.
    directions: Vec<Vec<f64>>,
    /// The numbers of the same rows, perhaps with other texts.
    predict: &'a dyn Fn(&Batch) -> Result<Vec<f64>, Error>,
}

pub(super) fn model_of(pipeline: &Pipeline) -> Option<&Model> {
    match pipeline.model.member::<Regressor>() {
        Some(regressor) => regressor.text_model(),
        None => pipeline.model.member().map(|text: &Text| &text.model),
    }
}

/// For each row, the words of every text column. `contributions` are by row and feature, and the
/// text columns are the last features.
pub(super) fn of_rows(
    pipeline: &Pipeline,
    features: &Features,
    classes: ArrayView1<usize>,
    contributions: ArrayView2<f64>,
) -> Result<Vec<Vec<WordContribution>>, Error> {
    let mut by_row = vec![Vec::new(); classes.len()];
    let Some(model) = model_of(pipeline) else {
        return Ok(by_row);
    };
    let batch = pipeline.stage().batch(features)?;
    let scores = model.scores(batch.texts());
    let rows = scores.outer_iter().zip(classes);
    let predict = |batch: &Batch| {
        let predicted = Outputs::of(pipeline, batch)?;
        let of_row = |(row, &class)| predicted.at(row, class);
        Ok(classes.iter().enumerate().map(of_row).collect())
    };
    let direction = |(scores, &class)| match pipeline.description.amounts {
        Some(_) => vec![1.0],
        None => direction(scores, class),
    };
    let explained = Explained {
        model,
        batch: &batch,
        texts: text_columns(&pipeline.description.schema, features)?,
        directions: Vec::from_iter(rows.map(direction)),
        predict: &predict,
    };
    let first_feature = contributions.ncols() - explained.texts.len();
    for (column, feature) in (first_feature..contributions.ncols()).enumerate() {
        let words = explained.words(column, contributions.column(feature))?;
        for (all, words) in by_row.iter_mut().zip(words) {
            all.extend(words.into_iter().map(|word| WordContribution {
                feature,
                word: word.text,
                value: word.credit,
            }));
        }
    }
    Ok(by_row)
}

/// The gradient of a class's log-odds by the scores.
fn direction(scores: ArrayView1<f64>, class: usize) -> Vec<f64> {
    if scores.len() == 1 {
        return vec![if class == 0 { -1.0 } else { 1.0 }];
    }
    let others = (0..scores.len()).filter(|&other| other != class);
    let normaliser = log_sum_exp(others.map(|other| scores[other]));
    let mut direction = Vec::from_iter(scores.iter().map(|score| -(score - normaliser).exp()));
    direction[class] = 1.0;
    direction
}

impl Explained<'_> {
    /// Each row's words in a column. Their credits sum to the row's part of `totals`.
    fn words(&self, column: usize, totals: ArrayView1<f64>) -> Result<Vec<Vec<Word>>, Error> {
        let model = self.model;
        let rows = self.texts[column].par_iter().zip(&self.directions);
        let words = rows.map(|(text, direction)| model.words(text, column, direction));
        let mut words: Vec<_> = words.collect();

        let before = (self.predict)(self.batch)?;
        let of_supporters = self.delete_strongest(column, &words, 1.0, &before)?;
        let of_opponents = self.delete_strongest(column, &words, -1.0, &before)?;
        for (row, words) in words.iter_mut().enumerate() {
            rescale(words, totals[row], &[of_supporters[row], of_opponents[row]]);
        }
        Ok(words)
    }

    /// What becomes of each row without the word whose credit is largest in the sense of `sign`.
    fn delete_strongest(
        &self,
        column: usize,
        words: &[Vec<Word>],
        sign: f64,
        before: &[f64],
    ) -> Result<Vec<Change>, Error> {
        let strength = |word: &Word| sign * word.credit;
        let shorten = |(text, words): (&&str, &Vec<Word>)| {
            let strongest = (words.iter()).max_by(|a, b| strength(a).total_cmp(&strength(b)));
            strongest.map_or_default(|word| without_word(text, word))
        };
        let shorter = Vec::from_iter(self.texts[column].iter().zip(words).map(shorten));
        let mut texts = self.texts.clone();
        texts[column] = shorter.iter().map(String::as_str).collect();

        let rows = Vec::from_iter(0..shorter.len());
        let terms = Terms::of_columns(rows.len(), &texts);
        let after = (self.predict)(&self.batch.select(&rows).with_texts(terms))?;
        let Self {
            model, directions, ..
        } = self;
        let change = |row: usize| {
            let whole: f64 = words[row].iter().map(|word| word.credit).sum();
            Change {
                credit: model.total_credit(&shorter[row], column, &directions[row]) - whole,
                prediction: after[row] - before[row],
            }
        };
        Ok((0..rows.len()).into_par_iter().map(change).collect())
    }
}

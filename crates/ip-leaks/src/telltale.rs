//! Columns that all but give the label away on their own.

use ip_prob::{Inputs, Labels, Splitter};
use ndarray::ArrayView1;
use rayon::prelude::*;

use crate::hashing::HashMap;
use crate::sample::{self, Sample};

const SAMPLE_ROWS: usize = 4000;

/// A telltale column leaves at most one in this many of the errors of always naming the commonest
/// class, of which there must be at least this many.
const ERROR_RATIO: usize = 10;

/// A column that predicts the label almost perfectly by itself.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Telltale {
    /// Its place, from 0.
    pub column: usize,
    /// The accuracy of the nearest value in it, in two-fold cross-validation on a sample.
    pub accuracy: f64,
}

/// The telltale columns, the most accurate first. The splitter's groups stay together, so that a
/// copy cannot pass for a prediction.
pub fn telltale_columns(
    inputs: &dyn Inputs,
    labels: &Labels,
    splitter: &Splitter,
) -> Vec<Telltale> {
    let sample = Sample::of(inputs, &Vec::from_iter(0..labels.rows()), SAMPLE_ROWS);
    let labels = labels.select(&sample.rows);
    let by_group = match splitter.groups() {
        Some(groups) => Splitter::default()
            .with_groups(&Vec::from_iter(sample.rows.iter().map(|&row| groups[row]))),
        None => Splitter::default(),
    };
    let folds = by_group.folds(&labels, 2, 2, 0);
    let judged = Vec::from_iter(folds.iter().flat_map(|fold| fold.held_out.iter().copied()));
    let commonest = labels
        .select(&judged)
        .class_rows()
        .into_iter()
        .max()
        .unwrap_or(0);
    let baseline_errors = judged.len() - commonest;
    if baseline_errors < ERROR_RATIO {
        return Vec::new();
    }

    let judge = |column: usize| {
        let values = sample.values.column(column);
        let mut errors = 0;
        for fold in &folds {
            let rule = Rule::fit(values, labels.indices(), &fold.training);
            let is_wrong = |&&row: &&usize| {
                rule.predict(values[row], sample.is_categorical[column])
                    != Some(labels.indices()[row])
            };
            errors += fold.held_out.iter().filter(is_wrong).count();
        }
        let accuracy = 1.0 - errors as f64 / judged.len() as f64;
        (errors * ERROR_RATIO <= baseline_errors).then_some(Telltale { column, accuracy })
    };
    let mut telltales: Vec<Telltale> = (0..inputs.width())
        .into_par_iter()
        .filter_map(judge)
        .collect();
    telltales.sort_by(|first, second| second.accuracy.total_cmp(&first.accuracy));
    telltales
}

/// The commonest class at each value of a column, in rising order. A missing value comes last.
struct Rule(Vec<(f64, u32)>);

impl Rule {
    fn fit(values: ArrayView1<f64>, classes: &[u32], rows: &[usize]) -> Self {
        let mut counts: HashMap<(u64, u32), usize> = HashMap::default();
        for &row in rows {
            *counts
                .entry((sample::bits(values[row]), classes[row]))
                .or_default() += 1;
        }
        let mut entries = Vec::from_iter(
            counts
                .into_iter()
                .map(|((bits, class), count)| (f64::from_bits(bits), count, class)),
        );
        entries
            .sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(b.1.cmp(&a.1)).then(a.2.cmp(&b.2)));
        entries.dedup_by_key(|entry| entry.0.to_bits());
        Self(
            entries
                .into_iter()
                .map(|(value, _, class)| (value, class))
                .collect(),
        )
    }

    fn predict(&self, value: f64, is_categorical: bool) -> Option<u32> {
        let value = f64::from_bits(sample::bits(value));
        match self
            .0
            .binary_search_by(|(known, _)| known.total_cmp(&value))
        {
            Ok(place) => Some(self.0[place].1),
            Err(_) if is_categorical || value.is_nan() => None,
            Err(place) => {
                let beside = &self.0[place.saturating_sub(1)..self.0.len().min(place + 1)];
                let nearest = beside
                    .iter()
                    .min_by(|a, b| (a.0 - value).abs().total_cmp(&(b.0 - value).abs()));
                nearest.map(|&(_, class)| class)
            }
        }
    }
}

//! Combining the predictions of models that were fitted apart, by the coupled Bayes rule.

use std::collections::BTreeSet;

use coupled::bayes;
use ip_data::{NamedLabels, Scored, match_names};
use ip_prob::{Labels, LogProbabilities};
use ndarray::Axis;

/// The most labelled rows that kappa is fitted on.
const MOST_FITTED_ROWS: usize = 20_000;

/// In a fitted prior, a class that no labelled row has counts as this many rows.
const ROWS_OF_AN_ABSENT_CLASS: f64 = 0.5;

/// The shares of a given prior may be rounded, so their sum may be this far from 1.
const PRIOR_TOLERANCE: f64 = 0.02;

/// Why tables of predictions cannot be fused. Tables and rows count from 0, and from 1 in messages.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message describes its variant and fields")]
pub enum FusionError {
    #[error("there are no tables of predictions")]
    NoTables,
    #[error("table {} does not match the first: {difference}", table + 1)]
    Misaligned {
        table: usize,
        difference: Misalignment,
    },
    #[error("row {} is labelled {:?} in table {} but {:?} in table {}", row + 1, labels[0], tables[0] + 1, labels[1], tables[1] + 1)]
    LabelsDiffer {
        row: usize,
        tables: [usize; 2],
        labels: [String; 2],
    },
    #[error("row {} has the label {label:?}, for which there is no column of probabilities", row + 1)]
    UnknownLabel { row: usize, label: String },
    #[error("no row has a label to fit kappa or the prior on")]
    NoLabelledRows,
    #[error("the prior must name each class once, with shares above 0 that sum to 1")]
    InvalidPrior,
    #[error(transparent)]
    Coupled(#[from] coupled::Error),
    #[error(transparent)]
    Values(#[from] ip_prob::Error),
}

/// How a table of predictions differs from the first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each message describes its variant and fields")]
pub enum Misalignment {
    #[error("it has {found} rows instead of {expected}")]
    RowCount { expected: usize, found: usize },
    #[error("other rows lack a prediction")]
    SkippedRows,
    #[error("its row numbers are in another order from row {} on", row + 1)]
    RowOrder { row: usize },
    #[error("it has other classes")]
    Classes,
}

/// The parameters of the coupled Bayes rule.
#[derive(Debug, Clone, PartialEq)]
pub struct FusionRule {
    /// The coupling: 0 for independent models, and below 0 the more they have in common.
    pub kappa: f64,
    /// The weight of each class among the rows that the models were trained on. Only the ratios
    /// matter.
    pub prior: Vec<f64>,
}

/// Several models' predictions for the same rows, with their classes matched by name.
#[derive(Debug, Clone)]
pub struct Fusion<'a> {
    classes: &'a [String],
    /// Each table's predictions, with their columns in the order of `classes`.
    models: Vec<LogProbabilities>,
    labels: Option<&'a NamedLabels>,
    labelled_rows: Vec<usize>,
    /// The class of each of `labelled_rows`.
    truth: Labels,
}

impl<'a> Fusion<'a> {
    /// Lines the tables up with the first. Any of them may have labels, and those may have gaps.
    ///
    /// # Errors
    /// If there are no tables, they differ in their rows, classes or labels, or a label is none of
    /// the classes.
    pub fn new(tables: &'a [Scored]) -> Result<Self, FusionError> {
        let first = tables.first().ok_or(FusionError::NoTables)?;
        let mut models = Vec::new();
        for (table, scored) in tables.iter().enumerate() {
            let misaligned = |difference| FusionError::Misaligned { table, difference };
            check_same_rows(scored, first).map_err(misaligned)?;
            let columns = class_columns(scored, &first.classes).map_err(misaligned)?;
            let scores = scored.log_probabilities.view().select(Axis(1), &columns);
            models.push(LogProbabilities::from_scores(scores)?);
        }
        let labels = agreed_labels(tables)?;
        let (labelled_rows, truth) = labelled_rows(labels, &first.classes)?;
        Ok(Self {
            classes: &first.classes,
            models,
            labels,
            labelled_rows,
            truth,
        })
    }

    /// The classes, as the first table names and orders them.
    pub fn classes(&self) -> &'a [String] {
        self.classes
    }

    /// The labels of the first table that has any.
    pub fn labels(&self) -> Option<&'a NamedLabels> {
        self.labels
    }

    /// The rows that have a label.
    pub fn labelled_rows(&self) -> &[usize] {
        &self.labelled_rows
    }

    /// The rule with this kappa and prior. What is not given is fitted on the labelled rows. A
    /// prior has the name and the share of each class, in any order.
    ///
    /// # Errors
    /// If something must be fitted but no row has a label, or the prior is not a distribution over
    /// the classes.
    pub fn fit(
        &self,
        kappa: Option<f64>,
        prior: Option<&[(String, f64)]>,
    ) -> Result<FusionRule, FusionError> {
        let needs_labels = kappa.is_none() || prior.is_none();
        if needs_labels && self.labelled_rows.is_empty() {
            return Err(FusionError::NoLabelledRows);
        }
        let prior = match prior {
            Some(shares) => ordered_prior(shares, self.classes)?,
            None => self.fit_prior(),
        };
        let kappa = match kappa {
            Some(kappa) => kappa,
            None => self.fit_kappa(&prior)?,
        };
        Ok(FusionRule { kappa, prior })
    }

    /// The fused predictions, one column for each of [`Fusion::classes`].
    ///
    /// # Errors
    /// As [`coupled::bayes::fuse`].
    pub fn apply(&self, rule: &FusionRule) -> Result<LogProbabilities, FusionError> {
        let models = Vec::from_iter(&self.models);
        Ok(bayes::fuse(&models, &rule.prior, rule.kappa)?)
    }

    fn fit_prior(&self) -> Vec<f64> {
        let weight = |rows: usize| (rows as f64).max(ROWS_OF_AN_ABSENT_CLASS);
        self.truth.class_rows().into_iter().map(weight).collect()
    }

    fn fit_kappa(&self, prior: &[f64]) -> Result<f64, coupled::Error> {
        let count = self.labelled_rows.len();
        let sample = Vec::from_iter((0..count).step_by(count.div_ceil(MOST_FITTED_ROWS)));
        let rows = Vec::from_iter(sample.iter().map(|&place| self.labelled_rows[place]));
        let models = Vec::from_iter(self.models.iter().map(|model| model.select(&rows)));
        bayes::fit_kappa(&Vec::from_iter(&models), prior, &self.truth.select(&sample))
    }
}

fn check_same_rows(table: &Scored, first: &Scored) -> Result<(), Misalignment> {
    let expected = first.log_probabilities.rows();
    let found = table.log_probabilities.rows();
    if found != expected {
        return Err(Misalignment::RowCount { expected, found });
    }
    // A tool may leave no trace of the rows that it skipped.
    let both_skip = !table.skipped_rows.is_empty() && !first.skipped_rows.is_empty();
    if both_skip && table.skipped_rows != first.skipped_rows {
        return Err(Misalignment::SkippedRows);
    }
    if let (Some(own), Some(theirs)) = (&table.row_numbers, &first.row_numbers) {
        // One tool may count from 0 and another from 1.
        let has_moved = |&row: &usize| own[row] - own[0] != theirs[row] - theirs[0];
        if let Some(row) = (0..own.len().min(theirs.len())).find(has_moved) {
            return Err(Misalignment::RowOrder { row });
        }
    }
    Ok(())
}

/// The table's column for each of `classes`. Every column must be used exactly once.
fn class_columns(table: &Scored, classes: &[String]) -> Result<Vec<usize>, Misalignment> {
    let matches = match_names(classes, &table.classes);
    let columns = Vec::from_iter(matches.into_iter().flatten());
    let distinct = BTreeSet::from_iter(&columns).len();
    if distinct == classes.len() && distinct == table.classes.len() {
        Ok(columns)
    } else {
        Err(Misalignment::Classes)
    }
}

/// A row's label, which is empty where it has none.
fn label_of(named: &NamedLabels, row: usize) -> &str {
    &named.classes[named.labels.indices()[row] as usize]
}

/// The labels of the first table that has any. Later tables' labels must agree with them.
fn agreed_labels(tables: &[Scored]) -> Result<Option<&NamedLabels>, FusionError> {
    let mut labelled_tables = tables
        .iter()
        .enumerate()
        .filter_map(|(table, scored)| Some((table, scored.labels.as_ref()?)));
    let Some((first_table, first)) = labelled_tables.next() else {
        return Ok(None);
    };
    for (table, other) in labelled_tables {
        let renumbered = other.among(&first.classes)?;
        let differs = |&row: &usize| {
            renumbered.indices()[row] != first.labels.indices()[row]
                && !label_of(first, row).is_empty()
                && !label_of(other, row).is_empty()
        };
        if let Some(row) = (0..renumbered.rows()).find(differs) {
            return Err(FusionError::LabelsDiffer {
                row,
                tables: [first_table, table],
                labels: [label_of(first, row).into(), label_of(other, row).into()],
            });
        }
    }
    Ok(Some(first))
}

/// The rows that have a label, and their places among `classes`.
fn labelled_rows(
    labels: Option<&NamedLabels>,
    classes: &[String],
) -> Result<(Vec<usize>, Labels), FusionError> {
    let mut rows = Vec::new();
    let mut indices = Vec::new();
    if let Some(named) = labels {
        let places = match_names(&named.classes, classes);
        for (row, &class) in named.labels.indices().iter().enumerate() {
            let label = label_of(named, row);
            if label.is_empty() {
                continue;
            }
            let Some(place) = places[class as usize] else {
                let label = label.into();
                return Err(FusionError::UnknownLabel { row, label });
            };
            rows.push(row);
            indices.push(place as u32);
        }
    }
    Ok((rows, Labels::new(indices, classes.len())?))
}

/// Named shares, in the order of `classes`.
fn ordered_prior(shares: &[(String, f64)], classes: &[String]) -> Result<Vec<f64>, FusionError> {
    let names = Vec::from_iter(shares.iter().map(|(name, _)| name.clone()));
    let places = match_names(classes, &names).into_iter().flatten();
    let prior = Vec::from_iter(places.map(|place| shares[place].1));
    let names_each_class = prior.len() == classes.len() && shares.len() == classes.len();
    let is_positive = prior.iter().all(|&share| share > 0.0);
    let sums_to_one = (prior.iter().sum::<f64>() - 1.0).abs() < PRIOR_TOLERANCE;
    if names_each_class && is_positive && sums_to_one {
        Ok(prior)
    } else {
        Err(FusionError::InvalidPrior)
    }
}

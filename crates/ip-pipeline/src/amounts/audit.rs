//! The search for wrong amounts.

use ip_amounts::Remembered;
use ip_data::Dataset;
use ip_nn::Observer;
use rayon::prelude::*;
use serde::Serialize;

use super::config::RegressionConfig;
use super::wrong_labels;
use crate::error::Error;
use crate::findings::Findings;
use crate::recipe::Recipe;
use crate::splitting::Splitting;
use crate::task::{ImageTask, Task};
use crate::training_set::{LEAST_ROWS, TrainingSet, without_bands};

const FOLDS: usize = 5;

/// An amount stands out if fewer than this many of the table's rows would be as far out by chance.
const EXPECTED_ROWS: f64 = 0.01;

/// Every row's amount beside what the other rows suggest.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct AmountAudit {
    /// Every row, the most suspect first.
    pub rows: Vec<AuditedAmount>,
    /// How many of the first rows are too far out for chance.
    pub outliers: usize,
    /// The rows that were held out together, and any column that gives the amount away.
    pub findings: Findings,
}

/// One row's amount and its out-of-fold prediction.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct AuditedAmount {
    /// Its place in the dataset, from 0. [`Dataset::record_of`] gives its place in the file.
    pub row: usize,
    /// The amount that it has.
    pub label: f64,
    /// Its predicted mean.
    pub suggested: f64,
    /// The chance of an amount that is at least as far out, on either side.
    pub p_label: f64,
}

impl Recipe {
    /// [`Recipe::audit_with`] for amounts.
    ///
    /// # Errors
    /// As [`Recipe::fit`], or if there are too few rows or groups.
    pub fn audit_amounts(
        &self,
        data: &Dataset,
        splitting: Splitting,
        observer: &mut Observer,
    ) -> Result<AmountAudit, Error> {
        data.amounts().ok_or_else(wrong_labels)?;
        let splitting = Splitting {
            times: None,
            validation: None,
            ..splitting
        };
        self.with_training_set(data, splitting, |settings, set, findings| {
            let mut settings = settings.clone();
            let config = settings.member_mut().expect("settings for amounts");
            let rows = ranked(config, set, observer)?;
            let is_outlier =
                |row: &&AuditedAmount| row.p_label * (rows.len() as f64) < EXPECTED_ROWS;
            Ok(AmountAudit {
                outliers: rows.iter().take_while(is_outlier).count(),
                rows,
                findings,
            })
        })
    }
}

fn ranked(
    config: &RegressionConfig,
    set: &TrainingSet,
    observer: &mut Observer,
) -> Result<Vec<AuditedAmount>, Error> {
    let rows = set.all_rows();
    // As one class, so that every row is held out, even if it is alone in its band.
    let unstratified = TrainingSet {
        labels: &without_bands(set.labels.clone()),
        ..*set
    };
    let folds = unstratified.folds_by(&set.by_groups(), &rows, FOLDS, FOLDS, config.seed);
    if rows.len() < LEAST_ROWS || folds.is_empty() {
        return Err(Error::TooFewToAudit);
    }
    let task = Task {
        set,
        rows: &rows,
        folds: &folds,
        images: ImageTask::default(),
    };
    let fitted = config.fit_folds(&task, observer)?;
    let posterior = &fitted.regression.posterior;
    let audited = |own: &Remembered| {
        let distribution = posterior.at_without(own.estimate, Some(own.row));
        AuditedAmount {
            row: own.row as usize,
            label: own.amount,
            suggested: posterior.shape().bounded(own.estimate.mean),
            p_label: distribution.p_value(own.amount),
        }
    };
    let mut rows: Vec<_> = fitted.held_out.par_iter().map(audited).collect();
    // Wild amounts all have a chance of 0, and the wildest come first.
    let error = |row: &AuditedAmount| (row.label - row.suggested).abs();
    rows.sort_by(|first, second| {
        let by_error = error(second).total_cmp(&error(first));
        first.p_label.total_cmp(&second.p_label).then(by_error)
    });
    Ok(rows)
}

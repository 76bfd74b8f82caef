//! The search for wrong labels.

use ip_data::Dataset;
use ip_nn::{Observer, quietly};
use ip_prob::{InvalidSetting, Labels, LogProbabilities};
use serde::Serialize;

use crate::error::Error;
use crate::findings::Findings;
use crate::recipe::Recipe;
use crate::splitting::Splitting;

/// The rate of wrong labels is read from the rows that the model is surest of: one in this many.
const SUREST_ONE_IN: usize = 5;

/// Jeffreys' prior. With a rate of 0, not even the most blatant error would count.
const IMAGINED_ERRORS: f64 = 0.5;

/// Every row's label beside what the other rows suggest.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct LabelAudit {
    /// The name of each class.
    pub classes: Vec<String>,
    /// Every row, the most suspect first.
    pub rows: Vec<AuditedRow>,
    /// How many of the first rows are more likely wrong than right. None if the predictions are
    /// no better than the class frequencies, so that the order means little.
    pub likely_wrong: Option<usize>,
    /// The classes whose rows are too few or too closely related to vouch for each other. Those
    /// rows are predicted without their class, and so are among the most suspect.
    pub lone_classes: Vec<usize>,
    /// The rows that were held out together, and any column that gives the label away.
    pub findings: Findings,
}

/// One row's label and its out-of-fold prediction.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct AuditedRow {
    /// Its place in the dataset, from 0. [`Dataset::record_of`] gives its place in the file.
    pub row: usize,
    /// The class that it has.
    pub label: usize,
    /// Its most probable class, which for most rows is the label.
    pub suggested: usize,
    /// The probability of its label.
    pub p_label: f64,
    /// The probability of the suggested class.
    pub p_suggested: f64,
}

impl Recipe {
    /// Looks for wrong labels. Each row is predicted by models of this recipe that have learnt
    /// neither it nor the rows related to it.
    ///
    /// # Errors
    /// As [`Recipe::fit`], or if the recipe holds no rows out, or there are too few rows or classes.
    pub fn audit(&self, data: &Dataset) -> Result<LabelAudit, Error> {
        self.audit_with(data, Splitting::default(), &mut quietly)
    }

    /// [`Recipe::audit`] with groups, and an observer of the training. Times and validation rows
    /// play no part, since every row must be held out once.
    ///
    /// # Errors
    /// As [`Recipe::audit`].
    pub fn audit_with(
        &self,
        data: &Dataset,
        splitting: Splitting,
        observer: &mut Observer,
    ) -> Result<LabelAudit, Error> {
        self.check_can_audit()?;
        if data.amounts().is_some() {
            return Err(Error::NeedsClasses { what: "`audit`" });
        }
        let named = data.labels.as_ref().ok_or(Error::NoLabels)?;
        let splitting = Splitting {
            times: None,
            validation: None,
            ..splitting
        };
        let out_of_fold = self.predict_out_of_fold(data, splitting, observer)?;
        let rows = ranked(&out_of_fold.predicted, &named.labels);

        let class_rows = named.labels.class_rows();
        let lone_rows = named.labels.select(&out_of_fold.lone_rows).class_rows();
        let is_lone =
            |&class: &usize| lone_rows[class] > 0 && lone_rows[class] == class_rows[class];
        let likely_wrong = || count_likely_wrong(&rows, named.classes.len());
        Ok(LabelAudit {
            classes: named.classes.clone(),
            likely_wrong: out_of_fold.beats_baseline.then(likely_wrong),
            lone_classes: (0..class_rows.len()).filter(is_lone).collect(),
            rows,
            findings: out_of_fold.findings,
        })
    }

    fn check_can_audit(&self) -> Result<(), Error> {
        InvalidSetting::check(self.is_guarded(), "recipe", "default for an audit", "paper")?;
        if self.images.encoder_learns() {
            let settings = self.settings(true)?;
            let requirement = "cipnn, cipae or ipnn for an audit that trains the encoder";
            InvalidSetting::check(
                settings.can_hold_out(),
                "model",
                requirement,
                settings.name(),
            )?;
        }
        Ok(())
    }
}

/// The rows in rising order of their label's probability, and in their own order where that ties.
fn ranked(predicted: &LogProbabilities, labels: &Labels) -> Vec<AuditedRow> {
    let logs = predicted.view();
    let label_of = |row: usize| labels.indices()[row] as usize;
    let mut order = Vec::from_iter(0..labels.rows());
    order.sort_by(|&a, &b| logs[[a, label_of(a)]].total_cmp(&logs[[b, label_of(b)]]));
    let audited = |row: usize| {
        let suggested = predicted.top_class(row);
        AuditedRow {
            row,
            label: label_of(row),
            suggested,
            p_label: logs[[row, label_of(row)]].exp(),
            p_suggested: logs[[row, suggested]].exp(),
        }
    };
    order.into_iter().map(audited).collect()
}

/// The share of the labels that the model disputes where it is surest. Overlap between the classes
/// explains the fewest disputes there.
fn error_rate(rows: &[AuditedRow]) -> f64 {
    let mut surest = rows.to_vec();
    // Ties go by the rows' places, since the given order would put the disputed ones first.
    surest.sort_by(|a, b| {
        b.p_suggested
            .total_cmp(&a.p_suggested)
            .then(a.row.cmp(&b.row))
    });
    surest.truncate(rows.len().div_ceil(SUREST_ONE_IN));
    let disputed = surest.iter().filter(|row| row.suggested != row.label);
    (disputed.count() as f64 + IMAGINED_ERRORS) / (surest.len() as f64 + 2.0 * IMAGINED_ERRORS)
}

/// Takes errors to strike at random, and to give any other class alike. The model has learnt
/// `p_label = kept * p_true + stray * (1 - p_true)`, and the second term's share of that sum is the
/// chance that the label is wrong.
fn count_likely_wrong(ranked: &[AuditedRow], classes: usize) -> usize {
    let rate = error_rate(ranked);
    let kept = 1.0 - rate;
    let stray = rate / (classes - 1) as f64;
    // The two terms are equal at this probability of the label.
    let break_even = 2.0 * kept * stray / (kept + stray);
    let is_likely_wrong =
        |row: &&AuditedRow| row.p_label < break_even && row.suggested != row.label;
    ranked.iter().take_while(is_likely_wrong).count()
}

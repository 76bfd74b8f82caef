//! How predictions serve decisions: each class's figures, the baseline, cost and coverage.

use ip_data::{Scored, record_of};
use ip_eval::{ClassScores, CostScores, Costs, Outcomes, SetScores, Summary};
use ndarray::Array2;
use serde::Serialize;

use super::decider::{Decider, DecisionRule};
use super::error::DecisionError;
use super::set_cell;
use crate::pipeline::Pipeline;

/// The figures that go beyond a [`Summary`]. Classes are places among the predicted ones.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Assessment {
    /// The rarer of two classes, by the baseline's frequencies.
    pub positive_class: Option<usize>,
    /// That of the positive class. Without one, the mean over the classes that have rows, where a
    /// class that is never predicted counts as 0.
    pub precision: Option<f64>,
    /// That of the positive class, or else the mean over the classes that have rows.
    pub recall: Option<f64>,
    /// That of the positive class, or else the mean over the classes that have rows.
    pub average_precision: Option<f64>,
    /// The figures of each class.
    pub per_class: Vec<ClassScores>,
    /// The figures of always predicting the class frequencies.
    pub baseline: Summary,
    /// Whether those are the frequencies of the training rows, and not of the scored ones.
    pub baseline_is_from_training: bool,
    /// What the decisions cost, if there are costs.
    pub cost: Option<CostScores>,
    /// How the sets did, if a coverage was asked for.
    pub sets: Option<SetAssessment>,
}

/// How sets did beside what was asked of them.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct SetAssessment {
    /// The coverage that was asked for.
    pub target: f64,
    /// Where the sets came from.
    pub source: SetSource,
    /// Their figures.
    #[serde(flatten)]
    pub scores: SetScores,
}

/// Where scored sets came from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum SetSource {
    /// The model, which calibrated them on its held-out rows.
    Model,
    /// The column `set` of a file of predictions.
    Column,
    /// The scored rows themselves, each tenth calibrated on the others.
    CrossFitted,
}

impl Pipeline {
    /// Each class's share of its training rows. Some models before format 6 do not know them.
    pub fn class_frequencies(&self) -> Option<&[f64]> {
        let stored = self.description.class_frequencies.as_deref();
        stored.or(self.model.pool().map(|pool| &pool.prior[..]))
    }

    /// Assesses its predictions of some labelled rows, with a decider of its own.
    ///
    /// # Errors
    /// If the predictions have another number of classes.
    pub fn assess(
        &self,
        outcomes: &Outcomes,
        decider: &Decider,
    ) -> Result<Assessment, DecisionError> {
        let mut assessment = Assessment::new(outcomes, self.class_frequencies(), decider.costs())?;
        if let Some(cutoffs) = decider.cutoffs() {
            let sets = cutoffs.sets(outcomes.predicted());
            assessment.sets = Some(SetAssessment {
                target: cutoffs.coverage(),
                source: SetSource::Model,
                scores: outcomes.set_scores(sets.view())?,
            });
        }
        Ok(assessment)
    }
}

impl Assessment {
    /// Assesses a file of predictions, whose `outcomes` these are. For a coverage, its own sets are
    /// scored if it has any, and otherwise sets are cross-fitted.
    ///
    /// # Errors
    /// If a cost or a set names no class, a cost is negative, or the coverage is not between 0 and 1.
    pub fn of_file(
        scored: &Scored,
        outcomes: &Outcomes,
        rule: &DecisionRule,
    ) -> Result<Self, DecisionError> {
        let costs = rule.costs_for(&scored.classes)?;
        let mut assessment = Self::new(outcomes, None, costs.as_ref())?;
        if let Some(target) = rule.coverage {
            let (sets, source) = sets_of_file(scored, outcomes, target)?;
            assessment.sets = Some(SetAssessment {
                target,
                source,
                scores: outcomes.set_scores(sets.view())?,
            });
        }
        Ok(assessment)
    }

    fn new(
        outcomes: &Outcomes,
        training_frequencies: Option<&[f64]>,
        costs: Option<&Costs>,
    ) -> Result<Self, DecisionError> {
        let own_frequencies = outcomes.class_shares();
        let frequencies = training_frequencies.unwrap_or(&own_frequencies);
        let baseline = outcomes.baseline(frequencies)?;
        let positive_class = ip_eval::positive_class(frequencies);
        let per_class = outcomes.class_scores();
        let headline = |figure: fn(&ClassScores) -> Option<f64>| match positive_class {
            Some(class) => figure(&per_class[class]),
            None => mean_over_classes(&per_class, figure),
        };
        Ok(Self {
            positive_class,
            precision: headline(|class| class.most_probable.precision),
            recall: headline(|class| class.most_probable.recall),
            average_precision: headline(|class| class.average_precision),
            per_class,
            baseline,
            baseline_is_from_training: training_frequencies.is_some(),
            cost: costs.map(|costs| outcomes.cost_scores(costs)),
            sets: None,
        })
    }
}

fn mean_over_classes(
    per_class: &[ClassScores],
    figure: fn(&ClassScores) -> Option<f64>,
) -> Option<f64> {
    let present = per_class.iter().filter(|class| class.rows > 0);
    let figures = Vec::from_iter(present.map(|class| figure(class).unwrap_or(0.0)));
    (!figures.is_empty()).then(|| figures.iter().sum::<f64>() / figures.len() as f64)
}

fn sets_of_file(
    scored: &Scored,
    outcomes: &Outcomes,
    coverage: f64,
) -> Result<(Array2<bool>, SetSource), DecisionError> {
    ip_eval::check_coverage(coverage).map_err(ip_eval::Error::from)?;
    Ok(match &scored.sets {
        Some(cells) => {
            let record_of = |row| record_of(row, &scored.skipped_rows);
            let sets = set_cell::read(cells, &scored.classes, record_of)?;
            (sets, SetSource::Column)
        }
        None => (
            outcomes.cross_fitted_sets(coverage)?,
            SetSource::CrossFitted,
        ),
    })
}

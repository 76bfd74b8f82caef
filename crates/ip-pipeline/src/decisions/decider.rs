//! What is asked for, checked against a model's classes.

use ip_data::{match_names, quoted};
use ip_eval::{Costs, Cutoffs, USUAL_COST};
use ip_prob::LogProbabilities;
use ndarray::Array2;
use serde::{Deserialize, Serialize};

use super::error::{DecisionError, listed};
use super::set_cell;
use crate::pipeline::Pipeline;

/// The first format whose models can give sets.
const FORMAT_WITH_SETS: u64 = 6;

/// What is wanted besides probabilities. The default is nothing.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct DecisionRule {
    /// Names of classes, each with the cost of missing a row of it. The other classes cost 1.
    pub costs: Vec<(String, f64)>,
    /// The least share of each class's rows whose set is to hold it.
    pub coverage: Option<f64>,
}

/// A [`DecisionRule`] for one model. [`Pipeline::decider`] makes it.
#[derive(Debug, Clone, PartialEq)]
pub struct Decider {
    classes: Vec<String>,
    costs: Option<Costs>,
    cutoffs: Option<Cutoffs>,
}

/// What a [`Decider`] makes of some predictions.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Decisions {
    /// Each row's class of least expected cost, if there are costs.
    pub decisions: Option<Vec<usize>>,
    /// The classes in each row's set, if a coverage was asked for.
    pub sets: Option<Vec<Vec<usize>>>,
}

/// Decisions or sets as text.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct DecisionColumn {
    /// `decision` or `set`.
    pub name: &'static str,
    /// One a row. They are neither guarded nor quoted for CSV.
    pub cells: Vec<String>,
}

impl DecisionRule {
    /// None if it has no costs.
    pub(super) fn costs_for(&self, classes: &[String]) -> Result<Option<Costs>, DecisionError> {
        if self.costs.is_empty() {
            return Ok(None);
        }
        let names = Vec::from_iter(self.costs.iter().map(|(name, _)| name.clone()));
        let mut amounts = vec![None; classes.len()];
        for ((name, amount), class) in self.costs.iter().zip(match_names(&names, classes)) {
            let class = class.ok_or_else(|| DecisionError::UnknownClass {
                name: quoted(name),
                classes: listed(classes),
            })?;
            if amounts[class].replace(*amount).is_some() {
                let name = quoted(&classes[class]);
                return Err(DecisionError::RepeatedCost { name });
            }
        }
        let amounts = amounts.iter().map(|amount| amount.unwrap_or(USUAL_COST));
        Ok(Some(Costs::new(amounts.collect())?))
    }
}

impl Pipeline {
    /// Prepares decisions and sets. Classes are matched as by [`match_names`].
    ///
    /// # Errors
    /// If a cost names no class or is negative, the coverage is not between 0 and 1, or one is
    /// asked of a model that held no rows out, or the model predicts amounts.
    pub fn decider(&self, rule: &DecisionRule) -> Result<Decider, DecisionError> {
        if self.predicts_amounts() {
            return Err(DecisionError::Amounts);
        }
        let classes = &self.description.classes;
        let cutoffs = rule.coverage.map(|coverage| self.cutoffs(coverage));
        Ok(Decider {
            classes: classes.clone(),
            costs: rule.costs_for(classes)?,
            cutoffs: cutoffs.transpose()?,
        })
    }

    fn cutoffs(&self, coverage: f64) -> Result<Cutoffs, DecisionError> {
        match (&self.description.conformal, self.format_version) {
            (Some(conformal), _) => Ok(conformal.cutoffs(coverage)?),
            (None, FORMAT_WITH_SETS..) => Err(DecisionError::NoHeldOutRows),
            (None, format) => Err(DecisionError::OlderModel { format }),
        }
    }
}

impl Decider {
    /// The cost of missing each class, if any was given.
    pub fn costs(&self) -> Option<&Costs> {
        self.costs.as_ref()
    }

    /// What puts a class in a set, if a coverage was asked for.
    pub fn cutoffs(&self) -> Option<&Cutoffs> {
        self.cutoffs.as_ref()
    }

    /// Each row's decision if there are costs, and otherwise its most probable class.
    pub fn choices(&self, predicted: &LogProbabilities) -> Vec<usize> {
        match self.costs() {
            Some(costs) => costs.decide(predicted),
            None => (0..predicted.rows())
                .map(|row| predicted.top_class(row))
                .collect(),
        }
    }

    /// The decisions and sets for its model's predictions.
    pub fn decide(&self, predicted: &LogProbabilities) -> Decisions {
        let as_lists = |sets: Array2<bool>| {
            let members = |row| {
                (0..sets.ncols())
                    .filter(|&class| sets[[row, class]])
                    .collect()
            };
            (0..sets.nrows()).map(members).collect()
        };
        Decisions {
            decisions: self.costs().map(|costs| costs.decide(predicted)),
            sets: self
                .cutoffs()
                .map(|cutoffs| as_lists(cutoffs.sets(predicted))),
        }
    }

    /// The same by name: the column `decision` if there are costs, and then `set` if a coverage
    /// was asked for.
    pub fn columns(&self, predicted: &LogProbabilities) -> Vec<DecisionColumn> {
        let mut columns = Vec::new();
        if let Some(costs) = self.costs() {
            let decisions = costs.decide(predicted).into_iter();
            columns.push(DecisionColumn {
                name: "decision",
                cells: decisions.map(|class| self.classes[class].clone()).collect(),
            });
        }
        if let Some(cutoffs) = self.cutoffs() {
            columns.push(DecisionColumn {
                name: "set",
                cells: set_cell::write(cutoffs.sets(predicted).view(), &self.classes),
            });
        }
        columns
    }
}

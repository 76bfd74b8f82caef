//! Decisions of least expected cost.

use ip_prob::{InvalidSetting, LogProbabilities};
use serde::{Deserialize, Serialize};

use crate::{Error, Outcomes, Retrieval};

/// The cost of missing a row of a class that has no cost of its own.
pub const USUAL_COST: f64 = 1.0;

/// The cost of missing a row of each class. A right decision costs nothing.
#[derive(Debug, Clone, PartialEq)]
pub struct Costs(Vec<f64>);

/// What three ways of deciding cost, as means over the rows.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CostScores {
    /// Of the decisions of least expected cost.
    pub decision: f64,
    /// Of giving each row its most probable class.
    pub most_probable: f64,
    /// Of giving every row [`Self::best_constant_class`].
    pub best_constant: f64,
    /// The class that costs least on these rows, if all are given the same.
    pub best_constant_class: usize,
    /// One for each predicted class.
    pub per_class: Vec<ClassCost>,
}

/// How one class fares under the decisions of least expected cost.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct ClassCost {
    /// The cost of missing one of its rows.
    pub cost_of_miss: f64,
    /// Its missed rows' part of [`CostScores::decision`].
    pub cost: f64,
    /// Its precision and recall.
    #[serde(flatten)]
    pub decided: Retrieval,
}

impl Costs {
    /// One amount a class. Any class past them costs [`USUAL_COST`].
    ///
    /// # Errors
    /// If one is negative or not finite.
    pub fn new(amounts: Vec<f64>) -> Result<Self, Error> {
        for &amount in &amounts {
            InvalidSetting::check_amount("cost", amount)?;
        }
        Ok(Self(amounts))
    }

    /// The cost of missing a row of a class.
    pub fn of_miss(&self, class: usize) -> f64 {
        self.0.get(class).copied().unwrap_or(USUAL_COST)
    }

    /// Each row's class of least expected cost, which is that with the largest probability times
    /// cost. A tie goes to the more probable class.
    pub fn decide(&self, predicted: &LogProbabilities) -> Vec<usize> {
        let classes = 0..predicted.classes();
        let log_costs = Vec::from_iter(classes.map(|class| self.of_miss(class).ln()));
        let logs = predicted.view();
        let decide = |row: usize| {
            let stake = |class: usize| logs[[row, class]] + log_costs[class];
            let mut best = predicted.top_class(row);
            for class in 0..log_costs.len() {
                if stake(class) > stake(best) {
                    best = class;
                }
            }
            best
        };
        (0..predicted.rows()).map(decide).collect()
    }
}

impl Outcomes<'_> {
    /// What the decisions of least expected cost really cost, beside two simpler ways of deciding.
    pub fn cost_scores(&self, costs: &Costs) -> CostScores {
        let cost_of = |row: usize, chosen: usize| match self.true_class(row) {
            class if class == chosen => 0.0,
            class => costs.of_miss(class),
        };
        let decisions = costs.decide(self.predicted);
        let cost_of_decision = |row: usize| cost_of(row, decisions[row]);

        // A constant decision saves the cost of its own class's rows.
        let savings = self.sums_by_class(|row| costs.of_miss(self.true_class(row)));
        let best_constant_class = (0..savings.len())
            .min_by(|&a, &b| savings[b].total_cmp(&savings[a]))
            .expect("a prediction has a class");

        let class_costs = self.sums_by_class(cost_of_decision);
        let total_weight = self.truth.total_weight();
        let of_class = |(class, decided)| ClassCost {
            cost_of_miss: costs.of_miss(class),
            cost: class_costs[class] / total_weight,
            decided,
        };
        let retrievals = self.retrievals(&decisions).into_iter();
        CostScores {
            decision: self.mean(cost_of_decision),
            most_probable: self.mean(|row| cost_of(row, self.predicted.top_class(row))),
            best_constant: self.mean(|row| cost_of(row, best_constant_class)),
            best_constant_class,
            per_class: retrievals.enumerate().map(of_class).collect(),
        }
    }
}

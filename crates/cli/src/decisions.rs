//! The options that turn probabilities into decisions and sets.

use anyhow::Result;
use clap::Args;
use ip_data::{quoted, some_of};
use ip_pipeline::{Decider, DecisionError, DecisionRule, Pipeline};
use ip_terminal::failure::Usage;
use ip_terminal::output::note;

const MOST_NAMES: usize = 8;

#[derive(Args)]
pub struct DecisionOptions {
    /// The cost of missing a row of a class, where the others cost 1; may be repeated
    #[arg(long, value_name = "CLASS=AMOUNT", value_parser = parse_cost, allow_hyphen_values = true, help_heading = "Decisions")]
    cost: Vec<(String, f64)>,

    /// Use sets of classes that hold the true one for this share of each class's rows, such as 0.9; for amounts, intervals
    #[arg(
        long,
        value_name = "SHARE",
        allow_negative_numbers = true,
        help_heading = "Decisions"
    )]
    coverage: Option<f64>,
}

/// The amount follows the last `=`, so a name such as `<=50K` may hold others.
fn parse_cost(text: &str) -> Result<(String, f64), String> {
    let (class, amount) = text
        .rsplit_once('=')
        .ok_or("give a class and an amount, such as default=5")?;
    let amount = amount
        .trim()
        .parse()
        .map_err(|_| format!("the amount {} is not a number", quoted(amount)))?;
    Ok((class.trim().into(), amount))
}

impl DecisionOptions {
    pub fn rule(&self) -> DecisionRule {
        DecisionRule {
            costs: self.cost.clone(),
            coverage: self.coverage,
        }
    }

    /// The coverage of intervals, if one was given. Amounts have no costs.
    pub fn coverage_of_amounts(&self) -> Result<Option<f64>> {
        if !self.cost.is_empty() {
            return Err(Usage("--cost applies to classes, not to amounts".into()).into());
        }
        self.coverage.map(ip_eval::check_coverage).transpose()?;
        Ok(self.coverage)
    }

    /// Checks the options against a model. [`Decider::columns`] then gives each batch's cells.
    pub fn decider(&self, pipeline: &Pipeline) -> Result<Decider> {
        let decider = pipeline.decider(&self.rule()).map_err(worded)?;
        if let Some(cutoffs) = decider.cutoffs() {
            let classes = &pipeline.description().classes;
            let rare = cutoffs.classes_in_every_set().into_iter();
            let names = some_of(rare.map(|class| quoted(&classes[class])), MOST_NAMES);
            if !names.is_empty() {
                note(format_args!(
                    "Every set holds {names}: too few such rows were held out for a coverage of {}.",
                    cutoffs.coverage()
                ));
            }
        }
        Ok(decider)
    }
}

/// Names the option at fault, if one is.
pub fn worded(error: DecisionError) -> anyhow::Error {
    match error {
        DecisionError::Scoring(ip_eval::Error::Setting(setting)) => setting.into(),
        DecisionError::UnknownClass { .. } | DecisionError::RepeatedCost { .. } => {
            Usage(format!("--cost: {error}")).into()
        }
        DecisionError::NoHeldOutRows => {
            Usage(format!("--coverage: {error} (fit --validation)")).into()
        }
        DecisionError::OlderModel { .. } => Usage(format!("--coverage: {error}")).into(),
        _ => error.into(),
    }
}

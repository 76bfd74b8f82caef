//! Costs and conformal sets: from probabilities to what is done about a row.

mod assessment;
mod decider;
mod error;
mod set_cell;

pub use assessment::{Assessment, SetAssessment, SetSource};
pub use decider::{Decider, DecisionColumn, DecisionRule, Decisions};
pub use error::DecisionError;

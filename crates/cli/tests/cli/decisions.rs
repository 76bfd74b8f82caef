//! Costs, sets and the scores of decisions.

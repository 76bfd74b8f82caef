//! From probabilities to decisions.

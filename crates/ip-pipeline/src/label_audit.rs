//! Likely errors among the labels.

//! Reasons and similar rows.

//! Drift and novel rows.

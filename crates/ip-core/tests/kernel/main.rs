//! The kernel against 60-digit reference values, a plain double-precision posterior, and finite
//! differences of that.

mod behaviour;
mod heavy_tails;
mod oracle;
mod properties;
mod pruning;
mod reference;

//! Arrow arrays, as a source for type inference. A value is taken as it would be in a CSV file.

mod cells;
pub(crate) mod columns;
pub(crate) mod filler;
pub(crate) mod frame;
mod temporal;

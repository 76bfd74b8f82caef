//! From a recipe and data to a whole model.

mod audit;
mod checkpoint;
mod held_out;
mod labels;
mod members;
mod run;

//! From a recipe and data to a whole model.

mod assemble;
mod checkpoint;
mod conformal;
mod estimate;
mod held_out;
mod labels;
mod members;
mod out_of_fold;
mod run;
mod text_copies;

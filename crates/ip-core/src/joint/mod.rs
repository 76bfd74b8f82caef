//! The posterior of IPNN: exact counts over the joint space of discrete latent variables.
//!
//! A [`SplitShape`] cuts a row of scores into variables, with a softmax on each. A cell `a` picks one
//! value of every variable, and a row `x` is spread over the cells by the product `J(a | x)` of
//! those probabilities. With `H(y, a)` the sum of `J` over the rows of class `y`, and `G(a)` that
//! over all rows, `P(y | x)` is the sum over cells of `J(a | x) H(y, a) / G(a)`.
//!
//! `J` is never stored. The first variables are walked as a tree, and the last 64 cells or more are
//! one vectorised leaf. A row leaves a branch once it holds under 1e-11 of its weight there, so a
//! step takes less time as the rows settle.
//!
//! [`JointWindow`] gives the training loss, and [`JointTable`] the predictions.
//!
//! ```
//! use ip_core::joint::{JointTable, SplitShape};
//! use ip_prob::Labels;
//! use ndarray::array;
//!
//! let mut table = JointTable::new(SplitShape::new(&[2])?, 2)?;
//! table.add(array![[9.0, 0.0], [0.0, 9.0]].view(), &Labels::new(vec![0, 1], 2)?)?;
//! assert_eq!(table.predict(array![[0.0, 2.0]].view(), 1e-6)?.log_probabilities.top_class(0), 1);
//! # Ok::<(), ip_core::Error>(())
//! ```

mod loss;
mod split;
mod table;
mod walk;
mod window;

pub use split::{MAX_CELLS, MAX_COUNTS, SplitShape};
pub use table::{JointTable, LEAST_SMOOTHING, MAX_SMOOTHING};
pub use window::{JointLoss, JointWindow};

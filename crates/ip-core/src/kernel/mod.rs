//! The fused kernel, which computes H and G (Eqs. 22 and 23) and their gradient.
//!
//! Each vector lane is one query, and memory rows stream past in a fixed order, in tiles of one
//! class. No lane ever reads another, which is why a result depends neither on the batch nor on the
//! thread count.
//!
//! | Concern | Module |
//! |---|---|
//! | The rows, and the order of their entries | `store`, `plan` |
//! | Narrow Gaussians far from the origin | `shape` |
//! | Distant queries | `scores` |
//! | The coupled Gaussian | `tails` |
//! | Underflow | `mass` |
//! | One pass for sixteen points, and the mean over draws | `sweep`, `classes`, `block` |
//! | A single query | `lone_query`, `layout` |
//! | Large memories | `pruning`, `neighbours` |
//! | Wide targets | `wide` |
//! | The gradient | `gradient`, `sparse_slopes` |

pub(crate) mod block;
pub(crate) mod classes;
pub(crate) mod gradient;
mod layout;
mod lone_query;
mod mass;
pub(crate) mod neighbours;
mod plan;
pub(crate) mod pruning;
pub(crate) mod scores;
mod shape;
mod sparse_slopes;
mod specialised;
pub(crate) mod store;
mod sweep;
mod tails;
mod wide;

//! The coupled Markov field as a classifier.

mod block;
mod categories;
mod config;
mod distances;
mod estimate;
mod explain;
mod fit;
mod many_categories;
mod model;
mod removal;
mod rivals;
mod search;
mod statistics;
mod stored;

pub use categories::Categorical;
pub use config::{Config, Covariance, Parameters, Rule};
pub use explain::Energies;
pub use model::{Model, Parts, Spread};
pub use statistics::Statistics;

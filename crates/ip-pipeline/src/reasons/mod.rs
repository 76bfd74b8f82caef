//! Why rows get their predictions: what each column contributes, and which training rows are alike.

mod columns;
mod drivers;
mod explainer;
mod explanation;
mod mixtures;
mod outputs;
mod regions;
mod screening;
mod similar;
pub(crate) mod table;
mod table_walks;
mod walks;
mod word_effects;
mod words;

pub use drivers::{Driver, Drivers, Effect};
pub use explainer::{Contributions, Evidence, Explainer};
pub use explanation::Explanation;
pub use regions::REGIONS_A_SIDE;
pub use similar::{Neighbourhood, TrainingRow};
pub use words::WordContribution;

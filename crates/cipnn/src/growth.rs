//! Settings that follow the number of classes.

use serde::{Deserialize, Serialize};

/// How [`Config::for_classes`](crate::Config::for_classes) changes the settings. A 0 leaves its setting as it is.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Growth {
    /// Latent dimensions are added until each class has one, up to this many.
    pub most_latent: usize,
    /// Hidden layers are widened to this many units for each latent dimension. Above 32 classes, only
    /// the first is kept, and it has no dropout.
    pub units_a_dimension: usize,
    /// The memory is cut to this many rows for each class.
    pub kept_a_class: usize,
}

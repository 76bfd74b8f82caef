//! The size of an image.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The size of an image.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct ImageShape {
    /// 1 for grey, 3 for colour.
    pub channels: usize,
    /// In pixels.
    pub height: usize,
    /// In pixels.
    pub width: usize,
}

impl ImageShape {
    /// The number of values in an image.
    pub fn values(&self) -> usize {
        self.channels
            .saturating_mul(self.height)
            .saturating_mul(self.width)
    }
}

impl fmt::Display for ImageShape {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let kind = if self.channels == 1 { "grey" } else { "colour" };
        write!(
            formatter,
            "{kind} images of {} x {} pixels",
            self.width, self.height
        )
    }
}

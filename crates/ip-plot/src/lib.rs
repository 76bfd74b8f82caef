//! Labelled, colour-blind-safe figures as SVG and PNG. The font is built in, so drawing needs none
//! from the system.
//!
//! ```
//! use ip_plot::{Axis, Chart, Series};
//!
//! let series = vec![Series::line("squares", 0, vec![(0.0, 0.0), (1.0, 1.0), (2.0, 4.0)])];
//! let chart = Chart { title: "Growth".into(), x: Axis::new("x", 0.0..2.0), y: Axis::new("y", 0.0..4.0), series };
//! assert!(chart.draw()?.png()?.starts_with(b"\x89PNG"));
//! # Ok::<(), ip_plot::Error>(())
//! ```

mod chart;
mod figure;
mod quality;

pub use chart::{Axis, Chart, Marker, Series};
pub use figure::Figure;
pub use quality::{reliability, risk_profile};

/// Why a figure cannot be drawn.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("the figure cannot be drawn: {0}")]
pub struct Error(String);

impl Error {
    fn from_display(cause: impl std::fmt::Display) -> Self {
        Self(cause.to_string())
    }
}

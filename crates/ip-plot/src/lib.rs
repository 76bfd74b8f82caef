#![doc = include_str!("../README.md")]
//!
//! A [`Chart`] draws a [`Figure`], and a [`Page`] holds several.

mod axis;
mod chart;
mod figure;
mod page;
mod picture;
mod quality;
mod scatter;

pub use axis::Axis;
pub use chart::{Chart, Marker, Series};
pub use figure::Figure;
pub use page::{Content, Page};
pub use picture::{Picture, Shape};
pub use quality::{reliability, risk_profile};
pub use scatter::scatter;

/// Why a figure cannot be drawn.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("the figure cannot be drawn: {0}")]
pub struct Error(String);

impl Error {
    fn from_display(cause: impl std::fmt::Display) -> Self {
        Self(cause.to_string())
    }
}

/// XML cannot hold control characters, even escaped.
fn printable(text: &str) -> String {
    text.replace(
        |letter: char| {
            letter != '\n' && letter.is_control() || matches!(letter, '\u{FFFE}' | '\u{FFFF}')
        },
        " ",
    )
}

/// Text for an element or a quoted attribute.
fn escaped(text: &str) -> String {
    html_escape::encode_double_quoted_attribute(&printable(text)).into()
}

#![doc = include_str!("../README.md")]
//!
//! A [`Chart`] draws a [`Figure`], and a [`Page`] holds several.

mod axis;
mod chart;
mod error;
mod figure;
mod page;
mod picture;
mod quality;
mod scatter;
mod text;

pub use axis::Axis;
pub use chart::{Chart, Marker, Series};
pub use error::Error;
pub use figure::Figure;
pub use page::{Content, Page};
pub use picture::{Picture, Shape};
pub use quality::{reliability, risk_profile};
pub use scatter::scatter;

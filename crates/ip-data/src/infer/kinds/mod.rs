//! Gives each column its type, or leaves it out.

pub(crate) mod amounts;
pub(crate) mod builder;
mod categories;
mod column;
pub(crate) mod dates;
pub(crate) mod decimal;
mod free_text;
mod guess;
mod identifiers;
mod in_place;
mod numbers;
mod sides;
mod times;
mod useless;
mod weights;

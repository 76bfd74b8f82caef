//! Keyword arguments and results, which cross between the languages as JSON.

use pyo3::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use crate::error::value_error;

/// Reads an object of keywords, each of which has a default. An error names the one at fault.
pub fn parse<T: DeserializeOwned>(text: &str) -> PyResult<T> {
    let keywords: Map<String, Value> = serde_json::from_str(text).map_err(value_error)?;
    for (name, value) in &keywords {
        if let Err(error) = serde_json::from_value::<T>(json!({name: value})) {
            return Err(value_error(format_args!("`{name}=`: {error}")));
        }
    }
    serde_json::from_value(keywords.into()).map_err(value_error)
}

pub fn to_json(result: &impl Serialize) -> PyResult<String> {
    serde_json::to_string(result).map_err(value_error)
}

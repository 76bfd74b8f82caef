//! One schema for all the parts of a table.

use std::collections::HashMap;

use arrow_schema::{DataType, Field, Schema};

use super::parts::Key;
use crate::infer::arrow::columns::Contents;
use crate::message::quote::quoted;

/// A part's own columns, and then the keys that it does not hold itself, as text.
pub(super) fn with_keys(own: &Schema, keys: &mut Vec<Key>) -> Schema {
    keys.retain(|key| own.column_with_name(&key.name).is_none());
    let fields = own.fields().iter().map(|field| Field::clone(field));
    let keys = keys
        .iter()
        .map(|key| Field::new(&key.name, DataType::Utf8, true));
    Schema::new(Vec::from_iter(fields.chain(keys)))
}

/// Where each of the table's columns is in a part, or how the part differs.
pub(super) fn places_in(part: &Schema, table: &Schema) -> Result<Vec<usize>, String> {
    let [own_names, names] = [part, table]
        .map(|schema| Vec::from_iter(schema.fields().iter().map(|field| field.name())));
    if own_names == names {
        return Ok((0..names.len()).collect());
    }
    let by_name: HashMap<_, usize> = own_names.iter().copied().zip(0..).collect();
    let find = |name: &&String| {
        let place = by_name.get(name).copied();
        place.ok_or_else(|| {
            format!(
                "it lacks the column {}, which earlier parts have",
                quoted(name)
            )
        })
    };
    let places = names.iter().map(find).collect::<Result<Vec<_>, _>>()?;
    match (0..own_names.len()).find(|place| !places.contains(place)) {
        Some(place) => Err(format!(
            "it has a column {} that earlier parts lack",
            quoted(own_names[place])
        )),
        None => Ok(places),
    }
}

/// The table's schema with a further part, whose columns may differ in order and in width.
pub(super) fn merged(table: &Schema, part: &Schema) -> Result<Schema, String> {
    let mut fields = Vec::new();
    for (field, place) in table.fields().iter().zip(places_in(part, table)?) {
        let earlier = field.data_type();
        let later = part.field(place).data_type();
        let common = common_type(earlier, later).ok_or_else(|| {
            let name = quoted(field.name());
            format!("{name} has the type {later}, but {earlier} in earlier parts")
        })?;
        fields.push(Field::new(field.name(), common, true));
    }
    Ok(Schema::new(fields))
}

fn common_type(earlier: &DataType, later: &DataType) -> Option<DataType> {
    let are_integers = earlier.is_signed_integer() && later.is_signed_integer();
    match (Contents::of(earlier), Contents::of(later)) {
        (Contents::Nulls, _) => Some(later.clone()),
        (_, Contents::Nulls) => Some(earlier.clone()),
        (first, second) if first != second => None,
        _ if are_integers => Some(DataType::Int64),
        _ if earlier != later && earlier.is_numeric() => Some(DataType::Float64),
        _ => Some(earlier.clone()),
    }
}

//! Columns that are no features, but tell how the rows are related.

use std::collections::HashMap;

use super::column::Column;
use super::times;
use crate::cells::dates::DateParser;
use crate::message::problem::Problem;
use crate::table::{SideColumn, SideRole};

/// The column in this role. An identifier whose values never repeat tells nothing, and gives none.
/// `dates` reads a column of times, if it is known how.
pub(crate) fn read(
    column: &Column,
    role: SideRole,
    dates: Option<DateParser>,
) -> Result<Option<SideColumn>, Problem> {
    let values = match role {
        SideRole::Time => times::read(column, dates)?,
        SideRole::Group | SideRole::Identifier => number_groups(column),
    };
    if role == SideRole::Identifier && !repeats(&values) {
        return Ok(None);
    }
    Ok(Some(SideColumn {
        name: column.name(),
        role,
        values,
    }))
}

#[derive(PartialEq, Eq, Hash)]
enum Value<'a> {
    Text(&'a str),
    Number(u64),
}

/// Numbers the different values from 0, in the order in which they first come.
fn number_groups(column: &Column) -> Vec<f64> {
    let mut groups = HashMap::new();
    let group = |&cell: &f64| {
        let value = match column.text(cell) {
            Some(text) => Value::Text(text),
            None if cell.is_nan() => return f64::NAN,
            // Adding zero makes one value of 0 and -0.
            None => Value::Number((cell + 0.0).to_bits()),
        };
        let next = groups.len() as f64;
        *groups.entry(value).or_insert(next)
    };
    column.cells.iter().map(group).collect()
}

/// Whether a group has several rows. If none had, the groups' numbers would count up from 0.
fn repeats(groups: &[f64]) -> bool {
    groups
        .iter()
        .filter(|group| !group.is_nan())
        .enumerate()
        .any(|(count, &group)| group != count as f64)
}

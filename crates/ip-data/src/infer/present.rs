//! Narrows a model's columns to those that a source has.

use super::heading::{Heading, Index};
use super::wanted::Known;
use crate::message::place::position_of;

/// None if no column may be left out, or if none would be left. A column that goes by its position
/// always stays, since nothing shows which one is gone.
pub(crate) fn present_columns(known: &Known, heading: &Heading) -> Option<Known> {
    if !known.columns_optional {
        return None;
    }
    let index = Index::new(&heading.names);
    let is_present =
        |name: &str| position_of(name).is_some() || !matches!(index.find(name), Ok(None));
    let mut present = known.clone();
    present.columns.clear();
    present.zero_or_one.clear();
    present.decimal_marks.clear();
    for (place, column) in known.columns.iter().enumerate() {
        let (name, _) = column;
        if !is_present(name) {
            continue;
        }
        let new_place = present.columns.len();
        present.columns.push(column.clone());
        if known.zero_or_one.contains(&place) {
            present.zero_or_one.insert(new_place);
        }
        if let Some(&mark) = known.decimal_marks.get(&place) {
            present.decimal_marks.insert(new_place, mark);
        }
    }
    present.texts.retain(|name| is_present(name));
    present.dates.retain(|date| is_present(&date.name));
    present
        .date_parts
        .retain(|part| part.sources().all(|name| is_present(name)));
    let has_any = present.sources().next().is_some();
    has_any.then_some(present)
}

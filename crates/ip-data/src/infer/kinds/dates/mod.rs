//! From columns of dates to the ordinary columns that a model learns from.

mod cells;
mod order;
mod parts;
mod reader;

pub(super) use order::ambiguous;
pub(crate) use reader::DateReader;
pub(super) use reader::Dates;

use crate::cells::spelling::spelling;
use crate::infer::selection::{Kind, Selection};
use crate::infer::wanted::Wanted;
use crate::table::Table;
use parts::Derived;

/// Names the parts of these dates after the table's other columns, and returns their values.
pub(super) fn add_parts(
    mut dates: Vec<Dates>,
    wanted: Wanted,
    selection: &Selection,
    table: &mut Table,
) -> Vec<Vec<f64>> {
    let derived = match wanted.known() {
        Some(known) => {
            let parts = known.date_parts.iter().cloned();
            parts.filter_map(|part| Derived::of(part, &dates)).collect()
        }
        None => for_training(&mut dates, selection),
    };
    let mut columns = Vec::new();
    for column in derived {
        let place = table.names.len();
        table.names.push(column.part.name());
        table
            .categories
            .extend(column.categories().map(|names| (place, names)));
        table.date_parts.insert(place, column.part);
        columns.push(column.values);
    }
    table.dates = dates.into_iter().map(|dates| dates.column).collect();
    table
        .dates
        .retain(|date| date.gives_any(table.date_parts.values()));
    columns
}

/// The parts to learn from. A column of times that is to give none is dropped from `dates`.
fn for_training(dates: &mut Vec<Dates>, selection: &Selection) -> Vec<Derived> {
    let is_time = |feature: usize| selection.features[feature].kind == Kind::Side;
    let is_featured =
        |feature: usize| Some(selection.features[feature].place) == selection.featured_time;
    dates.retain(|dates| !is_time(dates.feature) || is_featured(dates.feature));
    let time = dates
        .iter()
        .map(|dates| dates.feature)
        .find(|&feature| is_time(feature));
    let mut derived = Derived::worth_learning(dates, time.filter(|_| !selection.has_amounts));
    // A model finds its columns by name, so a part must not take another column's.
    derived.retain(|column| {
        let name = spelling(&column.part.name());
        selection.names.iter().all(|other| spelling(other) != name)
    });
    derived
}

//! Counts the missing values and the unseen categories in each of a model's columns.

use std::collections::HashMap;

use ip_data::Table;

use crate::schema::Column;

/// The place of each of a table's columns.
pub(crate) fn places_by_name(table: &Table) -> HashMap<&str, usize> {
    let names = table.names.iter().map(String::as_str);
    names.zip(0..table.values.ncols()).collect()
}

/// What was counted in one column.
#[derive(Debug, Clone, Default)]
pub(crate) struct Tally {
    pub missing: usize,
    pub unseen: usize,
    /// The first unseen category.
    pub example: Option<String>,
}

impl Tally {
    /// Counts the categories at a place of a table, and gives `each` the model's index of every
    /// filled cell, if it has one.
    pub fn add_categories(
        &mut self,
        column: &Column,
        table: &Table,
        place: usize,
        mut each: impl FnMut(Option<usize>),
    ) {
        let (Some(_), Some(names)) = (&column.categories, table.categories.get(&place)) else {
            return;
        };
        let indices = column.find_categories(names);
        for &cell in table
            .values
            .column(place)
            .iter()
            .filter(|cell| !cell.is_nan())
        {
            let Some(&index) = indices.get(cell as usize) else {
                continue;
            };
            if index.is_none() {
                self.unseen += 1;
                self.example
                    .get_or_insert_with(|| names[cell as usize].clone());
            }
            each(index);
        }
    }
}

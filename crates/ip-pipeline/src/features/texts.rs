//! A table's text columns, in the order of a model's schema.

use ip_data::{Features, quoted, some_of};
use ip_text::Terms;

use crate::error::Error;
use crate::schema::Schema;

const MOST_NAMES: usize = 8;

/// For each of the schema's text columns, one text a row.
pub(crate) fn text_columns<'a>(
    schema: &Schema,
    features: &'a Features,
) -> Result<Vec<Vec<&'a str>>, Error> {
    let present = match features {
        Features::Table(table) => &table.text_columns[..],
        _ => &[],
    };
    let rows = features.inputs().row_count();
    let mut columns = Vec::new();
    let mut missing = Vec::new();
    for name in schema.text_columns() {
        let Some(column) = present.iter().find(|column| column.name == *name) else {
            missing.push(quoted(name));
            continue;
        };
        ip_prob::Error::check_count("texts", rows, column.texts.rows())?;
        columns.push(column.texts.iter().collect());
    }
    if !missing.is_empty() {
        let names = some_of(missing, MOST_NAMES);
        return Err(Error::MissingColumns { names });
    }
    Ok(columns)
}

pub(super) fn terms(schema: &Schema, features: &Features) -> Result<Terms, Error> {
    let rows = features.inputs().row_count();
    Ok(Terms::of_columns(rows, &text_columns(schema, features)?))
}

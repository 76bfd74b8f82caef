//! The columns that say whom a row is about.

use std::borrow::Cow;

use ip_data::{Dataset, Features, IdColumn, Table};

use crate::findings::{Findings, RelationKind};

/// The names of the training data's identifiers.
pub(crate) fn names(data: &Dataset, findings: &Findings) -> Vec<String> {
    let Features::Table(table) = &data.features else {
        return Vec::new();
    };
    let read = table.identifiers.iter().map(|column| &column.name);
    let dropped = dropped_places(table, findings).map(|place| &table.names[place]);
    read.chain(dropped).cloned().collect()
}

/// The identifiers of training data: those that reading it gave, and then the columns that a fit
/// with these `findings` dropped as repeated identifiers.
pub fn training_identifiers<'a>(data: &'a Dataset, findings: &Findings) -> Vec<Cow<'a, IdColumn>> {
    let Features::Table(table) = &data.features else {
        return Vec::new();
    };
    let dropped = dropped_places(table, findings).map(|place| IdColumn {
        name: table.names[place].clone(),
        texts: table.texts(place),
        is_declared: false,
        is_integers: false,
    });
    let read = table.identifiers.iter().map(Cow::Borrowed);
    read.chain(dropped.map(Cow::Owned)).collect()
}

/// The table's columns that a fit took for identifiers.
fn dropped_places(table: &Table, findings: &Findings) -> impl Iterator<Item = usize> {
    let relations = findings.relations.iter();
    relations.filter_map(|relation| match &relation.kind {
        RelationKind::Identifier {
            column,
            is_feature: false,
        } => table.names.iter().position(|name| name == column),
        _ => None,
    })
}

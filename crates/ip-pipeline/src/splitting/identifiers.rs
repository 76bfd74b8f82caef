//! The columns of a table that may say whom a row is about.

use ip_data::{SideRole, Table, is_named_as_identifier, is_word_for_person, name_words};
use ip_leaks::{Identifiers, Naming};
use ip_prob::Labels;
use ndarray::{CowArray, Ix1, aview1};
use rayon::prelude::*;

/// Under an identifier's name, this many categories are an identifier without further evidence.
const LEAST_UNSAMPLED_CODES: usize = 1000;

pub(super) struct Candidate<'a> {
    pub name: &'a str,
    pub values: CowArray<'a, f64, Ix1>,
    /// Its place among the features, if it is one so far.
    pub place: Option<usize>,
    /// False for a measurement that happens to tell persons apart, such as a height.
    pub is_only_a_name: bool,
    naming: Naming,
}

fn naming(name: &str) -> Naming {
    let words = name_words(name);
    let names_a_person = match &words[..] {
        [word] => word.strip_suffix("id").is_some_and(is_word_for_person),
        [word, last] if last == "name" || last == "code" => is_word_for_person(word),
        _ => is_named_as_identifier(name) && words.iter().any(|word| is_word_for_person(word)),
    };
    if names_a_person {
        Naming::Person
    } else if is_named_as_identifier(name)
        || matches!(&words[..], [word] if is_word_for_person(word))
    {
        Naming::Identifier
    } else {
        Naming::Plain
    }
}

/// The identifiers whose values repeat, the surest first.
pub(super) fn candidates<'a>(table: &'a Table, labels: &Labels) -> Vec<Candidate<'a>> {
    let mut candidates = Vec::new();
    for column in table
        .side_columns
        .iter()
        .filter(|column| column.role == SideRole::Identifier)
    {
        let values = aview1(&column.values);
        let mut identifiers = table.identifiers.iter();
        let is_declared = identifiers.any(|id| id.is_declared && id.name == column.name);
        let naming = if is_declared {
            Naming::Person
        } else {
            naming(&column.name)
        };
        if naming.fits(values) {
            candidates.push(Candidate {
                name: &column.name,
                values: values.into(),
                place: None,
                is_only_a_name: true,
                naming,
            });
        }
    }

    let is_categorical = |place: usize| table.categories.contains_key(&place);
    let width = table.names.len();
    let identifiers = Identifiers::among(
        &table.values,
        (0..width).map(is_categorical).collect(),
        labels,
    );
    let of_feature = |place: usize| {
        let name = &table.names[place];
        let naming = naming(name);
        // A sample of a large table may hold no two rows of one person.
        let is_named_code = naming != Naming::Plain
            && table
                .categories
                .get(&place)
                .is_some_and(|names| names.len() >= LEAST_UNSAMPLED_CODES);
        let is_identifier = is_named_code || identifiers.includes(place, naming);
        let is_guessed = !table.declared.contains(&place) && !table.date_parts.contains_key(&place);
        (is_identifier && is_guessed).then(|| Candidate {
            name,
            values: table.values.column(place),
            place: Some(place),
            is_only_a_name: naming != Naming::Plain || is_categorical(place),
            naming,
        })
    };
    candidates.par_extend((0..width).into_par_iter().filter_map(of_feature));
    candidates.sort_by_key(|candidate| (candidate.naming, !candidate.is_only_a_name));
    // Other measurements of the same persons would only find the same groups again.
    let names = candidates
        .iter()
        .filter(|candidate| candidate.is_only_a_name)
        .count();
    candidates.truncate(names.max(1));
    candidates
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_understood_in_any_style() {
        for name in [
            "patient_id",
            "PatientID",
            "patientid",
            "Customer No",
            "id_user_key",
            "speaker name",
        ] {
            assert_eq!(naming(name), Naming::Person, "{name}");
        }
        for name in ["device_id", "ID", "Subject"] {
            assert_eq!(naming(name), Naming::Identifier, "{name}");
        }
        for name in ["patient_age", "valid", "user rating"] {
            assert_eq!(naming(name), Naming::Plain, "{name}");
        }
    }
}

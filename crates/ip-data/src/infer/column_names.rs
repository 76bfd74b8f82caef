//! What a column's name says of its contents.

const PERSONS: [&str; 14] = [
    "client",
    "customer",
    "donor",
    "employee",
    "household",
    "individual",
    "member",
    "participant",
    "patient",
    "person",
    "speaker",
    "student",
    "subject",
    "user",
];

/// The words of a name such as `Customer No` or `customerId`, in lower case.
pub fn name_words(name: &str) -> Vec<String> {
    let letters = Vec::from_iter(name.chars());
    let words = letters
        .split(|letter| !letter.is_alphanumeric())
        .flat_map(|word| word.chunk_by(|a, b| !(a.is_lowercase() && b.is_uppercase())));
    words
        .map(|word| String::from_iter(word).to_lowercase())
        .collect()
}

/// Whether a column's name is that of an identifier, as `id`, `patient_id` and `Customer No` are.
pub fn is_named_as_identifier(name: &str) -> bool {
    const LAST_WORDS: [&str; 6] = ["id", "no", "nr", "number", "key", "identifier"];
    const WHOLE_NAMES: [&str; 2] = ["index", "unnamed: 0"];
    let ends_so = name_words(name)
        .last()
        .is_some_and(|word| LAST_WORDS.contains(&word.as_str()));
    ends_so || WHOLE_NAMES.contains(&name.to_lowercase().as_str())
}

/// Whether one of [`name_words`] stands for a person, as `patient` and `customer` do.
pub fn is_word_for_person(word: &str) -> bool {
    PERSONS.contains(&word)
}

/// Whether a column's name promises the names of persons, as `Name` and `customer_name` do.
pub(crate) fn is_named_as_person(name: &str) -> bool {
    const KINDS_OF_NAME: [&str; 5] = ["full", "first", "last", "given", "family"];
    match &name_words(name)[..] {
        [word] => word == "name" || word == "fullname" || is_word_for_person(word),
        [.., word, last] if last == "name" => {
            is_word_for_person(word) || KINDS_OF_NAME.contains(&word.as_str())
        }
        _ => false,
    }
}

/// Whether pandas gives this name to the index of a data frame.
pub(crate) fn is_frame_index(name: &str) -> bool {
    name.starts_with("__index_level_") && name.ends_with("__")
}

pub(crate) fn is_named_as_date(name: &str) -> bool {
    name_words(name)
        .iter()
        .any(|word| matches!(word.as_str(), "date" | "datetime" | "timestamp"))
}

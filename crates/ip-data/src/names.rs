//! Finding names among those that a model knows.

use std::collections::HashMap;
use std::hash::Hash;

use crate::cells::amounts::{Amount, DecimalMark, Unit};
use crate::cells::digits::{EXACT_DIGITS, is_digits};
use crate::cells::spelling::spelling;
use crate::cells::yes_no;

/// Where each of `names` is among `known`.
///
/// A name that is not there as it is spelt finds the one known name that differs only in letter
/// case or invisible details, is the same number (`3.0` and `3`, or `2134` and `02134`), or gives
/// the same answer (`1`, `yes` and `True`).
pub fn match_names(names: &[String], known: &[String]) -> Vec<Option<usize>> {
    match_among_more(names, known, 0)
}

/// [`match_names`] where the model knows so many `more` names, none of them a yes or a no.
pub(crate) fn match_among_more(
    names: &[String],
    known: &[String],
    more: usize,
) -> Vec<Option<usize>> {
    let exact: HashMap<&String, usize> = known.iter().zip(0..).collect();
    let mut places = Vec::from_iter(names.iter().map(|name| exact.get(name).copied()));
    if !places.contains(&None) {
        return places;
    }
    let by_spelling = unique_places(known.iter().map(|name| Some(spelling(name))));
    let by_number = unique_places(
        known
            .iter()
            .map(|name| number_keys(name).into_iter().next()),
    );
    let answers = answer_places(names, known, more);
    for (name, place) in names
        .iter()
        .zip(&mut places)
        .filter(|(_, place)| place.is_none())
    {
        let alike = by_spelling.get(&spelling(name));
        *place = match alike.or_else(|| number_keys(name).iter().find_map(|key| by_number.get(key)))
        {
            Some(only) => *only,
            None => answers
                .zip(yes_no::answer(name))
                .map(|(places, is_yes)| places[usize::from(is_yes)]),
        };
    }
    places
}

/// The place of each key, or none for a key that comes twice.
pub(crate) fn unique_places<K: Eq + Hash>(
    keys: impl Iterator<Item = Option<K>>,
) -> HashMap<K, Option<usize>> {
    let mut places = HashMap::new();
    for (place, key) in keys.enumerate() {
        if let Some(key) = key {
            places
                .entry(key)
                .and_modify(|only| *only = None)
                .or_insert(Some(place));
        }
    }
    places
}

/// The plain spelling of each number that a name could be, the likeliest first.
pub(crate) fn number_keys(name: &str) -> Vec<String> {
    let Some(amount) = Amount::parse(name).filter(|amount| amount.unit == Unit::None) else {
        return Vec::new();
    };
    let mut keys = Vec::new();
    let digits = name.trim_start_matches('0');
    if is_digits(digits) && digits.len() > EXACT_DIGITS {
        // The rounded spelling follows, which is how models of formats 1 to 3 hold a long code.
        keys.push(digits.to_owned());
    }
    let values = DecimalMark::BOTH
        .into_iter()
        .filter_map(|mark| amount.value(mark));
    keys.extend(values.map(|value| (value + 0.0).to_string()));
    keys
}

/// The places of no and yes among `known`, if the answers among `names` can only mean those.
fn answer_places(names: &[String], known: &[String], more: usize) -> Option<[usize; 2]> {
    let is_number = |name: &&String| name.parse::<f64>().is_ok();
    let is_answer = |name: &&String| yes_no::answer(name).is_some();
    // Beside a third value, 0 and 1 are the codes of some list.
    let has_digits = names
        .iter()
        .chain(known)
        .filter(is_answer)
        .any(|name| is_number(&name));
    let has_third_value =
        known.len() + more > 2 || names.iter().filter(is_number).any(|name| !is_answer(&name));
    // Beside another letter, `F` may be female and `N` north.
    let has_other_letter = names.iter().chain(known).any(|name| {
        name.len() == 1
            && name.starts_with(|letter: char| letter.is_ascii_alphabetic())
            && !is_answer(&name)
    });
    if (has_digits && has_third_value) || has_other_letter {
        return None;
    }
    yes_no::places(known)
}

#[cfg(test)]
mod tests {
    /// The known name that each of `names` finds, or `-`.
    fn found(names: &str, known: &str) -> String {
        let [names, known] =
            [names, known].map(|list| Vec::from_iter(list.split(' ').map(String::from)));
        let places = super::match_names(&names, &known);
        Vec::from_iter(
            places
                .iter()
                .map(|place| place.map_or("-", |place| &known[place])),
        )
        .join(" ")
    }

    #[test]
    fn a_number_finds_its_other_spelling_where_that_is_clear() {
        assert_eq!(
            found("3.0 2134 1,5 007 4", "3 02134 1.5 7"),
            "3 02134 1.5 7 -"
        );
        assert_eq!(
            found("250.10 250.100 7", "250.1 250.10 07 007"),
            "250.10 - -"
        );
        assert_eq!(found("9007199254740993003", "9007199254740993001 a"), "-");
        assert_eq!(
            found("9007199254740993003", "9007199254740993000 a"),
            "9007199254740993000"
        );
    }

    #[test]
    fn answers_find_each_other_unless_they_could_be_other_codes() {
        assert_eq!(
            found("1 0.0 y NO maybe", "False True"),
            "True False True False -"
        );
        assert_eq!(found("TRUE FALSE", "0 1"), "1 0");
        assert_eq!(found("true", "No Unsure Yes"), "Yes");
        for (names, known) in [
            ("1 2", "no yes"),
            ("0 1", "No Unsure Yes"),
            ("F M", "no yes"),
            ("0 1", "F M"),
        ] {
            assert_eq!(found(names, known), "- -");
        }
    }
}

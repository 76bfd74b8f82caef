//! Names that can be recognised again, but not read.

use std::collections::HashMap;
use std::fmt::Write;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::cells::spelling::spelling;
use crate::cells::yes_no;
use crate::names::{match_among_more, number_keys, unique_places};

/// The hexadecimal digits of a hash or a salt.
const DIGITS: usize = 16;

/// A list of names, each held as 64 bits of its salted SHA-256.
///
/// The salt is stored with them, so whoever guesses a name can check the guess.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Stored", into = "Stored")]
pub struct HashedNames {
    salt: u64,
    hashes: Vec<u64>,
    places: HashMap<u64, usize>,
}

/// The same in hexadecimal, with the hashes end to end.
#[derive(Serialize, Deserialize)]
struct Stored {
    salt: String,
    hashes: String,
}

/// The form in which a name is hashed. It is the loosest that tells the name from all others.
#[derive(Clone, Copy)]
enum Form {
    Exact,
    Spelling,
    Number,
}

fn first_bits(hasher: Sha256) -> u64 {
    let digest = hasher.finalize();
    u64::from_be_bytes(*digest.first_chunk().expect("32 bytes"))
}

fn hash(salt: u64, form: Form, key: &str) -> u64 {
    let mut hasher = Sha256::new();
    hasher.update(salt.to_be_bytes());
    hasher.update([form as u8]);
    hasher.update(key);
    first_bits(hasher)
}

/// It depends on nothing but the names' normalised spellings, so that equal fits give equal files.
fn salt_of(spellings: &[impl AsRef<str>]) -> u64 {
    let mut names = Vec::from_iter(spellings.iter().map(AsRef::as_ref));
    names.sort_unstable();
    let mut hasher = Sha256::new();
    for name in names {
        hasher.update((name.len() as u64).to_be_bytes());
        hasher.update(name);
    }
    first_bits(hasher)
}

impl HashedNames {
    /// Hashes the `names` at the places in `ranked`, and lists them by rising rank. Those of one
    /// rank are listed by hash, which tells nothing of their alphabetical order.
    pub fn of<R: Ord>(names: &[String], ranked: Vec<(R, usize)>) -> Self {
        let spellings = Vec::from_iter(names.iter().map(|name| spelling(name)));
        let salt = salt_of(&spellings);
        let first_number = |name: &String| number_keys(name).into_iter().next();
        let numbers = Vec::from_iter(names.iter().map(first_number));
        let by_spelling = unique_places(spellings.iter().map(Some));
        let by_number = unique_places(numbers.iter().map(Option::as_ref));
        let hash_at = |place: usize| match &numbers[place] {
            Some(number) if by_number[number].is_some() => hash(salt, Form::Number, number),
            _ if by_spelling[&spellings[place]].is_some() => {
                hash(salt, Form::Spelling, &spellings[place])
            }
            _ => hash(salt, Form::Exact, &names[place]),
        };
        let with_hash = |(rank, place)| (rank, hash_at(place));
        let mut entries = Vec::from_iter(ranked.into_iter().map(with_hash));
        entries.sort_unstable();
        Self::from_hashes(salt, entries.iter().map(|&(_, hash)| hash).collect())
    }

    fn from_hashes(salt: u64, hashes: Vec<u64>) -> Self {
        Self {
            salt,
            places: hashes.iter().copied().zip(0..).collect(),
            hashes,
        }
    }

    /// Whether a name is a single letter, a yes or a no. Such a one names nobody, and must stay
    /// readable for [`match_names`](crate::match_names) to tell answers from other codes.
    pub fn is_plain_code(name: &str) -> bool {
        let is_letter = matches!(name.as_bytes(), [letter] if letter.is_ascii_alphabetic());
        is_letter || yes_no::answer(name).is_some()
    }

    /// The number of names.
    pub fn count(&self) -> usize {
        self.hashes.len()
    }

    /// [`match_names`](crate::match_names) against `readable` names, which these follow. The work
    /// does not grow with the number of hashed names.
    pub fn match_after(&self, names: &[String], readable: &[String]) -> Vec<Option<usize>> {
        let mut places = match_among_more(names, readable, self.count());
        for (name, place) in names.iter().zip(&mut places) {
            let is_exact = place.is_some_and(|place| readable[place] == *name);
            if !is_exact && let Some(hashed) = self.find(name) {
                *place = Some(readable.len() + hashed);
            }
        }
        places
    }

    fn find(&self, name: &str) -> Option<usize> {
        let look_up = |form, key: &str| self.places.get(&hash(self.salt, form, key)).copied();
        let as_number = || {
            number_keys(name)
                .iter()
                .find_map(|key| look_up(Form::Number, key))
        };
        look_up(Form::Spelling, &spelling(name))
            .or_else(|| look_up(Form::Exact, name))
            .or_else(as_number)
    }
}

impl From<HashedNames> for Stored {
    fn from(names: HashedNames) -> Self {
        let mut hashes = String::with_capacity(DIGITS * names.count());
        for hash in &names.hashes {
            write!(hashes, "{hash:0DIGITS$x}").expect("a string takes any text");
        }
        Self {
            salt: format!("{:0DIGITS$x}", names.salt),
            hashes,
        }
    }
}

impl TryFrom<Stored> for HashedNames {
    type Error = &'static str;

    fn try_from(stored: Stored) -> Result<Self, Self::Error> {
        let parse = |digits: &[u8]| {
            str::from_utf8(digits)
                .ok()
                .filter(|digits| digits.len() == DIGITS)
                .and_then(|digits| u64::from_str_radix(digits, 16).ok())
                .ok_or("a hash is not 16 hexadecimal digits")
        };
        let salt = parse(stored.salt.as_bytes())?;
        let hashes = stored.hashes.as_bytes().chunks(DIGITS).map(parse);
        Ok(Self::from_hashes(salt, hashes.collect::<Result<_, _>>()?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The known name that each of `names` finds, or `-`.
    fn found(names: &str, readable: &str, hashed: &str) -> String {
        let split = |list: &str| Vec::from_iter(list.split_whitespace().map(String::from));
        let readable = split(readable);
        let all = [readable.clone(), split(hashed)].concat();
        let ranked = (readable.len()..all.len()).map(|place| (place, place));
        let hashed = HashedNames::of(&all, ranked.collect());
        let hashed = HashedNames::try_from(Stored::from(hashed)).unwrap();
        let name_of = |place: Option<usize>| place.map_or("-", |place| &all[place]);
        let places = hashed.match_after(&split(names), &readable);
        Vec::from_iter(places.into_iter().map(name_of)).join(" ")
    }

    #[test]
    fn letter_case_and_unicode_form_change_neither_the_hashes_nor_their_order() {
        let hashed = |names: [&str; 3]| {
            HashedNames::of(&names.map(String::from), vec![(0, 0), (0, 1), (0, 2)])
        };
        assert_eq!(
            hashed(["Zo\u{eb}", "ann", "bo"]),
            hashed(["ANN", "Bo", "Zoe\u{308}"])
        );
    }

    #[test]
    fn a_hashed_name_is_found_in_another_spelling() {
        assert_eq!(
            found("ANN bo. 3.0 2134 red cy", "Red", "Ann Bo 3 02134"),
            "Ann Bo 3 02134 Red -"
        );
    }

    #[test]
    fn names_that_differ_only_in_spelling_stay_apart() {
        assert_eq!(
            found("red Red ann Ann ANN", "Red", "red Ann ann"),
            "red Red ann Ann -"
        );
        assert_eq!(found("250.1 250.10", "250.1", "250.10"), "250.1 250.10");
    }

    #[test]
    fn digits_are_no_answers_beside_a_hashed_third_value() {
        assert_eq!(found("0 1", "No Yes", "Unsure"), "- -");
        assert_eq!(found("true", "No Yes", "Unsure"), "Yes");
    }

    #[test]
    fn damaged_hashes_are_refused() {
        for hashes in ["0123", "0123456789abcdeg", "0123456789abcdeé"] {
            let stored = Stored {
                salt: "0".repeat(DIGITS),
                hashes: hashes.into(),
            };
            assert!(HashedNames::try_from(stored).is_err(), "{hashes}");
        }
    }
}

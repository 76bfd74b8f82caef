//! Whether the different values of a column are worth reading word by word.

use std::collections::{HashMap, HashSet};

use crate::infer::column_names::{is_named_as_identifier, is_named_as_person};

/// The most values that a judgement rests on, and the most parts of each.
const SAMPLE_VALUES: usize = 2000;
const SAMPLE_PARTS: usize = 50;

/// A sentence has this many words. One of them may be a number.
const LEAST_SENTENCE_WORDS: usize = 4;

/// Fewer different phrases are learnt well enough as categories.
const LEAST_PHRASES: usize = 50;

/// Phrases have a vocabulary if this many words reach this share of them, in percent. The names of
/// persons and places are more varied.
const COMMONEST_WORDS: usize = 10;
const LEAST_REACH_PERCENT: usize = 40;

/// What kind of text a column holds.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum FreeText {
    /// Reviews, notes and the like.
    Sentences,
    /// Short strings that share their words, such as job titles.
    Phrases,
}

/// The text in a column with these different values, which have `counts` rows each.
pub(super) fn recognise(values: &[String], counts: &[usize], column: &str) -> Option<FreeText> {
    let step = values.len().div_ceil(SAMPLE_VALUES).max(1);
    let sample = Vec::from_iter(values.iter().step_by(step).map(|value| Words::of(value)));
    let count = |is: fn(&Words) -> bool| sample.iter().filter(|words| is(words)).count();
    let singles = counts.iter().filter(|&&rows| rows == 1).count();
    let has_many_singles = singles >= 2 && 4 * singles >= values.len();
    let are_sentences = 2 * count(Words::is_sentence) > sample.len();
    if are_sentences && has_many_singles {
        return Some(FreeText::Sentences);
    }
    let only_names = is_named_as_identifier(column) || is_named_as_person(column);
    let are_phrases = 2 * count(|words| words.count >= 2) > sample.len();
    if values.len() < LEAST_PHRASES || only_names || !are_phrases {
        return None;
    }
    let are_no_proper_names = 2 * count(|words| words.has_small_initial) > sample.len();
    (are_sentences || are_no_proper_names || have_a_vocabulary(&sample))
        .then_some(FreeText::Phrases)
}

/// The words of one value. Numbers, codes, e-mail addresses and URLs are none.
#[derive(Default)]
struct Words {
    count: usize,
    has_other_parts: bool,
    has_small_initial: bool,
    /// In lower case. Where a script has no spaces, they are its pairs of letters.
    different: HashSet<String>,
}

impl Words {
    fn of(value: &str) -> Self {
        let mut words = Self::default();
        for part in value.split_whitespace().take(SAMPLE_PARTS) {
            let is_address = part.contains('@') || part.contains("://");
            let unspaced_words = words_without_spaces(part);
            let word = part.trim_matches(|letter: char| !letter.is_alphanumeric());
            if is_address {
                words.has_other_parts = true;
            } else if unspaced_words > 0 {
                let letters = Vec::from_iter(part.chars().take(SAMPLE_PARTS));
                let pairs = letters.windows(2).map(String::from_iter);
                words.different.extend(pairs);
                words.count += unspaced_words;
            } else if word.is_empty() || word.contains(char::is_numeric) {
                words.has_other_parts = true;
            } else {
                words.has_small_initial |= word.starts_with(char::is_lowercase);
                words.different.insert(word.to_lowercase());
                words.count += 1;
            }
        }
        words
    }

    fn is_sentence(&self) -> bool {
        self.count + usize::from(self.has_other_parts) >= LEAST_SENTENCE_WORDS
    }
}

/// About how many words the text has in scripts that put no spaces between them.
fn words_without_spaces(text: &str) -> usize {
    const IDEOGRAPHS_A_WORD: usize = 2;
    const LETTERS_A_WORD: usize = 5;
    let is_chinese_or_japanese =
        |letter| matches!(letter, '\u{3040}'..='\u{30FF}' | '\u{3400}'..='\u{9FFF}');
    // Thai, Lao, Tibetan, Burmese and Khmer.
    let is_southeast_asian =
        |letter| matches!(letter, '\u{0E00}'..='\u{109F}' | '\u{1780}'..='\u{17FF}');
    text.matches(is_chinese_or_japanese).count() / IDEOGRAPHS_A_WORD
        + text.matches(is_southeast_asian).count() / LETTERS_A_WORD
}

fn have_a_vocabulary(sample: &[Words]) -> bool {
    let mut counts = HashMap::<&String, usize>::new();
    for word in sample.iter().flat_map(|words| &words.different) {
        *counts.entry(word).or_default() += 1;
    }
    let mut commonest = Vec::from_iter(counts.into_iter().map(|(word, count)| (count, word)));
    commonest.sort_unstable_by(|a, b| b.cmp(a));
    commonest.truncate(COMMONEST_WORDS);
    let is_reached = |words: &&Words| {
        commonest
            .iter()
            .any(|&(_, word)| words.different.contains(word))
    };
    100 * sample.iter().filter(is_reached).count() >= LEAST_REACH_PERCENT * sample.len()
}

//! Whether a column with text in it holds numbers or categories.

use std::collections::{HashMap, HashSet};

use super::column::Column;
use super::useless;
use crate::cells::amounts::{Amount, DecimalMark, Unit};
use crate::cells::digits::{is_digit_code, is_digits};
use crate::cells::yes_no;
use crate::infer::column_names::is_named_as_identifier;

/// The most cells that a guess rests on. They are spread over the whole column.
const SAMPLE_CELLS: usize = 10_000;

/// The most different numbers on a scale that also has words, as `0`, `1`, `2` and `3+` is.
const MOST_LEVELS: usize = 12;

/// The most different numbers on a scale whose words are bands or letters. Those never stand in
/// for an unknown amount.
const MOST_LEVELS_BESIDE_BANDS: usize = 30;

/// Padded numbers of this length are accounts, telephone numbers or the like.
const LEAST_SERIAL_DIGITS: usize = 8;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Guess {
    Numbers,
    Categories,
    /// Categories that are written in digits alone.
    DigitCodes,
}

/// The different values in a sample of cells.
#[derive(Default)]
struct Tally<'a> {
    /// The bits of each number.
    numbers: HashSet<u64>,
    number_cells: usize,
    /// Text that is no number.
    words: HashSet<&'a str>,
    word_cells: usize,
}

/// If `bad_cells_missing`, the user expects stray words among numbers.
pub(crate) fn guess(column: &Column, bad_cells_missing: bool) -> Guess {
    if !column.has_text {
        return Guess::Numbers;
    }
    let step = column.filled().count().div_ceil(SAMPLE_CELLS).max(1);
    let sample = Vec::from_iter(column.filled().step_by(step));
    let tally = Tally::of(column, &sample);
    if tally.words.is_empty() {
        return if are_digit_codes(column, &sample) {
            Guess::DigitCodes
        } else {
            Guess::Numbers
        };
    }
    let is_categorical = tally.is_mostly_words()
        || tally.is_yes_or_no()
        || tally.is_mixed_codes(&column.name())
        || (tally.is_scale() && (tally.has_bands_only() || !bad_cells_missing));
    if is_categorical {
        Guess::Categories
    } else {
        Guess::Numbers
    }
}

impl<'a> Tally<'a> {
    fn of(column: &Column<'a>, sample: &[f64]) -> Self {
        let mut tally = Self::default();
        for &cell in sample {
            let number = match column.amount(cell) {
                Some(amount) => amount.value(amount.proves().unwrap_or(DecimalMark::Point)),
                None => Some(cell).filter(|cell| !cell.is_nan()),
            };
            if let Some(number) = number {
                tally.numbers.insert(number.to_bits());
                tally.number_cells += 1;
            } else {
                tally.words.extend(column.text(cell));
                tally.word_cells += 1;
            }
        }
        tally
    }

    fn count_words(&self, is: impl Fn(&str) -> bool) -> usize {
        self.words.iter().filter(|word| is(word)).count()
    }

    fn has_whole_numbers_only(&self) -> bool {
        self.numbers
            .iter()
            .all(|&bits| f64::from_bits(bits).fract() == 0.0)
    }

    fn is_mostly_words(&self) -> bool {
        // Many different numbers beside a few words are measurements with a stand-in for the unknown.
        let has_many_numbers = self.numbers.len() > 10 + 2 * self.words.len();
        let measurements = self.count_words(is_measurement);
        let has_many_measurements =
            measurements > MOST_LEVELS_BESIDE_BANDS && 2 * measurements > self.words.len();
        self.word_cells > self.number_cells && !has_many_numbers && !has_many_measurements
    }

    fn is_yes_or_no(&self) -> bool {
        if self.numbers.len() > 2 {
            return false;
        }
        let numbers = Vec::from_iter(
            self.numbers
                .iter()
                .map(|&bits| f64::from_bits(bits).to_string()),
        );
        yes_no::are_one_pair(
            self.words
                .iter()
                .copied()
                .chain(numbers.iter().map(String::as_str)),
        )
    }

    /// Identifiers or codes, of which some have letters and the others look like numbers.
    fn is_mixed_codes(&self, name: &str) -> bool {
        let codes = self.count_words(is_lettered_code);
        let is_varied = 2 * self.numbers.len() > self.number_cells;
        if is_varied && !self.has_whole_numbers_only() {
            return false;
        }
        let are_many = codes >= 4 && 25 * codes >= self.numbers.len();
        let is_serial =
            |word: &str| is_lettered_code(word) && word.matches(char::is_numeric).count() >= 4;
        let are_all_serials = codes >= 2 && self.count_words(is_serial) == self.words.len();
        are_many || (is_varied && (are_all_serials || is_named_as_identifier(name)))
    }

    /// Whether every word is a band such as `3+`, or a capital letter.
    fn has_bands_only(&self) -> bool {
        let is_band_or_letter = |word: &str| {
            word.contains(|letter: char| letter.is_ascii_digit())
                || (word.len() == 1 && word.starts_with(|letter: char| letter.is_ascii_uppercase()))
        };
        self.count_words(is_band_or_letter) == self.words.len()
    }

    /// A few numbers and a few words, which all recur. Only the open end of a short scale need not.
    fn is_scale(&self) -> bool {
        let most_levels = if self.has_bands_only() {
            MOST_LEVELS_BESIDE_BANDS
        } else {
            MOST_LEVELS
        };
        let is_open_end =
            |word: &str| word.starts_with(['<', '>', '≤', '≥']) || word.ends_with('+');
        let has_open_ends_only =
            self.numbers.len() <= MOST_LEVELS && self.count_words(is_open_end) == self.words.len();
        self.numbers.len() <= most_levels
            && self.number_cells >= 3 * self.numbers.len()
            && (self.word_cells > 2 * self.words.len() || has_open_ends_only)
            && self.count_words(is_damaged_number) == 0
    }
}

/// Whether whole numbers are codes: of a fixed width with zeros in front, or too long for a double.
fn are_digit_codes(column: &Column, sample: &[f64]) -> bool {
    let is_plain = |&cell: &f64| {
        column
            .amount(cell)
            .is_none_or(|amount| amount.unit == Unit::None)
    };
    if !sample.iter().all(is_plain) {
        return false;
    }
    let mut counts = HashMap::<String, usize>::new();
    for &cell in sample {
        *counts.entry(column.spelt(cell)).or_default() += 1;
    }
    let count_cells = |is: &dyn Fn(&str) -> bool| -> usize {
        counts
            .iter()
            .filter(|(text, _)| is(text))
            .map(|(_, count)| count)
            .sum()
    };
    let Some(width) = counts
        .keys()
        .filter(|text| is_digit_code(text))
        .map(String::len)
        .min()
    else {
        return false;
    };
    // Padded numbers that seldom repeat, as in a fixed-width export, can teach only as numbers.
    let is_learnable = 2 * counts.len() <= sample.len();
    let is_long = 2 * count_cells(&|text| text.len() >= LEAST_SERIAL_DIGITS) > sample.len();
    count_cells(&is_digits) == sample.len()
        && count_cells(&is_digit_code) >= 2
        && 2 * count_cells(&|text| text.len() >= width) > sample.len()
        && (is_learnable || is_long)
}

/// Whether a word is one number with a unit or a bound, as `72 kg`, `1.5M` and `<0.5` are.
fn is_measurement(word: &str) -> bool {
    let bare = word.trim_start_matches(|letter: char| "<>=≤≥~$€£+- ".contains(letter));
    let unit =
        bare.trim_start_matches(|letter: char| letter.is_ascii_digit() || ".,".contains(letter));
    let number = &bare[..bare.len() - unit.len()];
    let is_short =
        unit.trim().chars().count() <= 4 && !unit.contains(|letter: char| letter.is_ascii_digit());
    let ends_a_code = unit.starts_with(|letter: char| letter.is_uppercase() || letter == '-')
        && !["K", "M", "B"].contains(&unit);
    is_short && !ends_a_code && Amount::parse(number).is_some()
}

/// Whether a word joins letters and digits, as `PC 17599` and `85123A` do, and `about 12` does not.
fn is_lettered_code(word: &str) -> bool {
    let is_prose =
        |part: &str| part.chars().any(char::is_lowercase) && part.chars().all(char::is_alphabetic);
    word.contains(|letter: char| letter.is_ascii_digit())
        && word.contains(char::is_alphabetic)
        && !word.split(' ').any(is_prose)
        && !is_measurement(word)
        && !is_damaged_number(word)
}

/// Whether a word is what a spreadsheet or a failed sum leaves in place of a number.
fn is_damaged_number(word: &str) -> bool {
    let is_mangled = word
        .chars()
        .all(|letter| letter.is_ascii_digit() || ".,".contains(letter))
        && word.len() > 1;
    is_mangled || word.starts_with('#') || word.parse::<f64>().is_ok() || useless::is_date(word)
}

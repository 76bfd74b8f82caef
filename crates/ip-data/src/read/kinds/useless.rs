//! Columns that nothing should be learnt from. In a file sorted by class, an identifier or a date
//! would give the label away.

use std::collections::HashSet;
use std::fmt;

use ndarray::ArrayView1;

/// With fewer rows, an identifier cannot be told from a measurement.
const LEAST_ROWS: usize = 20;
pub(super) const MOST_CATEGORIES: usize = 1000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reason {
    Constant,
    Counter,
    NumericIdentifier,
    Identifier,
    NumericDate,
    Date,
    FreeText,
    TooVaried,
}

impl fmt::Display for Reason {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Constant => formatter.write_str("constant or empty"),
            Self::Counter => formatter.write_str("row numbers"),
            Self::NumericIdentifier | Self::Identifier => formatter.write_str("identifiers"),
            Self::NumericDate | Self::Date => formatter.write_str("dates"),
            Self::FreeText => formatter.write_str("free text"),
            Self::TooVaried => write!(formatter, "having over {MOST_CATEGORIES} categories"),
        }
    }
}

impl Reason {
    /// Whether rows that share a value of such a column may belong together.
    pub fn may_identify(self) -> bool {
        matches!(
            self,
            Self::Counter | Self::NumericIdentifier | Self::Identifier | Self::TooVaried
        )
    }

    pub fn remedy(self) -> &'static str {
        match self {
            Self::Constant => "",
            Self::Counter | Self::NumericIdentifier | Self::NumericDate => " --numeric keeps one.",
            _ => " --categorical keeps one.",
        }
    }
}

fn observed(cells: ArrayView1<'_, f64>) -> impl Iterator<Item = f64> + Clone {
    cells.into_iter().copied().filter(|cell| !cell.is_nan())
}

/// A column of one value and gaps is not constant: the gaps may tell.
fn is_constant(cells: ArrayView1<f64>) -> bool {
    cells
        .iter()
        .all(|&cell| cell == cells[0] || (cell.is_nan() && cells[0].is_nan()))
}

/// `leading` says that it is the first column of a file without names.
pub(super) fn numbers(
    cells: ArrayView1<f64>,
    name: &str,
    leading: bool,
    has_company: bool,
) -> Option<Reason> {
    if is_constant(cells) {
        return Some(Reason::Constant);
    }
    // A spreadsheet's days since 1900, or seconds since 1970.
    if name_words(name)
        .iter()
        .any(|word| ["date", "datetime", "timestamp"].contains(&&**word))
        && observed(cells).all(|cell| cell >= 1e4)
    {
        return Some(Reason::NumericDate);
    }
    let sample = Vec::from_iter(observed(cells).take(2000));
    if sample.len() < LEAST_ROWS || !has_company {
        return None;
    }
    // Numbering may skip rows that were split off, and start again in each group.
    let whole = sample.iter().all(|cell| cell.fract() == 0.0);
    let counts = |steps: [f64; 3]| {
        let steady = sample
            .windows(2)
            .filter(|pair| steps.contains(&(pair[1] - pair[0])))
            .count();
        20 * steady >= 19 * (sample.len() - 1)
    };
    if whole && (counts([1.0, 2.0, 3.0]) || counts([-1.0, -2.0, -3.0])) {
        return Some(Reason::Counter);
    }
    let distinct = || HashSet::<u64>::from_iter(sample.iter().map(|cell| cell.to_bits())).len();
    let long = || {
        2 * sample.iter().filter(|&&cell| cell >= 1e5).count() > sample.len()
            && 10 * distinct() >= 9 * sample.len()
    };
    (whole
        && ((is_named_as_identifier(name) && 2 * distinct() > sample.len()) || (leading && long())))
    .then_some(Reason::NumericIdentifier)
}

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
    name_words(name)
        .last()
        .is_some_and(|word| ["id", "no", "nr", "number", "key", "identifier"].contains(&&**word))
        || ["index", "unnamed: 0"].contains(&&*name.to_lowercase())
}

/// `cells` are indices of `names`.
pub(super) fn categories(cells: ArrayView1<f64>, names: &[String]) -> Option<Reason> {
    let mut counts = vec![0; names.len()];
    observed(cells).for_each(|cell| counts[cell as usize] += 1);
    let most =
        |is: &dyn Fn(&str) -> bool| 2 * names.iter().filter(|name| is(name)).count() > names.len();
    let has_digit = |name: &str| name.contains(|letter: char| letter.is_ascii_digit());
    let rows = counts.iter().sum::<usize>();
    let singles = counts.iter().filter(|&&count| count == 1).count();
    if is_constant(cells) {
        Some(Reason::Constant)
    } else if most(&is_date) {
        Some(Reason::Date)
    } else if 4 * singles >= names.len()
        && singles >= 2
        && most(&|name| name.split_whitespace().count() >= 4)
    {
        Some(Reason::FreeText)
    } else if names.len() > MOST_CATEGORIES && 10 * names.len() < 9 * rows && !most(&has_digit) {
        // Such as job titles.
        Some(Reason::TooVaried)
    } else if rows >= LEAST_ROWS && 2 * names.len() > rows {
        Some(Reason::Identifier)
    } else {
        (names.len() > MOST_CATEGORIES).then_some(Reason::TooVaried)
    }
}

/// Whether text starts with a day, a month and a year, in any order and spelling.
pub(super) fn is_date(text: &str) -> bool {
    const MONTHS: [&str; 12] = [
        "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec",
    ];
    let lower = text.to_lowercase();
    let parts = lower
        .split(|letter: char| !letter.is_alphanumeric())
        .filter(|part| !part.is_empty());
    let is_month = |part: &str| MONTHS.iter().any(|month| part.starts_with(month));
    // A weekday may come first, and a time or an ordinal's ending may cling to a number.
    let parts = Vec::from_iter(
        parts
            .skip_while(|part| part.chars().all(char::is_alphabetic) && !is_month(part))
            .take(3),
    );
    let digits = |part: &str| part.chars().take_while(char::is_ascii_digit).count();
    parts.len() == 3
        && !text
            .trim_start()
            .split(' ')
            .next()
            .is_some_and(|first| first.contains(':') && !first.contains(['-', '/']))
        && parts
            .iter()
            .all(|part| is_month(part) || [1, 2, 4].contains(&digits(part)))
        && parts.iter().filter(|part| digits(part) == 4).count() <= 1
        && [0, 2].into_iter().any(|end| digits(parts[end]) >= 2)
        && (parts.iter().any(|part| is_month(part)) || has_one_separator(&lower))
}

/// Whether the same text follows the first and the second number. It does in `18.5.24`, and not in
/// the band `18.5-24.9`.
fn has_one_separator(text: &str) -> bool {
    let is_digit = |letter: char| letter.is_ascii_digit();
    let from_first_digit = text.trim_start_matches(|letter| !is_digit(letter));
    let mut separators = from_first_digit
        .split(is_digit)
        .filter(|part| !part.is_empty());
    let first = separators.next();
    // In `2026年 1月 31日` each number has its own word.
    first == separators.next()
        || first.is_some_and(|word| !word.is_ascii() && word.contains(char::is_alphabetic))
}

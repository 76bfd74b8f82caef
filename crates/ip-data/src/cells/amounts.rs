//! Numbers as people write them: `$1,200`, `1.234,5 €`, `(12)`, `7%` and `1:30:00`.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::clock;
use super::digits::is_digits;

/// Currencies that are written with a decimal point nearly everywhere.
const POINT_CURRENCIES: [&str; 16] = [
    "$", "US$", "A$", "AU$", "C$", "CA$", "NZ$", "HK$", "S$", "£", "¥", "₹", "円", "元", "USD",
    "GBP",
];

const OTHER_CURRENCIES: [&str; 44] = [
    "€", "R$", "¢", "₩", "₽", "₺", "₪", "฿", "₫", "₱", "₦", "₴", "zł", "Kč", "kr", "kr.", "Ft",
    "Fr.", "Rs", "Rs.", "Rp", "lei", "EUR", "CHF", "JPY", "CNY", "INR", "CAD", "AUD", "NZD", "SEK",
    "NOK", "DKK", "PLN", "CZK", "HUF", "BRL", "MXN", "ZAR", "RUB", "TRY", "KRW", "HKD", "SGD",
];

/// What stands between the whole part of a number and its fraction. The other mark may then
/// separate thousands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum DecimalMark {
    /// As in `1,234.5`.
    Point,
    /// As in `1.234,5`.
    Comma,
}

impl DecimalMark {
    pub(crate) const BOTH: [Self; 2] = [Self::Point, Self::Comma];

    pub(crate) fn other(self) -> Self {
        match self {
            Self::Point => Self::Comma,
            Self::Comma => Self::Point,
        }
    }

    pub(crate) fn symbol(self) -> char {
        match self {
            Self::Point => '.',
            Self::Comma => ',',
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Unit {
    None,
    Percent,
    /// A time with this many colons. `59:30` beside `1:02:10` could be hours or minutes.
    Clock(usize),
    Currency(&'static str),
}

impl Unit {
    pub fn implies_decimal_point(self) -> bool {
        matches!(self, Self::Currency(name) if POINT_CURRENCIES.contains(&name))
    }
}

/// A number that may depend on which mark is the decimal one.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Amount {
    /// By [`DecimalMark`]. NaN where the text is no number with that mark.
    values: [f64; 2],
    pub unit: Unit,
}

impl Amount {
    pub fn parse(text: &str) -> Option<Self> {
        let text = in_plain_letters(text);
        let text = text.trim();
        if text.contains(':') {
            let days = clock::days(&text.to_lowercase())?;
            return Some(Self {
                values: [days; 2],
                unit: Unit::Clock(text.matches(':').count()),
            });
        }
        let Some(first_digit) = text.find(|letter: char| letter.is_ascii_digit()) else {
            // Accountants write nothing owed as `$ -`.
            let unit = currency(text.strip_suffix('-').or(text.strip_prefix('-'))?.trim())?;
            return Some(Self {
                values: [0.0; 2],
                unit,
            });
        };
        let start = text[..first_digit]
            .strip_suffix(['.', ','])
            .map_or(first_digit, str::len);
        let end = text.rfind(|letter: char| letter.is_ascii_digit())? + 1;
        let (sign, unit) = sign_and_unit(&text[..start], &text[end..])?;
        let values = DecimalMark::BOTH
            .map(|mark| sign * number(&text[start..end], mark).unwrap_or(f64::NAN));
        values
            .iter()
            .any(|value| !value.is_nan())
            .then_some(Self { values, unit })
    }

    pub fn value(&self, mark: DecimalMark) -> Option<f64> {
        Some(self.values[mark as usize]).filter(|value| !value.is_nan())
    }

    /// The mark without which the text would be no number.
    pub fn proves(&self) -> Option<DecimalMark> {
        DecimalMark::BOTH
            .into_iter()
            .find(|mark| self.value(mark.other()).is_none())
    }

    /// The mark in a number such as `1,200`, which could be a decimal one or separate thousands.
    pub fn doubtful_mark(&self) -> Option<DecimalMark> {
        let is_fraction = |mark: &DecimalMark| {
            self.values[*mark as usize].abs() < self.values[mark.other() as usize].abs()
        };
        DecimalMark::BOTH.into_iter().find(is_fraction)
    }
}

/// With ASCII for full-width forms, special spaces and typographic signs.
fn in_plain_letters(text: &str) -> Cow<'_, str> {
    const FULL_WIDTH_OFFSET: u32 = '！' as u32 - '!' as u32;
    if text.is_ascii() {
        return text.into();
    }
    let plain = |letter: char| match letter {
        '！'..='～' => char::from_u32(letter as u32 - FULL_WIDTH_OFFSET).unwrap_or(letter),
        '−' | '–' => '-',
        '’' => '\'',
        '￥' => '¥',
        _ if letter.is_whitespace() => ' ',
        _ => letter,
    };
    text.chars().map(plain).collect()
}

fn currency(text: &str) -> Option<Unit> {
    POINT_CURRENCIES
        .iter()
        .chain(&OTHER_CURRENCIES)
        .find(|&&name| name == text)
        .map(|name| Unit::Currency(name))
}

/// What the text on each side of the digits says.
fn sign_and_unit(before: &str, after: &str) -> Option<(f64, Unit)> {
    // `12,-` is a round price.
    let after = after
        .strip_prefix(",-")
        .or(after.strip_prefix(".-"))
        .unwrap_or(after);
    let is_sign = |letter: char| "+-()".contains(letter);
    let signs = |side: &str| String::from_iter(side.chars().filter(|&letter| is_sign(letter)));
    let sign = match (&*signs(before), &*signs(after)) {
        ("" | "+", "") => 1.0,
        ("-", "") | ("", "-") | ("(", ")") => -1.0,
        _ => return None,
    };
    let is_padding = |letter: char| letter == ' ' || is_sign(letter);
    let (name, is_apart) = match (
        before.trim_matches(is_padding),
        after.trim_matches(is_padding),
    ) {
        ("", "") => return Some((sign, Unit::None)),
        ("", "%") | ("%", "") => return Some((sign, Unit::Percent)),
        ("", name) => (name, after.contains(' ')),
        (name, "") => (name, before.contains(' ')),
        _ => return None,
    };
    // Without a space, `CAD12` is more likely a code than a price.
    let is_word = name.chars().all(|letter| letter.is_ascii_alphabetic());
    Some((sign, currency(name).filter(|_| is_apart || !is_word)?))
}

fn number(text: &str, mark: DecimalMark) -> Option<f64> {
    let (whole, fraction) = text.split_once(mark.symbol()).unwrap_or((text, "0"));
    let separator = whole
        .chars()
        .find(|&letter| [mark.other().symbol(), ' ', '\''].contains(&letter));
    let plain = match separator {
        Some(separator) if is_grouped(whole, separator) => {
            format!("{}.{fraction}", whole.replace(separator, ""))
        }
        Some(_) => return None,
        None => text.replacen(mark.symbol(), ".", 1),
    };
    plain.parse().ok().filter(|value: &f64| value.is_finite())
}

/// Whether digits are in groups of three, or in India's groups of two before the last three.
fn is_grouped(whole: &str, separator: char) -> bool {
    let groups = Vec::from_iter(whole.split(separator));
    let [first, middle @ .., last] = &groups[..] else {
        return false;
    };
    let middle_is =
        |length: usize| first.len() <= length && middle.iter().all(|group| group.len() == length);
    groups.iter().all(|group| is_digits(group))
        && !first.starts_with('0')
        && last.len() == 3
        && (middle_is(3) || (separator == ',' && middle_is(2)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_spelling_has_its_value_under_each_mark() {
        let cases = [
            ("$1,200", Some(1200.0), Some(1.2)),
            ("-$1,200.50", Some(-1200.5), None),
            ("($.50)", Some(-0.5), None),
            ("1.234,5\u{A0}€", None, Some(1234.5)),
            ("CHF 1’234.50", Some(1234.5), None),
            ("12,- kr", Some(12.0), Some(12.0)),
            ("$ -", Some(0.0), Some(0.0)),
            ("12,34,567", Some(1_234_567.0), None),
            ("1 234", Some(1234.0), Some(1234.0)),
            ("0,125", None, Some(0.125)),
            ("12.5 %", Some(12.5), None),
            ("3.5-", Some(-3.5), None),
            ("１２", Some(12.0), Some(12.0)),
            ("6:00 PM", Some(0.75), Some(0.75)),
            ("1 days 12:00:00", Some(1.5), Some(1.5)),
            ("-36:00:00", Some(-1.5), Some(-1.5)),
        ];
        for (text, with_point, with_comma) in cases {
            let amount = Amount::parse(text).expect(text);
            assert_eq!(
                DecimalMark::BOTH.map(|mark| amount.value(mark)),
                [with_point, with_comma],
                "{text}"
            );
        }
    }

    #[test]
    fn bands_codes_and_dates_are_no_amounts() {
        for text in [
            "<100",
            "3+",
            "10-20",
            "1,2,3",
            "CAD12",
            "R1",
            "01.02.2026",
            "10²",
            "-",
            "$",
            "1e999",
            "16:9",
        ] {
            assert_eq!(Amount::parse(text), None, "{text}");
        }
    }
}

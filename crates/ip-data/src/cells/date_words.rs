//! The words of a date, in lower case.

pub const WEEKDAYS: [&str; 7] = [
    "Monday",
    "Tuesday",
    "Wednesday",
    "Thursday",
    "Friday",
    "Saturday",
    "Sunday",
];

pub const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];

/// The same months in German, French, Spanish, Italian, Portuguese and Dutch.
const OTHER_MONTHS: [&str; 12] = [
    "januari jänner janvier enero gennaio janeiro",
    "februari février febrero febbraio fevereiro",
    "märz mrz mars marzo março maart mrt",
    "avril abril aprile",
    "mai mayo maggio maio mei",
    "juni juin junio giugno junho",
    "juli juillet julio luglio julho",
    "août agosto augustus",
    "septembre septiembre settembre setembro",
    "oktober octobre octubre ottobre outubro",
    "novembre noviembre novembro",
    "dezember décembre diciembre dicembre dezembro",
];

/// Words that only join the parts of a date.
const FILLERS: [&str; 15] = [
    "t", "at", "of", "st", "nd", "rd", "th", "de", "er", "年", "月", "日", "년", "월", "일",
];

/// The runs of digits and of letters, without weekdays and fillers.
pub(super) fn words(text: &str) -> Vec<&str> {
    let is_weekday = |word: &str| WEEKDAYS.iter().any(|name| abbreviates(word, name));
    let mut words = Vec::new();
    for mut rest in text.split(|letter: char| !letter.is_alphanumeric()) {
        while let Some(first) = rest.chars().next() {
            let end = rest.find(|letter: char| letter.is_ascii_digit() != first.is_ascii_digit());
            let (word, after) = rest.split_at(end.unwrap_or(rest.len()));
            if first.is_ascii_digit() || !(FILLERS.contains(&word) || is_weekday(word)) {
                words.push(word);
            }
            rest = after;
        }
    }
    words
}

/// Whether a name starts with this word of three letters or more.
fn abbreviates(word: &str, name: &str) -> bool {
    let start = name.get(..word.len());
    word.len() >= 3 && start.is_some_and(|start| start.eq_ignore_ascii_case(word))
}

/// The number of the one month that a word can stand for.
pub(super) fn month_named(word: &str) -> Option<i8> {
    if !word.starts_with(char::is_alphabetic) {
        return None;
    }
    let fits = |&month: &usize| {
        let mut names = OTHER_MONTHS[month].split(' ').chain([MONTHS[month]]);
        names.any(|name| abbreviates(word, name))
    };
    let mut months = (0..MONTHS.len()).filter(fits);
    let month = months.next()?;
    months.next().is_none().then_some(month as i8 + 1)
}

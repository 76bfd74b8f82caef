//! Times of day and durations, such as `9:30 PM` and `36:15:00`.

use super::digits::is_digits;

pub const SECONDS_AN_HOUR: f64 = 3600.0;
pub const SECONDS_A_DAY: f64 = 86_400.0;

/// The seconds since midnight, or the length of a duration, in lower-case text. As in a
/// spreadsheet, `12:30` is hours and minutes, and `12:30.5` is minutes and seconds.
pub fn seconds(text: &str) -> Option<f64> {
    const HALF_A_DAY: f64 = SECONDS_A_DAY / 2.0;
    for (endings, start) in [(["am", "a.m."], 0.0), (["pm", "p.m."], HALF_A_DAY)] {
        if let Some(clock) = endings.iter().find_map(|ending| text.strip_suffix(ending)) {
            let seconds = elapsed(clock.trim_end())
                .filter(|&seconds| seconds < HALF_A_DAY + SECONDS_AN_HOUR)?;
            return Some(start + seconds % HALF_A_DAY);
        }
    }
    elapsed(text)
}

/// [`seconds`] in days, as a spreadsheet counts. A duration may be negative, or start with whole
/// days as in Python's `2 days, 1:30:00`.
pub fn days(text: &str) -> Option<f64> {
    if let Some((whole_days, rest)) = text.split_once(" day") {
        let whole_days: i32 = whole_days.parse().ok()?;
        let rest = rest.trim_start_matches(['s', ',', ' ', '+']);
        return Some(f64::from(whole_days) + elapsed(rest)? / SECONDS_A_DAY);
    }
    let seconds = match text.strip_prefix('-') {
        Some(length) => -elapsed(length)?,
        None => seconds(text)?,
    };
    Some(seconds / SECONDS_A_DAY).filter(|days| days.is_finite())
}

fn elapsed(text: &str) -> Option<f64> {
    let (first, rest) = text.split_once(':')?;
    let first: f64 = first.parse().ok().filter(|_| is_digits(first))?;
    match rest.split_once(':') {
        Some((minutes, seconds)) if is_digits(minutes) => {
            Some(SECONDS_AN_HOUR * first + 60.0 * sixtieths(minutes)? + sixtieths(seconds)?)
        }
        Some(_) => None,
        None if is_digits(rest) => Some(SECONDS_AN_HOUR * first + 60.0 * sixtieths(rest)?),
        None => Some(60.0 * first + sixtieths(rest)?),
    }
}

/// Two digits below 60, perhaps with a fraction.
fn sixtieths(text: &str) -> Option<f64> {
    let (whole, fraction) = text.split_once(['.', ',']).unwrap_or((text, "0"));
    if whole.len() != 2 || !is_digits(whole) || !is_digits(fraction) {
        return None;
    }
    text.replace(',', ".")
        .parse()
        .ok()
        .filter(|&value| value < 60.0)
}

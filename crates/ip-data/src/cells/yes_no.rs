//! The usual spellings of yes and no.

const PAIRS: [[&str; 2]; 6] = [
    ["no", "yes"],
    ["false", "true"],
    ["n", "y"],
    ["f", "t"],
    ["0", "1"],
    ["0.0", "1.0"],
];

/// The place of a word's pair in [`PAIRS`], and whether the word says yes.
fn find(text: &str) -> Option<(usize, bool)> {
    PAIRS.iter().enumerate().find_map(|(pair, words)| {
        let side = words
            .iter()
            .position(|word| text.eq_ignore_ascii_case(word))?;
        Some((pair, side == 1))
    })
}

/// Whether text says yes or no, if it could say either.
pub(crate) fn answer(text: &str) -> Option<bool> {
    find(text).map(|(_, is_yes)| is_yes)
}

/// Whether these spellings can only be those of one pair of answers. A letter or a digit whose
/// opposite is absent may mean something else, as `N` does beside `T` and `F`.
pub(crate) fn are_one_pair<'a>(texts: impl IntoIterator<Item = &'a str>) -> bool {
    let Some(found) = texts.into_iter().map(find).collect::<Option<Vec<_>>>() else {
        return false;
    };
    let is_short = |pair: usize| PAIRS[pair][0].len() == 1;
    let has_rival = |pair: usize| {
        found
            .iter()
            .any(|&(other, _)| other != pair && is_short(other))
    };
    found.iter().all(|&(pair, is_yes)| {
        !is_short(pair) || !has_rival(pair) || found.contains(&(pair, !is_yes))
    })
}

/// The places of no and yes among names, if one pair of words is there and no other answer is.
pub(crate) fn places(names: &[String]) -> Option<[usize; 2]> {
    let answers = names
        .iter()
        .enumerate()
        .filter_map(|(place, name)| Some((place, answer(name)?)));
    match Vec::from_iter(answers)[..] {
        [(no, false), (yes, true)] | [(yes, true), (no, false)] => {
            are_one_pair([&*names[no], &*names[yes]]).then_some([no, yes])
        }
        _ => None,
    }
}

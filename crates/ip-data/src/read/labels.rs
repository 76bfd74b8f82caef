//! Cells as classes.

use std::collections::{HashMap, HashSet};

use ip_prob::Labels;
use unicode_normalization::UnicodeNormalization;

use super::cells::yes_no;
use super::columns::{Selection, positional};
use super::grid::Grid;
use super::{Problem, quoted};
use crate::NamedLabels;

const MOST_CLASSES: usize = 10_000;

/// What is left of a name without the details that people vary by accident.
pub(crate) fn spelling(name: &str) -> String {
    // A column of identifiers has as many names as rows, and most need nothing else.
    if name.bytes().all(|byte| byte.is_ascii_graphic()) {
        return name.trim_end_matches('.').to_ascii_lowercase();
    }
    let visible: String = name
        .nfkc()
        .filter(|&letter| !letter.is_control() && !matches!(letter, '\u{200B}' | '\u{FEFF}'))
        .collect();
    Vec::from_iter(visible.split_whitespace())
        .join(" ")
        .trim_end_matches('.')
        .to_lowercase()
}

/// Some programs write the class 1 as `1.0`. Three zeros could be a thousand.
pub(super) fn class_name(cell: &str) -> &str {
    match cell.split_once(['.', ',']) {
        Some((whole, zeros))
            if whole.parse::<i64>().is_ok()
                && zeros.len() != 3
                && zeros.bytes().all(|digit| digit == b'0') =>
        {
            whole
        }
        _ => cell,
    }
}

/// Numbers by value, then text. Returns each name's new place.
pub(crate) fn sort_names(names: &mut Vec<String>) -> Vec<u32> {
    let value = |name: &str| {
        name.parse()
            .ok()
            .filter(|value: &f64| value.is_finite())
            .unwrap_or(f64::INFINITY)
    };
    let mut order = Vec::from_iter(
        names
            .drain(..)
            .enumerate()
            .map(|(old, name)| (value(&name), name, old)),
    );
    order.sort_by(|a, b| a.0.total_cmp(&b.0).then_with(|| a.1.cmp(&b.1)));
    let mut places = vec![0; order.len()];
    order
        .iter()
        .zip(0..)
        .for_each(|((_, _, old), new)| places[*old] = new);
    names.extend(order.into_iter().map(|(_, name, _)| name));
    places
}

#[derive(Default)]
struct Classes<'a> {
    names: Vec<String>,
    by_name: HashMap<&'a str, u32>,
    by_spelling: HashMap<String, &'a str>,
}

impl<'a> Classes<'a> {
    fn number(&mut self, cell: &'a str, strict: bool) -> Result<u32, Problem> {
        let name = class_name(cell);
        if let Some(&class) = self.by_name.get(name) {
            return Ok(class);
        }
        if strict && self.names.len() == MOST_CLASSES {
            return Err(format!(
                "there are over {MOST_CLASSES} classes; is this the label?"
            ));
        }
        if strict && let Some(twin) = self.by_spelling.insert(spelling(name), name) {
            // Unicode has several encodings of one accented letter.
            if name.nfc().eq(twin.nfc()) {
                let class = self.by_name[twin];
                self.by_name.insert(name, class);
                return Ok(class);
            }
            let [name, twin] = [name, twin].map(quoted);
            return Err(format!(
                "{name} and {twin} differ only in letter case, a full stop or an invisible detail; spell the class one way"
            ));
        }
        self.by_name.insert(name, self.names.len() as u32);
        self.names.push(name.into());
        Ok(self.names.len() as u32 - 1)
    }
}

/// The first spellings of no and of yes, if the labels are those two and nothing else.
fn answer_names(grid: &Grid) -> Option<[&str; 2]> {
    let mut names = [None; 2];
    let mut spellings = HashSet::new();
    let mut is_seen = vec![false; grid.texts.len()];
    for &text in &grid.labels {
        if !std::mem::replace(&mut is_seen[text], true) {
            let label = &*grid.texts[text].text;
            names[usize::from(yes_no::answer(label)?)].get_or_insert(label);
            spellings.insert(label);
        }
    }
    yes_no::are_one_pair(spellings).then_some([names[0]?, names[1]?])
}

/// The label column, if there is one. If not `strict`, its cells are only carried along, and
/// anything goes.
pub(super) fn classes<'a>(
    grid: &'a Grid,
    selection: &Selection,
    strict: bool,
) -> Result<Option<NamedLabels>, Problem> {
    let Some(column) = selection.label else {
        return Ok(None);
    };
    let mut classes = Classes::default();
    let mut of_text = vec![None; grid.texts.len()];
    let mut indices = Vec::with_capacity(grid.rows());
    let answers = if strict { answer_names(grid) } else { None };
    let mut number = |cell: &'a str| {
        let is_missing = selection.missing.matches(cell);
        if strict && is_missing {
            return Err(format!(
                "the label is missing ({}); fill it in, or remove the row",
                quoted(cell)
            ));
        }
        let name = match answers.zip(yes_no::answer(cell)) {
            Some((names, is_yes)) => names[usize::from(is_yes)],
            // Other commands would not know the user's own spellings.
            None if is_missing && selection.missing.given.is_some() => "",
            None => cell,
        };
        classes.number(name, strict)
    };
    for (row, &text) in grid.labels.iter().enumerate() {
        let class = of_text[text].map_or_else(|| number(&grid.texts[text].text), Ok);
        indices.push(
            *of_text[text].insert(
                class.map_err(|problem| {
                    format!("{}: {problem}", grid.place(row, column, selection))
                })?,
            ),
        );
    }
    let places = sort_names(&mut classes.names);
    let labels = Labels::new(
        indices
            .iter()
            .map(|&class| places[class as usize])
            .collect(),
        places.len(),
    )
    .expect("renumbered classes");
    let name = Some(selection.names[column].clone()).filter(|name| !name.is_empty());
    Ok(Some(NamedLabels {
        column: name.unwrap_or_else(|| positional(column)),
        classes: classes.names,
        labels,
    }))
}

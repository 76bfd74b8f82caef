//! Cells as classes.

use std::collections::{HashMap, HashSet};

use ip_prob::Labels;
use unicode_normalization::UnicodeNormalization;

use super::grid::Grid;
use super::selection::Selection;
use crate::cells::spelling::{class_name, sort_names, spelling};
use crate::cells::yes_no;
use crate::dataset::NamedLabels;
use crate::message::problem::Problem;
use crate::message::quote::quoted;

const MOST_CLASSES: usize = 10_000;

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
            return Err(
                format!("there are over {MOST_CLASSES} classes; is this the label?").into(),
            );
        }
        if strict && let Some(twin) = self.by_spelling.insert(spelling(name), name) {
            // Unicode has several encodings of one accented letter.
            if name.nfc().eq(twin.nfc()) {
                let class = self.by_name[twin];
                self.by_name.insert(name, class);
                return Ok(class);
            }
            let name = quoted(name);
            let twin = quoted(twin);
            return Err(format!(
                "{name} and {twin} differ only in letter case, a full stop or an invisible detail; spell the class one way"
            ).into());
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
        if !is_seen[text] {
            is_seen[text] = true;
            let label = &*grid.texts[text].text;
            names[usize::from(yes_no::answer(label)?)].get_or_insert(label);
            spellings.insert(label);
        }
    }
    yes_no::are_one_pair(spellings).then_some([names[0]?, names[1]?])
}

/// The label column, if there is one. If not `strict`, its cells are only carried along, and
/// anything goes.
pub(crate) fn classes<'a>(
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
            )
            .into());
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
        let class = match of_text[text] {
            Some(class) => class,
            None => number(&grid.texts[text].text)
                .map_err(|problem| format!("{}: {problem}", grid.place(row, column, selection)))?,
        };
        of_text[text] = Some(class);
        indices.push(class);
    }
    let places = sort_names(&mut classes.names);
    let indices = indices
        .iter()
        .map(|&class| places[class as usize])
        .collect();
    Ok(Some(NamedLabels {
        column: selection.name(column),
        classes: classes.names,
        labels: Labels::new(indices, places.len()).expect("renumbered classes"),
    }))
}

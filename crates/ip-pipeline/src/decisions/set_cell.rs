//! A set as text: its classes' names, joined by `|`.
//!
//! If any class has a `|` in its name, a backslash comes before each `|` and backslash in a name.

use ip_data::{match_names, quoted};
use ndarray::{Array2, ArrayView2};

use super::error::{DecisionError, listed};

const SEPARATOR: char = '|';
const ESCAPE: char = '\\';

fn needs_escapes(classes: &[String]) -> bool {
    classes.iter().any(|class| class.contains(SEPARATOR))
}

pub(super) fn write(sets: ArrayView2<bool>, classes: &[String]) -> Vec<String> {
    let mut names = classes.to_vec();
    if needs_escapes(classes) {
        for name in &mut names {
            *name = name.replace(ESCAPE, r"\\").replace(SEPARATOR, r"\|");
        }
    }
    let mut cells = Vec::new();
    for set in sets.outer_iter() {
        let members = names.iter().zip(set).filter(|&(_, &is_in)| is_in);
        cells.push(Vec::from_iter(members.map(|(name, _)| &**name)).join("|"));
    }
    cells
}

/// An empty cell is an empty set. `record_of` gives a row's place in its file.
pub(super) fn read(
    cells: &[String],
    classes: &[String],
    record_of: impl Fn(usize) -> usize,
) -> Result<Array2<bool>, DecisionError> {
    let has_escapes = needs_escapes(classes);
    let mut sets = Array2::from_elem((cells.len(), classes.len()), false);
    for (row, cell) in cells.iter().enumerate() {
        let names = names_in(cell, has_escapes);
        for (name, class) in names.iter().zip(match_names(&names, classes)) {
            let class = class.ok_or_else(|| DecisionError::UnknownClassInSet {
                row: record_of(row) + 1,
                name: quoted(name),
                classes: listed(classes),
            })?;
            sets[[row, class]] = true;
        }
    }
    Ok(sets)
}

fn names_in(cell: &str, has_escapes: bool) -> Vec<String> {
    let mut names = Vec::new();
    let mut name = String::new();
    let mut letters = cell.chars();
    while let Some(letter) = letters.next() {
        match letter {
            SEPARATOR => names.push(std::mem::take(&mut name)),
            ESCAPE if has_escapes => name.extend(letters.next()),
            _ => name.push(letter),
        }
    }
    names.push(name);
    let trimmed = names.iter().map(|name| name.trim().to_owned());
    trimmed.filter(|name| !name.is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_set_of_awkward_names_is_read_back() {
        for classes in [["a", "b", "a|b"], [r"a\", "|", r"\|"], [r"a\", "b", "c"]] {
            let classes = classes.map(String::from);
            let sets = Array2::from_shape_fn((8, 3), |(row, class)| row >> class & 1 == 1);
            let cells = write(sets.view(), &classes);
            assert_eq!(read(&cells, &classes, |row| row), Ok(sets));
        }
    }
}

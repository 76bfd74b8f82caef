//! Turns every cell of a column into the index of its category.

use std::collections::HashMap;

use super::column::Column;
use crate::cells::spelling::{sort_names, spelling};
use crate::cells::yes_no;

pub(crate) struct Categories {
    pub names: Vec<String>,
    /// The rows of each.
    pub counts: Vec<usize>,
    /// Two spellings that were taken for one category.
    pub merged: Option<[String; 2]>,
}

/// If `merge`, spellings that differ only by accident are one category, named by the first.
pub(crate) fn read(column: &mut Column, merge: bool) -> Categories {
    let spellings = number_spellings(column);
    let category_of = ranks(if merge {
        merging_keys(&spellings)
    } else {
        spellings.clone()
    });
    column.cells.mapv_inplace(|cell| {
        if cell.is_nan() {
            cell
        } else {
            category_of[cell as usize] as f64
        }
    });

    let mut names: Vec<Option<String>> = vec![None; spellings.len()];
    let mut merged = None;
    for (name, category) in spellings.into_iter().zip(category_of) {
        match &names[category] {
            None => names[category] = Some(name),
            Some(first) if merged.is_none() => merged = Some([first.clone(), name]),
            Some(_) => {}
        }
    }
    let names = Vec::from_iter(names.into_iter().flatten());
    let mut counts = vec![0; names.len()];
    for &cell in column.cells.iter().filter(|cell| !cell.is_nan()) {
        counts[cell as usize] += 1;
    }
    Categories {
        names,
        counts,
        merged,
    }
}

/// Equal keys for the spellings of one category. They sort alike whatever the letter case.
fn merging_keys(spellings: &[String]) -> Vec<String> {
    let keys = Vec::from_iter(spellings.iter().map(|name| spelling(name)));
    if !yes_no::are_one_pair(keys.iter().map(String::as_str)) {
        return keys;
    }
    keys.iter()
        .filter_map(|key| yes_no::answer(key))
        .map(|is_yes| is_yes.to_string())
        .collect()
}

/// The place of each key among the different ones, once those are sorted.
fn ranks(mut keys: Vec<String>) -> Vec<usize> {
    let places = sort_names(&mut keys);
    let runs = keys.chunk_by(|a, b| a == b).enumerate();
    let rank_of_place =
        Vec::from_iter(runs.flat_map(|(rank, run)| std::iter::repeat_n(rank, run.len())));
    places
        .iter()
        .map(|&place| rank_of_place[place as usize])
        .collect()
}

/// Turns each cell into the index of its spelling. They are in the order in which they first come.
fn number_spellings(column: &mut Column) -> Vec<String> {
    let mut spellings = Vec::new();
    let mut by_spelling = HashMap::new();
    let mut by_bits = HashMap::new();
    for row in 0..column.cells.len() {
        let cell = column.cells[row];
        if cell.is_nan() && column.text(cell).is_none() {
            continue;
        }
        let index = *by_bits.entry(cell.to_bits()).or_insert_with(|| {
            *by_spelling
                .entry(column.spelt(cell))
                .or_insert_with_key(|name| {
                    spellings.push(name.clone());
                    spellings.len() - 1
                })
        });
        column.cells[row] = index as f64;
    }
    spellings
}

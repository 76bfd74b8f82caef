//! The records of a file that its table lacks: empty ones, and those without a label or a weight.

use std::collections::BTreeSet;

use super::grid::{Grid, text_index};
use super::selection::Selection;
use crate::cells::amounts::{Amount, DecimalMark};
use crate::cells::yes_no;
use crate::message::note::{Note, OnNote};
use crate::message::problem::Problem;

/// Usual spellings of a missing value that can also be a name, such as North America's.
const POSSIBLE_CLASSES: [&str; 3] = ["na", "n/a", "null"];

/// Counts skipped records from batch to batch.
#[derive(Default)]
pub(crate) struct Skipped {
    /// The skipped records since the last row. They do not count unless a row follows.
    trailing: usize,
}

impl Skipped {
    /// The places of the skipped records among all that a batch stands for.
    pub fn places(&mut self, grid: &Grid) -> Vec<usize> {
        let Some(last_line) = grid.lines.last() else {
            self.trailing += grid.skipped_lines.len();
            // One empty record by itself is a question, not a spreadsheet's margin.
            let is_question = grid.is_awaited && grid.skipped_lines.len() == 1;
            let counted = if is_question {
                std::mem::take(&mut self.trailing)
            } else {
                0
            };
            return Vec::from_iter(0..counted);
        };
        let mut places = Vec::from_iter(0..self.trailing);
        let inner = grid.skipped_lines.partition_point(|line| line < last_line);
        for skipped in &grid.skipped_lines[..inner] {
            places.push(places.len() + grid.lines.partition_point(|line| line < skipped));
        }
        self.trailing = grid.skipped_lines.len() - inner;
        places
    }
}

/// Takes the rows whose label is missing out of the grid, with a note.
/// If `is_training`, a label such as `NA` that could well be a class is an error.
pub(crate) fn leave_out_unlabelled(
    grid: &mut Grid,
    selection: &Selection,
    is_training: bool,
    note: &mut OnNote,
) -> Result<(), Problem> {
    let Some(column) = selection.label else {
        return Ok(());
    };
    let is_missing = Vec::from_iter(
        grid.texts
            .iter()
            .map(|text| text.feature.is_none() && selection.missing.matches(&text.text)),
    );
    let unlabelled = Vec::from_iter((0..grid.rows()).filter(|&row| is_missing[grid.labels[row]]));
    if unlabelled.is_empty() {
        return Ok(());
    }
    let may_be_class = |&&row: &&usize| {
        selection.missing.given.is_none()
            && POSSIBLE_CLASSES.contains(&&*grid.label(row).to_lowercase())
    };
    let doubtful = Vec::from_iter(unlabelled.iter().filter(may_be_class).copied());
    let mut possible_class = None;
    if let Some(&row) = doubtful.first().filter(|_| is_training) {
        let word = grid.label(row);
        if looks_like_a_class(grid, selection, doubtful.len()) {
            return Err(Problem::AmbiguousLabel {
                cell: Box::new(grid.place(row, column, selection)),
                label: word.into(),
                rows: doubtful.len(),
            });
        }
        possible_class = Some(word.into());
    }
    if unlabelled.len() == grid.rows() {
        return Err(format!(
            "{} is the label, but no row has one",
            selection.describe(column)
        )
        .into());
    }
    let numbers = unlabelled.iter().map(|&row| grid.lines[row]).collect();
    grid.skip_rows(&unlabelled);
    note(Note::UnlabelledRows {
        kind: grid.record_kind,
        numbers,
        possible_class,
    });
    Ok(())
}

/// Takes the rows whose weight is 0 out of the grid, with a note. That comes before any column gets
/// its type, so they leave no trace.
pub(crate) fn leave_out_weightless(
    grid: &mut Grid,
    selection: &Selection,
    note: &mut OnNote,
) -> Result<(), Problem> {
    let Some(feature) = selection.weights else {
        return Ok(());
    };
    let is_zero = |&row: &usize| {
        let cell = grid.cell(row, feature, selection.features.len());
        let amount = text_index(cell).and_then(|index| Amount::parse(&grid.texts[index].text));
        let spells_zero = |mark| amount.as_ref().and_then(|amount| amount.value(mark)) == Some(0.0);
        cell == 0.0 || DecimalMark::BOTH.into_iter().any(spells_zero)
    };
    let weightless = Vec::from_iter((0..grid.rows()).filter(is_zero));
    if weightless.is_empty() {
        return Ok(());
    }
    if weightless.len() == grid.rows() {
        let column = selection.describe(selection.features[feature].place);
        return Err(format!("{column} holds the weights, but none is above 0").into());
    }
    let numbers = weightless.iter().map(|&row| grid.lines[row]).collect();
    grid.skip_rows(&weightless);
    note(Note::WeightlessRows {
        kind: grid.record_kind,
        numbers,
    });
    Ok(())
}

/// Whether a word that labels this many rows is like the classes beside it.
fn looks_like_a_class(grid: &Grid, selection: &Selection, rows: usize) -> bool {
    let label_texts = grid.texts.iter().filter(|text| text.feature.is_none());
    let labels = BTreeSet::from_iter(label_texts.map(|text| &*text.text));
    let classes = Vec::from_iter(
        labels
            .iter()
            .copied()
            .filter(|label| !selection.missing.matches(label)),
    );
    if classes.len() < 2 {
        return true;
    }
    let are_numbers = classes.iter().all(|class| class.parse::<f64>().is_ok());
    if are_numbers || yes_no::are_one_pair(classes.iter().copied()) {
        return false;
    }
    let is_abbreviation = |class: &&&str| {
        class.len() == 2
            || ((3..=5).contains(&class.len())
                && class.bytes().all(|byte| byte.is_ascii_uppercase()))
    };
    let has_other_gaps = labels.len() > classes.len() + 1;
    let labels_a_fifth = 5 * rows >= grid.rows();
    let abbreviations = classes.iter().filter(is_abbreviation).count();
    has_other_gaps || labels_a_fifth || 2 * abbreviations >= classes.len()
}

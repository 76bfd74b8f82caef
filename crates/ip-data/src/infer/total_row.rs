//! A last row that sums up the others.

use super::grid::{Grid, text_index};
use crate::cells::spelling::spelling;
use crate::dataset::NamedLabels;
use crate::message::note::{Note, OnNote};
use crate::message::problem::Problem;

const TOTALS: [&str; 3] = ["total", "totals", "grand total"];

/// These are also ordinary categories, so only a label counts.
const OTHER_SUMMARIES: [&str; 3] = ["sum", "average", "mean"];

fn is_one_of(words: &[&str], text: &str) -> bool {
    words.contains(&spelling(text).trim_end_matches(':'))
}

/// Refuses a total that would be a class of its own, and points out any other.
pub(crate) fn check(
    grid: &Grid,
    labels: Option<&NamedLabels>,
    needs_labels: bool,
    note: &mut OnNote,
) -> Result<(), Problem> {
    if grid.rows() < 2 {
        return Ok(());
    }
    let own_label = labels.and_then(label_of_last_row_alone);
    let is_labelled_so = own_label
        .is_some_and(|label| is_one_of(&TOTALS, label) || is_one_of(&OTHER_SUMMARIES, label));
    if !is_labelled_so && !last_row_alone_says_total(grid) {
        return Ok(());
    }
    if needs_labels && own_label.is_some() {
        return Err("the last row looks like a total, not a sample; remove it".into());
    }
    note(Note::TotalRow);
    Ok(())
}

fn label_of_last_row_alone(named: &NamedLabels) -> Option<&str> {
    let (last, earlier) = named.labels.indices().split_last()?;
    (!earlier.contains(last)).then(|| &*named.classes[*last as usize])
}

fn last_row_alone_says_total(grid: &Grid) -> bool {
    let width = grid.cells.len() / grid.rows();
    let (earlier, last) = grid.cells.split_at(grid.cells.len() - width);
    let text = |cell: &f64| text_index(*cell).map(|index| &*grid.texts[index].text);
    let is_first_total = |(column, cell): (usize, &f64)| {
        let mut above = earlier.iter().skip(column).step_by(width);
        text(cell).is_some_and(|word| {
            is_one_of(&TOTALS, word) && above.all(|other| text(other) != Some(word))
        })
    };
    last.iter().enumerate().any(is_first_total)
}
